package files

import (
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/warden/disk"
	"aromba/warden/policy"
)

// A handle is a file or folder that has been judged.
type handle struct {
	fd   int
	path string // where it landed
	stat unix.Stat_t
}

func (h *handle) close()       { unix.Close(h.fd) }
func (h *handle) folder() bool { return isFolder(&h.stat) }

// reopen opens the very same file for reading. It never waits, not even for another's lease.
func (h *handle) reopen() (*os.File, error) {
	fd, err := unix.Open(disk.HandlePath(h.fd), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, failure(h.path, err)
	}
	return os.NewFile(uintptr(fd), h.path), nil
}

func isFolder(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }
func isFile(stat *unix.Stat_t) bool   { return stat.Mode&unix.S_IFMT == unix.S_IFREG }

// land follows every link in name. It refuses the magic ones in /proc, which lead into other
// processes' files and mount namespaces, where paths mean nothing here.
func land(name string) (*handle, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS})
	if err != nil {
		return nil, err
	}
	h := &handle{fd: fd}
	if err = unix.Fstat(fd, &h.stat); err == nil {
		h.path, err = h.settledPath()
	}
	// A container's own boot id is a removed file that is mounted there.
	if h.path == policy.BootID+" (deleted)" {
		h.path = policy.BootID
	}
	// The kernel adds " (deleted)" to the path of a removed file, which would disguise its name.
	if err == nil && strings.HasSuffix(h.path, " (deleted)") {
		err = unix.ENOENT
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

// land finds nothing where a decoy is, so a link to one dangles.
func (v View) land(name string) (*handle, error) {
	h, err := land(name)
	if err == nil && v.Decoys.HidesPath(h.path) {
		h.close()
		return nil, unix.ENOENT
	}
	return h, err
}

// settledPath returns the handle's path once any removal that has begun is over. The kernel counts
// a name off before it marks that name as deleted, and in between a hard link to a secret would pass
// for a file with one harmless name. Reading the folder waits for the lock that a removal holds.
func (h *handle) settledPath() (string, error) {
	name, err := os.Readlink(disk.HandlePath(h.fd))
	if err != nil || !isFile(&h.stat) {
		return name, err
	}
	if folder, err := unix.Open(path.Dir(name), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
		unix.Getdents(folder, make([]byte, 32))
		unix.Close(folder)
	}
	return os.Readlink(disk.HandlePath(h.fd))
}

// Lands returns the path that a clean path leads to, or would if its last parts existed.
func Lands(name string) (landed string, exists bool) { return View{}.lands(name) }

func (v View) lands(name string) (landed string, exists bool) {
	for known := name; ; known = path.Dir(known) {
		if h, err := v.land(known); err == nil {
			h.close()
			return path.Join(h.path, name[len(known):]), known == name
		}
		if known == "/" {
			return name, false
		}
	}
}
