package trail

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"aromba/warden/disk"
)

// A Mark tells one file or folder from all others. It has no device number, which can change at a
// boot. An inode's number is given out again, but not with the same time of birth.
type Mark struct {
	// Path is where it was last found.
	Path string `json:"path"`
	// Below, if set, is the fenced path inside this folder, which is not fenced itself.
	Below string `json:"below,omitempty"`
	Inode uint64 `json:"inode"`
	// Born is in nanoseconds, or zero on a filesystem that does not say.
	Born int64 `json:"born,omitempty"`
	// Disk is the filesystem's own id. Handle, if there is one, is what the kernel finds the file by.
	Disk   string `json:"disk"`
	Handle string `json:"handle,omitempty"`
}

// handleFormat holds the filesystem's type, the handle's type, and its bytes.
const handleFormat = "%s %d %x"

const atPath = unix.AT_FDCWD

// describe asks only the kernel, and not whatever is mounted there.
func describe(folder int, name string) (stat unix.Statx_t, err error) {
	err = unix.Statx(folder, name, unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT|unix.AT_STATX_DONT_SYNC,
		unix.STATX_TYPE|unix.STATX_UID|unix.STATX_INO|unix.STATX_BTIME|unix.STATX_MNT_ID, &stat)
	return stat, err
}

func born(stat *unix.Statx_t) int64 {
	if stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)).UnixNano()
}

func kindOf(stat *unix.Statx_t) uint16 { return stat.Mode & unix.S_IFMT }

// inspect describes what is at a path, if no link leads there and nothing on the way can hang.
func (l *Look) inspect(name string) (unix.Statx_t, error) {
	if l.mounted().canHang(name) {
		return unix.Statx_t{}, unix.EREMOTE
	}
	fd, err := disk.OpenPlain(atPath, name, unix.O_PATH|unix.O_NOFOLLOW)
	if err != nil {
		return unix.Statx_t{}, err
	}
	defer unix.Close(fd)
	return describe(fd, "")
}

// markOf fails where the filesystem gives nothing but a number to know a file by.
func (l *Look) markOf(name string, stat *unix.Statx_t) (mark Mark, ok bool) {
	mount := l.mounted().byID[stat.Mnt_id]
	if mount.CanHang() {
		return mark, false
	}
	mark = Mark{Path: name, Inode: stat.Ino, Born: born(stat), Disk: diskAt(name)}
	if handle, _, err := unix.NameToHandleAt(atPath, name, 0); err == nil {
		mark.Handle = fmt.Sprintf(handleFormat, mount.Type, handle.Type(), handle.Bytes())
	}
	return mark, mark.Born != 0 || mark.Handle != ""
}

func diskAt(name string) string {
	var disk unix.Statfs_t
	unix.Statfs(name, &disk)
	return fmt.Sprintf("%08x%08x", uint32(disk.Fsid.Val[0]), uint32(disk.Fsid.Val[1]))
}

// isAt reports whether what stands at a path is the marked file.
func (l *Look) isAt(mark Mark, name string, stat *unix.Statx_t) bool {
	if stat.Ino != mark.Inode || born(stat) != mark.Born {
		return false
	} else if mark.Born%int64(time.Second) != 0 {
		return true
	}
	// The top folders of two disks can be born in the same second, and old filesystems keep no such time.
	now, ok := l.markOf(name, stat)
	return ok && now.Disk == mark.Disk && now.Handle == mark.Handle
}

// find returns where a marked file is, if that can be told, and else whether it surely is no more.
func (l *Look) find(mark Mark) (place string, gone bool) {
	isThere := func(name string) bool {
		stat, err := l.inspect(name)
		return err == nil && l.isAt(mark, name, &stat)
	}
	if isThere(mark.Path) {
		return mark.Path, false
	}
	var filesystem string
	var kind int32
	var handle []byte
	fmt.Sscanf(mark.Handle, handleFormat, &filesystem, &kind, &handle)
	for _, mount := range l.mounted().all {
		if mount.Type != filesystem || l.mounted().canHang(mount.Point) {
			continue
		}
		name, err := pathByHandle(mount.Point, unix.NewFileHandle(kind, handle))
		if err == nil && isThere(name) {
			return name, false
		} else if err == unix.ESTALE && mount.Root == "/" && diskAt(mount.Point) == mark.Disk {
			return "", true
		}
	}
	// Only root can use a handle, and after a boot the kernel knows no path for a file's until that is opened.
	if name, seen := l.sighted.Load(sighting{mark.Inode, mark.Born}); seen && isThere(name.(string)) {
		return name.(string), false
	}
	return "", false
}

func pathByHandle(mountPoint string, handle unix.FileHandle) (string, error) {
	mount, err := unix.Open(mountPoint, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(mount)
	fd, err := unix.OpenByHandleAt(mount, handle, unix.O_PATH|unix.O_CLOEXEC)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	return os.Readlink(disk.HandlePath(fd))
}
