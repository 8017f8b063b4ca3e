// Package inuse finds the files that running programs have open. It asks only the kernel, and never
// a file's own filesystem, so no mount that hangs holds it up.
package inuse

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// An ID is a file's device and inode, as stat gives them. It is the same by every path, in a
// container too.
type ID struct{ Device, Inode uint64 }

// A File is a regular file that a process has a descriptor for. One that is only mapped is not found.
type File struct {
	ID
	// Bytes is the space that it takes on disk.
	Bytes   int64
	Deleted bool
	Process int

	descriptor string
	mount      uint64
}

// ErrPartial says that some processes could not be looked at, as when the caller is not root.
var ErrPartial = errors.New("this user may not see what other users' programs have open; start Aromba with sudo")

// Each visits every descriptor of every process, the lowest process first. With ErrPartial, it
// has visited all that it could.
func Each(ctx context.Context, visit func(File)) (err error) {
	processes, err := Processes()
	if err != nil {
		return fmt.Errorf("the running programs cannot be listed (%w); check that /proc is mounted", err)
	}
	for _, process := range processes {
		// Any other error is that of a process which has ended.
		if errors.Is(eachOf(ctx, process, visit), os.ErrPermission) {
			err = ErrPartial
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return err
}

// Processes returns their numbers, the lowest first.
func Processes() (processes []int, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if process, err := strconv.Atoi(entry.Name()); err == nil {
			processes = append(processes, process)
		}
	}
	slices.Sort(processes)
	return processes, err
}

func eachOf(ctx context.Context, process int, visit func(File)) error {
	folder, err := os.Open(inProc(process, "fd"))
	if err != nil {
		return err
	}
	defer folder.Close()
	const wanted = unix.STATX_TYPE | unix.STATX_NLINK | unix.STATX_INO | unix.STATX_BLOCKS | unix.STATX_MNT_ID
	for fd := int(folder.Fd()); ctx.Err() == nil; {
		descriptors, err := folder.Readdirnames(1024)
		if err != nil {
			return err
		}
		for _, descriptor := range descriptors {
			var stat unix.Statx_t
			if unix.Statx(fd, descriptor, unix.AT_STATX_DONT_SYNC, wanted, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG {
				visit(File{ID{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino}, int64(stat.Blocks) * 512, stat.Nlink == 0, process, descriptor, stat.Mnt_id})
			}
		}
	}
	return nil
}

func inProc(process int, name string) string { return "/proc/" + strconv.Itoa(process) + "/" + name }

// Program returns the short name of the process, or nothing if it has ended.
func (f File) Program() string {
	name, _ := os.ReadFile(inProc(f.Process, "comm"))
	return strings.TrimSuffix(string(name), "\n")
}

// Unit returns the systemd service or scope that the process is in, if any.
func (f File) Unit() string {
	groups, _ := os.ReadFile(inProc(f.Process, "cgroup"))
	return UnitIn(string(groups))
}

// UnitIn returns the outermost unit in a process's cgroup file. The names inside it are that unit's to choose.
func UnitIn(groups string) string {
	for line := range strings.Lines(groups) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 && (fields[1] == "" || fields[1] == "name=systemd") {
			for name := range strings.SplitSeq(fields[2], "/") {
				if strings.HasSuffix(name, ".service") || strings.HasSuffix(name, ".scope") {
					return name
				}
			}
		}
	}
	return ""
}
