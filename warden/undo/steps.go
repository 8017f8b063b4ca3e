package undo

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Why a file is left, in the owner's words.
var (
	errChanged   = errors.New("it has been changed since")
	errReplaced  = errors.New("it has been moved, removed or replaced since")
	errTaken     = errors.New("something else has its name now")
	errFolder    = errors.New("its folder is gone, or is not the same one")
	errFilled    = errors.New("other files have been put in it")
	errPowerless = errors.New("it has been changed since, or is open for writing, so it has not got its special rights back")
	errClosed    = errors.New("it has been fenced since")
	errUnknown   = errors.New("only the later Aromba that made this change can take it back")
)

// step takes back one record, or notes why it cannot. It fails only where trying again could help.
func (u *Undoing) step(r record, again bool) error {
	path, err := r.Path, errClosed
	moving := r.Kind == moved || r.Kind == exchanged
	if moving {
		path = r.To
	}
	if !u.Closed(string(path), moving) && !u.Closed(string(r.Path), moving) {
		err = u.takeBack(r, again)
	}
	if err == nil || r.Kind == noted || r.Kind == creating {
		return nil
	}
	for _, passing := range []error{unix.ENOSPC, unix.EDQUOT, unix.EIO, unix.EROFS, unix.ENOMEM, unix.EMFILE, errNoVault} {
		if errors.Is(err, passing) {
			return fmt.Errorf("putting back %s: %w", r.Path, err)
		}
	}
	left := Left{Path: path, Why: err.Error()}
	if r.Slot > 0 {
		if stamp := u.stamp(r.id); stamp.RunsOwn && !stamp.Rewritten {
			return nil // only a temporary file of the run's
		}
		left.Original = slotPath(u.run, r)
	}
	return u.remember(note{Left: &left})
}

func (u *Undoing) takeBack(r record, again bool) error {
	switch r.Kind {
	case noted:
		return u.restoreTimes(r)
	case adjusted:
		return u.restoreAttributes(r)
	case edited:
		return u.restoreContent(r, again)
	case created:
		return u.remove(r)
	case removed:
		return u.putBack(r, again)
	case moved, exchanged:
		return u.moveBack(r)
	}
	return errUnknown
}

// stamp returns a blank one for a file that the run never changed itself.
func (u *Undoing) stamp(file id) *stamp {
	if stamp := u.stamps[file]; stamp != nil {
		return stamp
	}
	return &stamp{id: file}
}

// inode returns the number that a file has now.
func (u *Undoing) inode(file id) uint64 {
	if now := u.stamp(file).Now; now != nil {
		return *now
	}
	return file.Inode
}

// find opens a record's file, if it is still the one at its path.
func (u *Undoing) find(r record) (*handle, error) {
	h, err := open(string(r.Path))
	if err != nil || h.stat.Ino != u.inode(r.id) {
		h.close()
		return nil, errReplaced
	}
	return h, nil
}

var errNoVault = errors.New("the saved originals cannot be reached; mount their disk again, unless it is a tmpfs, which a reboot empties")

func (u *Undoing) vault(r record) (int, error) {
	if _, open := u.vaults[r.Vault]; !open {
		vault, err := openVault(u.run.Vaults[r.Vault], false)
		if err != nil {
			return -1, fmt.Errorf("%w (%s: %v)", errNoVault, u.run.Vaults[r.Vault], err)
		}
		u.vaults[r.Vault] = vault
	}
	return u.vaults[r.Vault], nil
}

func (u *Undoing) restoreTimes(r record) error {
	h, err := u.find(r)
	if err != nil {
		return err
	}
	defer h.close()
	if u.stamp(r.id).Rewritten || !isFolder(&h.stat) && h.stat.Size != r.Bytes {
		return nil
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, h.path(), r.Times, 0)
}

func (u *Undoing) restoreAttributes(r record) error {
	h, err := u.find(r)
	if err != nil {
		return err
	}
	defer h.close()
	if u.stamp(r.id).Readjusted {
		return errChanged
	}
	// Whoever had the file meanwhile may have put their own code into it. So it is first taken back
	// from them, and then checked.
	if plain := *r.Attributes; plain.powerful() {
		plain.Mode &^= setID
		plain.Extended = slices.DeleteFunc(slices.Clone(plain.Extended), isCapability)
		if err := h.setAttributes(&plain); err != nil {
			return err
		} else if h.openForWriting() || h.digest(math.MaxInt64) != r.Content {
			return errPowerless
		}
	}
	return h.setAttributes(r.Attributes)
}

// restoreContent writes in place, since a program may hold the file open.
func (u *Undoing) restoreContent(r record, again bool) error {
	// After a power cut, a half-written file must be known for this step's own. Syncing is slow, so
	// it comes before the last look at the file.
	if err := u.progress.Sync(); err != nil {
		return err
	}
	h, err := u.find(r)
	if err != nil {
		return err
	}
	defer h.close()
	vault, err := u.vault(r)
	if err != nil {
		return err
	}
	fd, err := unix.Openat(vault, r.slotName(), unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	saved := os.NewFile(uintptr(fd), "the copy")
	defer saved.Close()
	// A copy that was cut short has left the start of the original, and nothing else.
	begun := again && h.digest(h.stat.Size) == digestOf(io.NewSectionReader(saved, 0, h.stat.Size))
	if stamp := u.stamp(r.id); stamp.Rewritten || !begun && !stamp.sameContent(h) {
		stamp.Rewritten = true
		return cmp.Or(u.remember(note{Stamp: stamp}), errChanged)
	}
	file, err := h.reopen(os.O_WRONLY)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	return copyContent(file, saved)
}

func (u *Undoing) remove(r record) error {
	h, err := u.find(r)
	if err != nil && inodeAt(string(r.Path)) == 0 {
		return nil // what the run made is gone already
	} else if err != nil {
		return err
	}
	defer h.close()
	flags, stamp := 0, u.stamp(r.id)
	switch {
	case isFolder(&h.stat):
		flags = unix.AT_REMOVEDIR
	case r.Link && h.stat.Nlink == 1:
		return errors.New("it is now the file's only name")
	case !r.Link && (stamp.Rewritten || stamp.Readjusted || stamp.RunsOwn && !stamp.sameContent(h)):
		return errChanged
	}
	folder, name, err := openParent(string(r.Path))
	if err != nil {
		return errFolder
	}
	defer folder.close()
	if err = unix.Unlinkat(folder.fd, name, flags); err == unix.ENOTEMPTY {
		return errFilled
	}
	return err
}

func (u *Undoing) putBack(r record, again bool) error {
	vault, slot := -1, r.slotName()
	if r.Slot > 0 {
		var err error
		if vault, err = u.vault(r); err != nil {
			return err
		}
		if _, err := statAt(vault, slot); err == unix.ENOENT && again {
			return nil
		}
	}
	folder, name, err := openParent(string(r.Path))
	if err != nil {
		return errFolder
	}
	defer folder.close()
	// A program may make its folder anew. Another user's folder could be a trap.
	if folder.stat.Ino != u.inode(id{r.Vault, r.Parent}) && folder.stat.Uid != r.ParentOwner {
		return errFolder
	}
	if r.Slot == 0 {
		return u.makeFolder(r, folder, name, again)
	}
	return rename(vault, slot, folder.fd, name)
}

// rename never replaces anything.
func rename(fromFolder int, from string, toFolder int, to string) error {
	err := unix.Renameat2(fromFolder, from, toFolder, to, unix.RENAME_NOREPLACE)
	if _, absent := statAt(toFolder, to); err == unix.EINVAL && absent != nil { // not every filesystem has the flag
		err = unix.Renameat(fromFolder, from, toFolder, to)
	}
	if err == unix.EEXIST {
		return errTaken
	}
	return err
}

func (u *Undoing) makeFolder(r record, parent *handle, name string, again bool) error {
	made := unix.Mkdirat(parent.fd, name, 0o700)
	if made != nil && made != unix.EEXIST {
		return made
	}
	h, err := open(string(r.Path))
	if err != nil {
		return err
	}
	defer h.close()
	// From here back, the number means this folder, whatever had it later in the run.
	var now uint64
	ours := isFolder(&h.stat) && (made == nil || again) && (int(h.stat.Uid) == os.Geteuid() || h.stat.Uid == r.Attributes.UID)
	if ours {
		now = h.stat.Ino
	}
	if err := u.remember(note{Stamp: &stamp{id: r.id, Now: &now}}); err != nil {
		return err
	}
	switch {
	case !isFolder(&h.stat):
		return errTaken
	case !ours:
		return nil // the files go back into the folder that is there
	}
	return errors.Join(h.setAttributes(r.Attributes), unix.UtimesNanoAt(unix.AT_FDCWD, h.path(), r.Times, 0))
}

func (u *Undoing) moveBack(r record) error {
	isAt := func(path []byte, file id) bool { return u.inode(file) != 0 && inodeAt(string(path)) == u.inode(file) }
	if isAt(r.Path, r.id) {
		return nil
	}
	if !isAt(r.To, r.id) || r.Kind == exchanged && !isAt(r.Path, id{r.Vault, r.Other}) {
		return errReplaced
	}
	from, fromName, fromError := openParent(string(r.To))
	defer from.close()
	to, toName, toError := openParent(string(r.Path))
	defer to.close()
	if fromError != nil || toError != nil {
		return errFolder
	}
	// A file that the run put in another's place, and that has since been worked on, stays in use.
	if stat, err := statAt(from.fd, fromName); err == nil && !isFolder(&stat) {
		if stamp := u.stamp(r.id); stamp.RunsOwn && (stamp.Rewritten || stamp.Readjusted) {
			return errChanged
		}
	}
	if r.Kind == exchanged {
		return unix.Renameat2(from.fd, fromName, to.fd, toName, unix.RENAME_EXCHANGE)
	}
	if err := rename(from.fd, fromName, to.fd, toName); err != errTaken {
		return err
	}
	return errors.New("something else has its old name now")
}
