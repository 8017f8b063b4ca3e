package cage

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/cage/seccomp"
)

// A plan is what the shim does inside bubblewrap. Paths are bytes, since JSON would change a
// name that is not UTF-8.
type plan struct {
	Command, Environment   []string
	Files                  map[string][]byte
	Scratch                string
	Rehearsal, Proxy, Bare bool
	// Overlays are the touches of a rehearsal, parents first.
	Overlays []overlay
	Hidden   [][]byte
}

type overlay struct {
	Lower, Path string
	Folder      bool
}

const inert = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

// enterCage finishes what bubblewrap began. It lays the masks itself because bubblewrap takes half
// a second for a thousand, and cannot lay an overlay in older versions.
func enterCage() error {
	socket := os.NewFile(shimSocket, "socket")
	var p plan
	if err := json.NewDecoder(socket).Decode(&p); err != nil {
		return err
	}
	unix.Umask(0o022)
	// If the machine runs out of memory first, the chore is what should go.
	os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	if err := p.mount(); err != nil {
		return err
	}
	root, rootError := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	mounts, mountsError := unix.Open("/proc/self/ns/mnt", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	first, firstError := unix.PidfdOpen(os.Getpid(), 0)
	var kept uint32
	if os.Geteuid() == 0 {
		kept = 1 << unix.CAP_DAC_OVERRIDE // to look into other users' folders
	}
	for capability := range uintptr(64) {
		if uint64(kept)&(1<<capability) == 0 {
			unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) // fails past the last that there is
		}
	}
	if err := errors.Join(rootError, mountsError, firstError, unix.Chdir(p.Scratch), keepOnly(kept),
		unix.CloseRange(shimSocket, ^uint(0), unix.CLOSE_RANGE_CLOEXEC)); err != nil {
		return err
	}
	handles := []int{root, first, mounts}
	if p.Proxy {
		proxy, err := listenForProxy()
		if err != nil {
			return err
		}
		handles = append(handles, proxy)
	}
	listener, err := seccomp.ConfineChore(p.Rehearsal, p.Bare)
	if err != nil {
		return err
	}
	if err := unix.Sendmsg(shimSocket, []byte{0}, unix.UnixRights(append([]int{listener}, handles...)...), nil, 0); err != nil {
		return err
	}
	// The recorder checks the mounts before it lets the chore begin.
	if _, err := socket.Read([]byte{0}); err != nil {
		return err
	}
	// The first process reaps orphans, and takes the cage with it when the Warden dies. A chore could
	// undo that tie, so it is a shell that only waits.
	waiter := append([]string{"/bin/sh", "-c", `"$@"; exit`, "sh"}, p.Command...)
	return fmt.Errorf("starting %s: %w", waiter[0], unix.Exec(waiter[0], waiter, p.Environment))
}

func (p plan) mount() error {
	if p.Bare {
		return nil
	}
	for name, content := range p.Files {
		path := filepath.Join(FilesFolder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o444)); err != nil {
			return err
		}
	}
	for link, target := range map[string]string{"fd": "/proc/self/fd", "stdin": "/proc/self/fd/0", "stdout": "/proc/self/fd/1", "stderr": "/proc/self/fd/2", "shm": p.Scratch} {
		if err := os.Symlink(target, "/dev/"+link); err != nil {
			return err
		}
	}
	if err := errors.Join(
		unix.Mount("", p.Scratch, "", unix.MS_REMOUNT|unix.MS_NOSUID|unix.MS_NODEV, fmt.Sprintf("size=%d,nr_inodes=65536", ScratchSize)),
		unix.Mount("tmpfs", stage, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, fmt.Sprintf("size=%d,nr_inodes=2m", OverlaySize)),
		// Processes only, and none of the kernel's own files.
		unix.Mount("proc", "/proc", "proc", inert|unix.MS_RDONLY, "subset=pid")); err != nil {
		return fmt.Errorf("mounting the cage's own folders: %w", err)
	}
	for i, overlay := range p.Overlays {
		if err := overlay.mount(fmt.Sprintf("%s/%d", stage, i)); err != nil {
			return fmt.Errorf("laying an overlay on %s: %w", overlay.Path, err)
		}
	}
	if err := hide(p.Hidden); err != nil {
		return err
	}
	return errors.Join(unix.Unmount(stage, unix.MNT_DETACH), os.Remove(stage), readOnly("/"))
}

func readOnly(mount string) error {
	return unix.MountSetattr(unix.AT_FDCWD, mount, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

func (o overlay) mount(folder string) error {
	upper, work, merged := folder+"/upper", folder+"/work", folder+"/merged"
	var lower unix.Stat_t
	if err := errors.Join(os.MkdirAll(upper, 0o700), os.Mkdir(work, 0o700), os.Mkdir(merged, 0o700), unix.Stat(o.Lower, &lower)); err != nil {
		return err
	}
	// The overlay's top takes its attributes from the upper layer. Only root can give it another's owner.
	unix.Chmod(upper, lower.Mode&0o7777)
	unix.UtimesNano(upper, []unix.Timespec{lower.Atim, lower.Mtim})
	names, value := make([]byte, 64<<10), make([]byte, 64<<10)
	length, _ := unix.Listxattr(o.Lower, names)
	for name := range strings.SplitSeq(string(names[:max(length, 0)]), "\x00") {
		if length, err := unix.Getxattr(o.Lower, name, value); err == nil && plainAttribute(name)(&file{}) == nil {
			unix.Setxattr(upper, name, value[:length], 0)
		}
	}
	unix.Chown(upper, int(lower.Uid), int(lower.Gid))
	features := "redirect_dir=on,metacopy=on,index=on"
	if os.Geteuid() != 0 {
		features = "userxattr"
	}
	if err := unix.Mount("overlay", merged, "overlay", unix.MS_NOSUID|unix.MS_NODEV, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,%s", o.Lower, upper, work, features)); err != nil {
		return err
	}
	if !o.Folder {
		merged = filepath.Join(merged, filepath.Base(o.Path))
	}
	source, err := openPlain(unix.AT_FDCWD, merged) // a file could have become a link
	if err != nil {
		return err
	}
	defer source.Close()
	return errors.Join(cover(o.Path, func(bool) string { return handlePath(int(source.Fd())) }), unix.Unmount(o.Lower, unix.MNT_DETACH))
}

// hide covers each file with a device that cannot be opened, and each folder with an empty one.
func hide(paths [][]byte) error {
	file, folder := stage+"/file", stage+"/folder"
	if err := errors.Join(os.WriteFile(file, nil, 0), os.Mkdir(folder, 0),
		unix.Mount("/dev/null", file, "", unix.MS_BIND, ""), restrict(file, false),
		unix.Mount(folder, folder, "", unix.MS_BIND, ""), restrict(folder, false)); err != nil {
		return fmt.Errorf("making masks: %w", err)
	}
	for _, path := range paths {
		if !filepath.IsAbs(string(path)) {
			return fmt.Errorf("%q is to be hidden, but is not a full path", path)
		}
		err := cover(string(path), func(isFolder bool) string {
			if isFolder {
				return folder
			}
			return file
		})
		// What has gone, or lies under another mask, needs none.
		if err != nil && err != unix.ENOENT && err != unix.ENOTDIR {
			return fmt.Errorf("hiding %q: %w", path, err)
		}
	}
	return nil
}

// cover mounts something on path, which must have no link in it.
func cover(path string, source func(folder bool) string) error {
	target, err := openPlain(unix.AT_FDCWD, path)
	if err != nil {
		return err
	}
	defer target.Close()
	info, err := target.Stat()
	if err != nil {
		return err
	}
	return unix.Mount(source(info.IsDir()), handlePath(int(target.Fd())), "", unix.MS_BIND, "")
}
