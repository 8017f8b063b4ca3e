package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed/corpus"
)

// OwnMounts reports whether the test is in a mount namespace of its own, which the instances that it
// starts share. If not, it has just been run in one, and the caller must return.
func OwnMounts(t *testing.T) bool {
	t.Helper()
	const mark = "AROMBA_OWN_MOUNTS"
	NeedRoot(t)
	if os.Getenv(mark) != "" {
		return true
	}
	built, err := Built()
	Must(t, err)
	again := exec.Command(os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	// Go makes every mount private in a namespace that it unshares.
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	again.Env = append(os.Environ(), mark+"=yes", "AROMBA_BIN="+string(built))
	if output, err := again.CombinedOutput(); err == nil && strings.Contains(string(output), "--- SKIP") {
		t.Skipf("%s", output)
	} else if err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

// Mount makes a folder, mounts something there until the test ends, and returns the folder.
func Mount(t testing.TB, source, folder, kind string, flags uintptr, options string) string {
	t.Helper()
	Must(t, os.MkdirAll(folder, 0o755), unix.Mount(source, folder, kind, flags, options))
	t.Cleanup(func() { unix.Unmount(folder, unix.MNT_DETACH) })
	return folder
}

// MountDisk mounts a new ext4 filesystem of 16 MiB and 256 inodes.
func MountDisk(t testing.TB, folder string) string {
	t.Helper()
	image := filepath.Join(t.TempDir(), "image")
	Must(t, os.MkdirAll(folder, 0o755), quietly(exec.Command("mkfs.ext4", "-q", "-N", "256", "-O", "^has_journal", image, "16M")))
	if err := quietly(exec.Command("mount", "-o", "loop", image, folder)); err != nil {
		corpus.Lacks(t, fmt.Sprint("no loop device can be mounted here: ", err))
	}
	t.Cleanup(func() { unix.Unmount(folder, unix.MNT_DETACH) })
	return folder
}

// MountHung mounts a filesystem that never answers. Once giveUp is called, it answers with errors.
func MountHung(t testing.TB, folder string) (giveUp func()) {
	t.Helper()
	fd, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		corpus.Lacks(t, fmt.Sprint("FUSE cannot be used here: ", err))
	}
	device := os.NewFile(uintptr(fd), "/dev/fuse")
	Mount(t, "nas:/files", folder, "fuse", 0, fmt.Sprintf("fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", fd))
	t.Cleanup(func() { device.Close() })
	return func() { device.Close() }
}
