package programs

import (
	"os"
	"os/exec"
	"syscall"

	"aromba/warden/disk"
)

// appointHeir starts a process that reads a pipe to its end if this one dies, so that its writer is not
// killed for want of a reader. Until then it waits for the end of its standard input.
func appointHeir(pipe *os.File) (dismiss func(), err error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return nil, err
	}
	// Opened anew: to pass ours on would make it blocking, and closing it would then end no read.
	var theirs *os.File
	raw.Control(func(fd uintptr) { theirs, err = os.Open(disk.HandlePath(int(fd))) })
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	heir := exec.Command("/bin/cat", "-", "/proc/self/fd/3")
	heir.Dir, heir.Env, heir.ExtraFiles, heir.SysProcAttr = "/", []string{}, []*os.File{theirs}, &syscall.SysProcAttr{Setsid: true}
	if _, err := heir.StdinPipe(); err != nil {
		return nil, err
	}
	if err := heir.Start(); err != nil {
		return nil, err
	}
	return func() { <-kill(heir) }, nil
}
