package undo

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/manifests"
)

// A Keeper saves the originals of one run. It keeps no log until the run changes something.
type Keeper struct {
	store *Store
	run   Run
	// vaultOf gives the number of the vault for each of the run's touches, and vaults their handles.
	vaultOf, vaults []int

	log   *os.File
	size  int64
	slots int
	// syncing is how long the run has waited for its log to reach the disk.
	syncing time.Duration
	syncDue atomic.Bool

	files   map[id]progress
	parent  *handle // the last folder used, since changes come in runs
	folder  string
	writers writers
}

const syncPatience, syncDelay = 100 * time.Millisecond, 20 * time.Millisecond

// progress is how much of a file has been saved.
type progress int

const (
	untouched progress = iota
	timesNoted
	copied
	runsOwn // the run made it, so there is nothing to save
)

var _ cage.Keeper = (*Keeper)(nil)

// Begin returns the keeper for a new run.
func (s *Store) Begin(number int, chore string, touches []string) *Keeper {
	// Longest first, so that a path's touch is the first that holds it.
	touches = slices.SortedFunc(slices.Values(touches), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, touch := range touches {
		// The cage can hide only what is there when it starts. A failure shows at the first change.
		if vaults, err := s.vaultsFor(touch); err == nil && manifests.Within(vaults, touch) {
			folder, _ := openVaults(vaults, true)
			folder.close()
		}
	}
	return &Keeper{store: s, run: Run{Number: number, Chore: chore, Started: time.Now(), Uptime: s.up(), Touches: touches}, files: map[id]progress{}}
}

// Rebuilds sets [Run.Rebuilds].
func (k *Keeper) Rebuilds(does bool) { k.run.Rebuilds = does }

func (k *Keeper) start() error {
	// Another instance may keep its vaults in the same folder.
	name := fmt.Sprintf("%d-%s", k.run.Number, rand.Text()[:8])
	for _, touch := range k.run.Touches {
		vaults, err := k.store.vaultsFor(touch)
		if err != nil {
			k.vaultOf = append(k.vaultOf, -1) // it is not there, so the run was not given it
			continue
		}
		if vault := filepath.Join(vaults, name); !slices.Contains(k.run.Vaults, vault) {
			k.run.Vaults, k.vaults = append(k.run.Vaults, vault), append(k.vaults, -1)
		}
		k.vaultOf = append(k.vaultOf, slices.Index(k.run.Vaults, filepath.Join(vaults, name)))
	}
	if err := os.Mkdir(k.store.file(k.run.Number, ""), 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(k.store.file(k.run.Number, logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	k.log, k.writers.path = log, k.store.file(k.run.Number, sharedFile)
	return errors.Join(k.store.save(&k.run), layout.SyncFolder(k.store.folder))
}

// Tick is called each second of a run. The log's time then says when the run was last alive.
func (k *Keeper) Tick() {
	if k.log != nil {
		unix.Futimes(int(k.log.Fd()), nil)
		k.writers.collect(100 * time.Millisecond)
	}
}

// Finish seals the run, and reports whether it left anything to undo.
func (k *Keeper) Finish(changed bool) (run Run, undoable bool, err error) {
	k.Tick()
	// The watch outlasts the stamping, so that no write falls between the two.
	defer k.writers.close()
	k.parent.close()
	for _, vault := range k.vaults {
		unix.Close(vault)
	}
	for _, touch := range k.run.Touches {
		defer removeVaults(filepath.Join(touch, layout.VaultName))
	}
	if k.log == nil {
		return k.run, false, nil
	}
	err = errors.Join(k.log.Sync(), k.log.Close())
	if !changed {
		return k.run, false, k.store.Free(k.run)
	}
	err = errors.Join(err, k.store.seal(&k.run))
	return k.run, true, err
}

// unsaved keeps a failure to save from passing for the chore's own error.
func unsaved(path string, err error) error { return fmt.Errorf("%s could not be saved: %v", path, err) }

var errSwapped = errors.New("another program moved it during the run")

func (k *Keeper) identify(path string, inode uint64) (id, error) {
	if k.log == nil {
		if err := k.start(); err != nil {
			return id{}, err
		}
	}
	touch := slices.IndexFunc(k.run.Touches, func(touch string) bool { return manifests.Within(path, touch) })
	if touch < 0 || k.vaultOf[touch] < 0 {
		return id{}, errSwapped
	}
	return id{k.vaultOf[touch], inode}, nil
}

// write adds records to the log. Each is written before its change, which is all that a crash of
// the Warden needs. For a power cut they are synced too: first in a small run, and soon after in a
// large one.
func (k *Keeper) write(records ...record) error {
	var lines []byte
	for _, record := range records {
		lines = appendLine(lines, record)
	}
	if _, err := k.log.Write(lines); err != nil {
		return errors.Join(err, k.log.Truncate(k.size))
	}
	k.size += int64(len(lines))
	// Unlike a removal, an edit destroys, so its record is always on disk first.
	if now := time.Now(); k.syncing < syncPatience || records[0].Kind == edited {
		defer func() { k.syncing += time.Since(now) }()
		return k.log.Sync()
	}
	if !k.syncDue.Swap(true) {
		time.AfterFunc(syncDelay, func() {
			k.syncDue.Store(false)
			k.log.Sync()
		})
	}
	return nil
}

// announce makes a change after its records are in the log, and takes them back if it fails.
func (k *Keeper) announce(change func() error, records ...record) error {
	before := k.size
	if err := k.write(records...); err != nil {
		return unsaved(string(records[0].Path), err)
	}
	failure := change()
	if failure != nil {
		if k.size = before; k.log.Truncate(before) != nil {
			return unsaved(string(records[0].Path), errors.New("the log could not be mended"))
		}
	}
	return failure
}

// note records a file's times, if this is the first that the run does to it.
func (k *Keeper) note(path string, file id, h *handle) error {
	if k.files[file] != untouched {
		return nil
	}
	k.files[file] = timesNoted
	return k.write(record{Kind: noted, Path: []byte(path), id: file, Bytes: h.stat.Size, Times: []unix.Timespec{h.stat.Atim, h.stat.Mtim}})
}

// object opens the file that the recorder found, as the machine sees it, and notes its times.
func (k *Keeper) object(entry cage.Entry) (h *handle, file id, err error) {
	if file, err = k.identify(entry.Path, entry.Inode); err == nil {
		h, err = open(entry.Path)
	}
	if err == nil && h.stat.Ino != entry.Inode {
		err = errSwapped
	}
	if err == nil {
		err = k.note(entry.Path, file, h)
	}
	if err != nil {
		h.close()
		return nil, file, unsaved(entry.Path, err)
	}
	return h, file, nil
}

// enter makes k.parent the folder that holds an entry.
func (k *Keeper) enter(entry cage.Entry) (file id, name string, err error) {
	folder, name := filepath.Split(entry.Path)
	if k.parent == nil || k.folder != folder || k.parent.stat.Ino != entry.Parent {
		k.leave()
		if k.parent, _, err = k.object(cage.Entry{Path: filepath.Clean(folder), Inode: entry.Parent}); err != nil {
			return file, name, err
		}
		k.folder = folder
	}
	file, err = k.identify(entry.Path, entry.Inode)
	return file, name, err
}

func (k *Keeper) leave() {
	k.parent.close()
	k.parent = nil
}

// slot gives a record a new name in the vault of its filesystem, and returns that vault.
func (k *Keeper) slot(r *record) (vault int, err error) {
	if k.vaults[r.Vault] < 0 {
		k.vaults[r.Vault], err = openVault(k.run.Vaults[r.Vault], true)
	}
	k.slots++
	r.Slot = k.slots
	return k.vaults[r.Vault], err
}

// Adjust records a file's attributes. It does so before every change of them, since an ordinary
// user can undo a step only with the modes that it was made under.
func (k *Keeper) Adjust(entry cage.Entry) error {
	h, file, err := k.object(entry)
	if err != nil {
		return err
	}
	defer h.close()
	if k.files[file] == runsOwn && !isFolder(&h.stat) {
		return nil
	}
	if isFile(&h.stat) {
		k.writers.watch(h, file, entry.Mount)
	}
	attributes, err := h.attributes()
	if err == nil {
		r := record{Kind: adjusted, Path: []byte(entry.Path), id: file, Attributes: attributes}
		if attributes.powerful() {
			r.Content = h.digest(math.MaxInt64)
		}
		err = k.write(r)
	}
	if err != nil {
		return unsaved(entry.Path, err)
	}
	return nil
}

// Edit copies a file's content, once.
func (k *Keeper) Edit(entry cage.Entry) error {
	h, file, err := k.object(entry)
	if err != nil {
		return err
	}
	defer h.close()
	if k.files[file] >= copied {
		return nil
	}
	if attributes, err := h.attributes(); err != nil || attributes.powerful() {
		// A write takes those powers away.
		if err := k.Adjust(entry); err != nil {
			return err
		}
	}
	if !k.writers.watch(h, file, entry.Mount) && h.openForWriting() {
		k.writers.add(file)
	}
	r := record{Kind: edited, Path: []byte(entry.Path), id: file}
	if err = k.copy(h, &r); err == nil {
		err = k.write(r)
	}
	if err != nil {
		return unsaved(entry.Path, err)
	}
	k.files[file] = copied
	return nil
}

func (k *Keeper) copy(h *handle, r *record) error {
	vault, err := k.slot(r)
	if err != nil {
		return err
	}
	original, err := h.reopen(os.O_RDONLY)
	if err != nil {
		return err
	}
	defer original.Close()
	fd, err := unix.Openat(vault, r.slotName(), unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	saved := os.NewFile(uintptr(fd), "the copy")
	if err = errors.Join(copyContent(saved, original), saved.Close()); err != nil {
		unix.Unlinkat(vault, r.slotName(), 0)
	}
	return err
}

// Create records a new file.
func (k *Keeper) Create(entry cage.Entry, change func() error) error {
	file, _, err := k.enter(entry)
	if err == nil {
		err = k.announce(change, record{Kind: creating, Path: []byte(entry.Path), id: file})
	}
	if err != nil {
		return err
	}
	h, err := open(entry.Path)
	if err != nil {
		return nil // another program has removed it already
	}
	defer h.close()
	made := creation(entry.Path, file.Vault, h)
	if !made.Link {
		if k.files[made.id] = runsOwn; isFile(&h.stat) {
			k.writers.watch(h, made.id, entry.Mount)
		}
	}
	if err := k.write(made); err != nil {
		return unsaved(entry.Path, err)
	}
	return nil
}

func creation(path string, vault int, h *handle) record {
	return record{Kind: created, Path: []byte(path), id: id{vault, h.stat.Ino}, Link: !isFolder(&h.stat) && h.stat.Nlink > 1}
}

// removal returns the record for the end of a name in k.parent.
func (k *Keeper) removal(entry cage.Entry) (r record, vault int, name string, err error) {
	file, name, err := k.enter(entry)
	if err != nil {
		return r, 0, name, err
	}
	r = record{Kind: removed, Path: []byte(entry.Path), id: file, Parent: k.parent.stat.Ino, ParentOwner: k.parent.stat.Uid}
	if !entry.Folder {
		vault, err = k.slot(&r)
	} else {
		// A folder is not moved into the vault: a chore that stood in it could walk on from there.
		var h *handle
		if h, err = open(entry.Path); err == nil {
			defer h.close()
			r.Times = []unix.Timespec{h.stat.Atim, h.stat.Mtim}
			r.Attributes, err = h.attributes()
		}
	}
	if err != nil {
		err = unsaved(entry.Path, err)
	}
	return r, vault, name, err
}

// Remove moves a file into the vault, which takes no space and keeps all that it is.
func (k *Keeper) Remove(entry cage.Entry, change func() error) error {
	r, vault, name, err := k.removal(entry)
	if err != nil {
		return err
	}
	if r.Slot > 0 {
		change = func() error {
			return intoVault(entry.Path, unix.Renameat(k.parent.fd, name, vault, r.slotName()))
		}
	}
	if err = k.announce(change, r); err == nil && r.Slot == 0 {
		delete(k.files, r.id) // its number can be used again
	}
	return err
}

// intoVault tells the vault's failures from those that the chore would have met anyway.
func intoVault(path string, err error) error {
	if err == unix.EXDEV || err == unix.ENOSPC || err == unix.EDQUOT || err == unix.EMLINK {
		return unsaved(path, err)
	}
	return err
}

// Move records a rename. What it replaces is linked into the vault, so that the name never fails.
func (k *Keeper) Move(from, to cage.Entry, exchange bool, change func() error) error {
	defer k.leave() // its path may have changed
	file, name, err := k.enter(from)
	if err != nil {
		return err
	}
	if stat, err := statAt(k.parent.fd, name); err == nil && isFolder(&stat) {
		h, _, err := k.object(from)
		if h.close(); err != nil {
			return err
		}
	}
	move := record{Kind: moved, Path: []byte(from.Path), To: []byte(to.Path), id: file}
	if exchange {
		move.Kind, move.Other = exchanged, to.Inode
	}
	if exchange || to.Inode == 0 {
		if _, _, err := k.enter(to); err != nil {
			return err
		}
		return k.announce(change, move)
	}
	replaced, vault, name, err := k.removal(to)
	if err != nil {
		return err
	}
	slot := replaced.slotName()
	err = k.announce(func() error {
		if replaced.Slot == 0 {
			return change()
		}
		err := intoVault(to.Path, unix.Linkat(k.parent.fd, name, vault, slot, 0))
		if err == nil {
			if err = change(); err != nil {
				unix.Unlinkat(vault, slot, 0)
			}
		}
		return err
	}, replaced, move)
	if err == nil && replaced.Slot == 0 {
		delete(k.files, replaced.id)
	}
	return err
}
