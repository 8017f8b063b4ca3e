package cage

import (
	"encoding/json"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Cell holds a long-running program that needs nothing of the machine but a few paths.
type Cell struct {
	// Program must be linked statically, since the cell has no libraries.
	Program   string
	Arguments []string
	UID, GID  int
	// Isolated gives the program namespaces of its own: no network, no other processes, and no
	// files but the Binds. Without it the program only runs as its own user.
	Isolated bool
	// Network leaves an isolated program the machine's.
	Network bool
	Binds   []Bind
}

// A Bind shows a file or folder of the machine inside a cell.
type Bind struct {
	Source, Target string
	Writable       bool
	// Optional lets the cell start without it, if the machine lacks it.
	Optional bool
}

// Command returns the command that starts the cell's program through the shim. The program is
// killed when the thread that started it ends.
func (c Cell) Command(shim string) (*exec.Cmd, error) {
	plan, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	command := exec.Command(shim, "cell", string(plan))
	command.Dir, command.Env = "/", []string{}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if !c.Isolated {
		return command, nil
	}
	attributes := command.SysProcAttr
	attributes.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
	if !c.Network {
		attributes.Cloneflags |= unix.CLONE_NEWNET
	}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	return command, nil
}

// CanIsolate reports whether this machine lets this user make a cell's namespaces and mounts.
func CanIsolate(shim string) bool {
	command, err := Cell{Isolated: true}.Command(shim)
	return err == nil && command.Run() == nil
}
