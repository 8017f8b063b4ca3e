package cage

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// enterCell carries out the plan that [Cell.Command] wrote.
func enterCell(plan string) error {
	var cell Cell
	if err := json.Unmarshal([]byte(plan), &cell); err != nil {
		return err
	}
	if cell.Program == "" {
		return enterRoot(nil)
	}
	// Opened first: neither the new root nor the new user may be able to reach it.
	program, err := unix.Open(cell.Program, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("opening %s: %w", cell.Program, err)
	}
	if cell.Isolated {
		if err := enterRoot(cell.Binds); err != nil {
			return err
		}
	}
	if err := dropPower(cell.UID, cell.GID); err != nil {
		return fmt.Errorf("becoming user %d: %w", cell.UID, err)
	}
	err = execute(program, append([]string{cell.Program}, cell.Arguments...))
	return fmt.Errorf("starting %s, which must be built with CGO_ENABLED=0 and executable by all: %w", cell.Program, err)
}

// enterRoot makes an empty, read-only root that holds only the binds, and lets go of the old one.
func enterRoot(binds []Bind) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	// Any folder can bear the new root. This one always exists and never holds a source.
	const root = "/proc"
	if err := unix.Mount("tmpfs", root, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "mode=0755,size=64k"); err != nil {
		return fmt.Errorf("making a root: %w", err)
	}
	defer unix.Umask(unix.Umask(0o022))
	for _, bind := range binds {
		if err := bind.mount(filepath.Join(root, bind.Target)); err != nil {
			return fmt.Errorf("showing %s: %w", bind.Source, err)
		}
	}
	if err := errors.Join(restrict(root, false), unix.Chdir(root)); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("entering the new root: %w", err)
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"))
}

func (b Bind) mount(target string) error {
	source, err := os.Stat(b.Source)
	if err != nil && b.Optional {
		return nil
	} else if err != nil {
		return err
	}
	if source.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else if err = os.MkdirAll(filepath.Dir(target), 0o755); err == nil {
		err = os.WriteFile(target, nil, 0o644)
	}
	if err != nil {
		return err
	}
	if err := unix.Mount(b.Source, target, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	return restrict(target, b.Writable)
}

func restrict(mount string, writable bool) error {
	attributes := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_NOEXEC}
	if !writable {
		attributes.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	return unix.MountSetattr(unix.AT_FDCWD, mount, 0, &attributes)
}

func dropPower(uid, gid int) error {
	if os.Geteuid() == 0 {
		if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(gid), syscall.Setuid(uid)); err != nil {
			return err
		}
	}
	return keepOnly(0)
}

// execute replaces this process with the program behind a handle, with no environment.
func execute(program int, arguments []string) error {
	argv, err := syscall.SlicePtrFromStrings(arguments)
	if err != nil {
		return err
	}
	var emptyPath byte
	var environment *byte
	_, _, errno := unix.Syscall6(unix.SYS_EXECVEAT, uintptr(program), uintptr(unsafe.Pointer(&emptyPath)),
		uintptr(unsafe.Pointer(&argv[0])), uintptr(unsafe.Pointer(&environment)), unix.AT_EMPTY_PATH, 0)
	return errno
}
