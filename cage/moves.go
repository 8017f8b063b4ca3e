package cage

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// leaving judges the end of a name. The recorder is in another mount namespace than the cage, so
// the kernel would let it remove or move what a mask is mounted on. That is refused here.
func (c *call) leaving(s *slot) (recorded bool, err error) {
	switch {
	case !s.exists():
		return false, unix.ENOENT
	case s.slash && !s.isFolder():
		return false, unix.ENOTDIR
	case s.name == ".":
		return false, unix.EINVAL
	case s.isMount() && (c.mounts[s.stat.Mnt_id] != outside || c.mounts[s.folder.stat.Mnt_id] != outside):
		return false, unix.EBUSY
	}
	return c.judge(&s.file, s.folder.stat.Mnt_id, s.isFolder(), false)
}

// replaceable refuses, before anything is counted or saved, what the kernel would.
func (s *slot) replaceable(byFolder bool) error {
	switch {
	case s.isFolder() && !byFolder:
		return unix.EISDIR
	case !s.isFolder() && byFolder:
		return unix.ENOTDIR
	case !s.isFolder():
		return nil
	}
	folder, err := s.openFolder()
	if err != nil {
		return nil
	}
	defer folder.Close()
	if names, _ := folder.Readdirnames(1); len(names) > 0 {
		return unix.ENOTEMPTY
	}
	return nil
}

func (s *slot) openFolder() (*os.File, error) {
	fd, err := unix.Openat(s.folder.fd, s.name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), s.name), nil
}

func (c *call) remove(n name, flags int) error {
	s, err := c.slot(n, false)
	if err != nil {
		return err
	} else if c.Bare {
		return c.removeBare(&s)
	}
	recorded, err := c.leaving(&s)
	if (recorded || err != nil) && c.spare(&s, err) {
		return nil
	} else if err == nil {
		err = s.replaceable(flags&unix.AT_REMOVEDIR != 0)
	}
	change := func() error { return unix.Unlinkat(s.folder.fd, s.name, flags) }
	if err != nil {
		return err
	} else if !recorded {
		return change()
	}
	return c.tally.remove(&s.file, func() error { return c.keeper().Remove(s.entry(), change) })
}

func (c *call) rename(fromName, toName name, flags int) error {
	defer c.dropRecent()
	exchange := flags == unix.RENAME_EXCHANGE
	if flags != 0 && flags != unix.RENAME_NOREPLACE && !exchange {
		return unix.EINVAL
	}
	from, err := c.slot(fromName, false)
	if err != nil {
		return err
	}
	recorded, err := c.leaving(&from)
	if err != nil {
		return err
	}
	to, err := c.slot(toName, true)
	if err != nil {
		return err
	}
	if to.exists() && flags == unix.RENAME_NOREPLACE {
		return unix.EEXIST
	}
	if _, err := c.judge(&to.file, to.folder.stat.Mnt_id, from.isFolder(), true); err != nil {
		return err
	}
	if from.folder.stat.Mnt_id != to.folder.stat.Mnt_id {
		return unix.EXDEV
	}
	switch {
	case to.exists() && sameFile(&from.stat, &to.stat):
		return nil // two names of one file, which the kernel leaves as they are
	case to.exists() || exchange:
		if _, err = c.leaving(&to); err == nil && !exchange {
			err = to.replaceable(from.isFolder())
		}
		if err == nil && !exchange && recorded && c.inUse(&to) {
			err = unix.EBUSY // to feign this one would lose what the script wrote
		}
	case to.slash && !from.isFolder():
		err = unix.ENOTDIR
	default:
		flags = unix.RENAME_NOREPLACE // what another program puts there meanwhile has not been saved
	}
	if err != nil {
		return err
	}
	change := func() error {
		err := unix.Renameat2(from.folder.fd, from.name, to.folder.fd, to.name, uint(flags))
		if err == unix.EINVAL && flags == unix.RENAME_NOREPLACE { // not every filesystem has it
			err = unix.Renameat(from.folder.fd, from.name, to.folder.fd, to.name)
		}
		return err
	}
	if !recorded {
		return change()
	}
	var moves []move
	var replaced *file
	if err := c.gather(&moves, &from, to.path); err != nil {
		return err
	}
	if exchange {
		if err := c.gather(&moves, &to, from.path); err != nil {
			return err
		}
	} else if to.exists() {
		replaced = &to.file
	}
	return c.tally.move(moves, replaced, func() error { return c.keeper().Move(from.entry(), to.entry(), exchange, change) })
}

// gather lists all that moves with a slot. A folder that holds anything hidden or protected stays
// where it is: under another name, the next run would not know to hide it.
func (c *call) gather(moves *[]move, s *slot, to string) error {
	switch {
	case s.isMount() || c.Protected(s.path, s.isFolder()):
		return unix.EBUSY
	case c.Protected(to, s.isFolder()):
		return stopped{Violation, to}
	case len(to) >= unix.PathMax || len(s.path) >= unix.PathMax:
		return unix.ENAMETOOLONG
	case len(*moves) > 2*c.Limits.Files:
		return stopped{Stop: TooManyFiles}
	}
	*moves = append(*moves, move{s.path, to, space(&s.stat)})
	if !s.isFolder() {
		return nil
	}
	folder, err := s.openFolder()
	if err != nil {
		return err
	}
	defer folder.Close()
	for {
		names, err := folder.Readdirnames(256)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return unix.EIO
		}
		for _, name := range names {
			inner := slot{folder: file{fd: int(folder.Fd())}, name: name, file: file{path: s.path + "/" + name}}
			if inner.stat, err = describe(inner.folder.fd, name); err == nil {
				err = c.gather(moves, &inner, to+"/"+name)
			}
			if err != nil && err != unix.ENOENT {
				return err
			}
		}
	}
}
