package undo

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/warden/disk"
)

// vaultsFor returns the folder that holds the vaults for a path's filesystem: the store's own if it
// is there, or else one at the filesystem's top.
func (s *Store) vaultsFor(path string) (string, error) {
	here, err := volumeOf(path)
	if err != nil {
		return "", err
	}
	if own, err := volumeOf(s.folder); err == nil && own == here {
		return filepath.Join(s.folder, "saved"), nil
	}
	for path != "/" {
		if above, err := volumeOf(filepath.Dir(path)); err != nil || above != here {
			break
		}
		path = filepath.Dir(path)
	}
	return filepath.Join(path, layout.VaultName), nil
}

// A volume is as far as a file can be renamed. One mount of btrfs has several.
type volume struct {
	mount        uint64
	major, minor uint32
}

func volumeOf(path string) (volume, error) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_MNT_ID|unix.STATX_TYPE, &stat)
	if err == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0 {
		return volumeOf(filepath.Dir(path)) // on an overlay, only folders are of the mount's own device
	}
	return volume{stat.Mnt_id, stat.Dev_major, stat.Dev_minor}, err
}

// openVaults opens a folder of vaults, first making it if asked. The top of a filesystem may be
// anyone's to write in, so the folder is trusted only if it is ours and closed to all others.
func openVaults(path string, create bool) (*handle, error) {
	if create {
		if err := unnoticed(path, func(top int, name string) error { return unix.Mkdirat(top, name, 0o700) }); err != nil && err != unix.EEXIST {
			return nil, err
		}
	}
	vaults, err := open(path)
	if err == nil && (int(vaults.stat.Uid) != os.Geteuid() || vaults.stat.Mode&0o077 != 0 || !isFolder(&vaults.stat)) {
		vaults.close()
		return nil, fmt.Errorf("%s %w", path, errForeign)
	}
	return vaults, err
}

var errForeign = errors.New("is not a folder of Aromba's alone; remove it")

// making keeps one run from removing an empty folder of vaults that another is about to use.
var making sync.Mutex

// removeVaults removes a folder of vaults, if it is empty.
func removeVaults(path string) {
	making.Lock()
	defer making.Unlock()
	if vaults, err := openVaults(path, false); err == nil {
		vaults.close()
		unnoticed(path, func(top int, name string) error { return unix.Unlinkat(top, name, unix.AT_REMOVEDIR) })
	}
}

// unnoticed makes or removes a name, and leaves its folder's times as they were.
func unnoticed(path string, change func(folder int, name string) error) error {
	folder, name, err := openParent(path)
	if err != nil {
		return err
	}
	defer folder.close()
	if err = change(folder.fd, name); err == nil {
		unix.UtimesNano(folder.path(), []unix.Timespec{folder.stat.Atim, folder.stat.Mtim})
	}
	return err
}

func openVault(path string, create bool) (int, error) {
	making.Lock()
	defer making.Unlock()
	vaults, err := openVaults(filepath.Dir(path), create)
	if err != nil {
		return -1, err
	}
	defer vaults.close()
	if create {
		if err := unix.Mkdirat(vaults.fd, filepath.Base(path), 0o700); err != nil {
			return -1, err
		}
	}
	return disk.OpenFolder(vaults.fd, filepath.Base(path))
}

func removeVault(path string) error {
	vaults, err := openVaults(filepath.Dir(path), false)
	if err == unix.ENOENT || errors.Is(err, errForeign) {
		return nil
	} else if err != nil {
		return err
	}
	defer vaults.close()
	defer removeVaults(filepath.Dir(path))
	return os.RemoveAll(filepath.Join(vaults.path(), filepath.Base(path)))
}

// weigh returns the space that removing a run's vaults would free.
func weigh(run *Run) (bytes int64) {
	for _, path := range run.Vaults {
		fd, err := openVault(path, false)
		if err != nil {
			continue
		}
		vault, links := os.NewFile(uintptr(fd), path), map[uint64]uint64{}
		for slots, _ := vault.Readdirnames(1024); len(slots) > 0; slots, _ = vault.Readdirnames(1024) {
			for _, slot := range slots {
				// A file counts once, and only if it has no name elsewhere.
				if stat, err := statAt(fd, slot); err == nil && links[stat.Ino]+1 < uint64(stat.Nlink) {
					links[stat.Ino]++
				} else if isFile(&stat) {
					bytes += stat.Blocks * 512
				}
			}
		}
		vault.Close()
	}
	return bytes
}

// The least that a filesystem must have free for a run's log or vault, beside the copies.
const (
	leastBytes  = 64 << 10
	leastInodes = 8
)

// CanSave says why the originals of a run could not be saved, given how much it will edit.
func (s *Store) CanSave(touches []string, edited int64) error {
	if err := hasRoom(s.folder, 0); err != nil {
		return err
	}
	for _, touch := range touches {
		vaults, err := s.vaultsFor(touch)
		if err != nil {
			continue // it is not there, so the run will not be given it
		}
		folder, err := openVaults(vaults, false)
		folder.close()
		if err != nil && err != unix.ENOENT {
			return err
		} else if err != nil && unix.Access(filepath.Dir(vaults), unix.W_OK|unix.X_OK) != nil {
			return fmt.Errorf("no folder for the originals can be made in %s", filepath.Dir(vaults))
		}
		if err := hasRoom(touch, edited); err != nil {
			return err
		}
	}
	return nil
}

func hasRoom(path string, bytes int64) error {
	if free, inodes := disk.Room(path); free < bytes+leastBytes || inodes < leastInodes {
		return fmt.Errorf("the disk of %s has no room to save the originals", path)
	}
	return nil
}

// copyContent makes to hold what from does: by sharing blocks where the filesystem can, and else
// by copying all but the holes.
func copyContent(to, from *os.File) error {
	if err := to.Truncate(0); err != nil {
		return err
	}
	if unix.IoctlFileClone(int(to.Fd()), int(from.Fd())) == nil {
		return to.Sync()
	}
	size, err := from.Seek(0, io.SeekEnd)
	for at := int64(0); at < size && err == nil; {
		start, seekError := from.Seek(at, unix.SEEK_DATA)
		if errors.Is(seekError, unix.ENXIO) {
			break
		}
		at, err = from.Seek(start, unix.SEEK_HOLE)
		_, fromError := from.Seek(start, io.SeekStart)
		_, toError := to.Seek(start, io.SeekStart)
		if err = errors.Join(seekError, err, fromError, toError); err == nil {
			_, err = io.CopyN(to, from, at-start)
		}
	}
	return errors.Join(err, to.Truncate(size), to.Sync())
}
