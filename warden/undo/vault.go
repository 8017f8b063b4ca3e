package undo

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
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

// openVault opens a vault, first making it if asked. The top of a filesystem may be anyone's to
// write in, so the folder of vaults is trusted only if it is ours and closed to all others.
func openVault(path string, create bool) (int, error) {
	if create {
		if top, err := openPath(filepath.Dir(filepath.Dir(path))); err == nil {
			err = unix.Mkdirat(top, filepath.Base(filepath.Dir(path)), 0o700)
			if unix.Close(top); err != nil && err != unix.EEXIST {
				return -1, err
			}
		}
	}
	vaults, err := openPath(filepath.Dir(path))
	if err != nil {
		return -1, err
	}
	defer unix.Close(vaults)
	if stat, err := statAt(vaults, ""); err != nil || int(stat.Uid) != os.Geteuid() || stat.Mode&0o077 != 0 || !isFolder(&stat) {
		return -1, fmt.Errorf("%s is not a folder of Aromba's alone; remove it", filepath.Dir(path))
	}
	if create {
		if err := unix.Mkdirat(vaults, filepath.Base(path), 0o700); err != nil {
			return -1, err
		}
	}
	return unix.Openat(vaults, filepath.Base(path), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

func removeVault(path string) error {
	vault, err := openVault(path, false)
	if errors.Is(err, unix.ENOENT) {
		return nil
	} else if err != nil {
		return err
	}
	unix.Close(vault)
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	if filepath.Base(filepath.Dir(path)) == layout.VaultName {
		unix.Rmdir(filepath.Dir(path)) // unless it holds other runs
	}
	return nil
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
		if unix.Access(vaults, unix.W_OK|unix.X_OK) != nil && unix.Access(filepath.Dir(vaults), unix.W_OK|unix.X_OK) != nil {
			return fmt.Errorf("no folder for the originals can be made in %s", filepath.Dir(vaults))
		}
		if err := hasRoom(touch, edited); err != nil {
			return err
		}
	}
	return nil
}

func hasRoom(path string, bytes int64) error {
	var room unix.Statfs_t
	if err := unix.Statfs(path, &room); err != nil {
		return err
	}
	free := room.Bavail
	if os.Geteuid() == 0 {
		free = room.Bfree
	}
	// A filesystem that counts no blocks or inodes has no such limit.
	if room.Blocks > 0 && int64(free)*room.Bsize < bytes+leastBytes || room.Files > 0 && room.Ffree < leastInodes {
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
