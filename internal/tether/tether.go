// Package tether joins the Warden to a program that it keeps running, whether it started that
// itself or had systemd start it.
//
// The program's standard input, output and error are one Unix socket. The Warden sends an errand on
// it, with a pipe to say "ready" on and the sockets to listen on. What the program prints is its log,
// and it stops when its input ends.
package tether

import (
	"context"
	"errors"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"aromba/internal/watchdog"
)

// An Errand is what a program is started for.
type Errand byte

const (
	Serve Errand = 's'
	// ForgetKeys has the Worker remove the models' keys. It is ready once they are gone.
	ForgetKeys Errand = 'f'
)

const mostSockets = 2

// Pair makes a tether for a process that the Warden starts itself.
func Pair() (ours *net.UnixConn, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	near, theirs := os.NewFile(uintptr(pair[0]), "tether"), os.NewFile(uintptr(pair[1]), "tether")
	defer near.Close()
	conn, err := net.FileConn(near)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

// Send gives a program its errand. The function returned reports whether it got ready before it ended.
func Send(tether *net.UnixConn, errand Errand, sockets []*os.File) (awaitReady func() bool, err error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	handles := []int{int(theirs.Fd())}
	for _, socket := range sockets {
		handles = append(handles, int(socket.Fd()))
	}
	if _, _, err := tether.WriteMsgUnix([]byte{byte(errand)}, unix.UnixRights(handles...), nil); err != nil {
		ours.Close()
		return nil, err
	}
	return func() bool {
		defer ours.Close()
		length, _ := ours.Read([]byte{0})
		return length > 0
	}, nil
}

// An End is the program's side of a tether.
type End struct {
	Errand  Errand
	Sockets []*net.UnixListener
	// Port is a TCP socket, if one came.
	Port net.Listener
	// Life ends when the Warden lets go, or is gone.
	Life  context.Context
	ready *os.File
}

// Take fails in a program that the Warden did not start.
func Take() (*End, error) {
	errand, control := []byte{0}, make([]byte, unix.CmsgSpace(4*(1+mostSockets)))
	_, length, _, _, err := unix.Recvmsg(unix.Stdin, errand, control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	var handles []int
	if messages, _ := unix.ParseSocketControlMessage(control[:length]); len(messages) == 1 {
		handles, _ = unix.ParseUnixRights(&messages[0])
	}
	if len(handles) == 0 {
		return nil, errors.New("no errand came")
	}
	life, stop := context.WithCancel(context.Background())
	go func() {
		io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	end := &End{Errand: Errand(errand[0]), Life: life, ready: os.NewFile(uintptr(handles[0]), "ready")}
	for _, handle := range handles[1:] {
		file := os.NewFile(uintptr(handle), "socket")
		listener, err := net.FileListener(file)
		file.Close()
		if err != nil {
			return nil, err
		}
		if socket, isUnix := listener.(*net.UnixListener); isUnix {
			end.Sockets = append(end.Sockets, socket)
		} else {
			end.Port = listener
		}
	}
	return end, nil
}

// Ready tells the Warden, and starts the signs of life of [watchdog.Ready].
func (e *End) Ready(probe func()) {
	watchdog.Ready(probe)
	e.ready.Write([]byte{1})
	e.ready.Close()
}
