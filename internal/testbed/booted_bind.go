package testbed

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Bind shows a folder of this machine's inside, read-only, until it is unmounted there or the root reboots.
func (b *Booted) Bind(outside, inside string) {
	b.t.Helper()
	b.Run("", "mkdir", "-p", inside)
	tree, err := unix.OpenTree(unix.AT_FDCWD, outside, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	Must(b.t, err)
	defer unix.Close(tree)
	mounts, err := os.Open(fmt.Sprintf("/proc/%d/ns/mnt", b.systemd))
	Must(b.t, err, unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY, Propagation: unix.MS_PRIVATE}))
	defer mounts.Close()
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with this
		err := errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setns(int(mounts.Fd()), unix.CLONE_NEWNS))
		if err == nil {
			err = unix.MoveMount(tree, "", unix.AT_FDCWD, inside, unix.MOVE_MOUNT_F_EMPTY_PATH)
		}
		done <- err
	}()
	Must(b.t, <-done)
}
