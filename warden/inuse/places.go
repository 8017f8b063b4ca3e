package inuse

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/manifests"
	"aromba/warden/disk"
	"aromba/warden/mounts"
)

// An Atlas says where open files lie. The kernel gives a file's path as its process sees it, which in
// a container, or in a service with mounts of its own, is not where it is found from here.
type Atlas struct {
	ours []mounts.Mount
	// theirs is the table of the process that was last asked about.
	theirs  []mounts.Mount
	process int
}

// NewAtlas returns an Atlas of what is mounted now.
func NewAtlas() (*Atlas, error) {
	ours, err := mounts.Table("self")
	return &Atlas{ours: ours}, err
}

// Find returns a file's filesystem, and every path that leads to it from here through some mount,
// or did until it was deleted. The filesystem is empty if it is mounted nowhere, as for shared memory.
func (a *Atlas) Find(file File) (filesystem string, paths []string) {
	mount, comparable := a.mountOf(file)
	name := file.name()
	if !comparable || !manifests.Within(name, mount.Point) {
		return mount.Filesystem, nil
	}
	inner := path.Join(mount.Root, name[len(mount.Point):])
	for _, ours := range a.ours {
		if ours.Filesystem == mount.Filesystem && manifests.Within(inner, ours.Root) {
			paths = append(paths, path.Join(ours.Point, inner[len(ours.Root):]))
		}
	}
	if at := slices.Index(paths, name); at > 0 {
		paths[0], paths[at] = name, paths[0]
	}
	return mount.Filesystem, paths
}

// mountOf also reports whether the mount's Point and the file's name start from the same root, which
// they do not in a chroot.
func (a *Atlas) mountOf(file File) (_ mounts.Mount, comparable bool) {
	isIt := func(mount mounts.Mount) bool { return mount.ID == file.mount }
	if at := slices.IndexFunc(a.ours, isIt); at >= 0 {
		return a.ours[at], true
	}
	if a.process != file.Process {
		a.process = file.Process
		a.theirs, _ = mounts.Table(strconv.Itoa(file.Process))
	}
	if at := slices.IndexFunc(a.theirs, isIt); at >= 0 {
		root, _ := os.Readlink(inProc(file.Process, "root"))
		return a.theirs[at], root == "/"
	}
	return mounts.Mount{}, false
}

// name is empty if the descriptor has since been given to another file.
func (f File) name() string {
	fd, err := unix.Open(inProc(f.Process, "fd/"+f.descriptor), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var stat unix.Statx_t
	if unix.Statx(fd, "", unix.AT_EMPTY_PATH|unix.AT_STATX_DONT_SYNC, unix.STATX_INO|unix.STATX_MNT_ID, &stat) != nil || stat.Ino != f.Inode || stat.Mnt_id != f.mount {
		return ""
	}
	name, _ := os.Readlink(disk.HandlePath(fd))
	return strings.TrimSuffix(name, " (deleted)")
}
