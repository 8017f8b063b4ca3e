package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// MaxConnections is how many callers a socket serves at once.
const MaxConnections = 64

// Connect opens a connection to a socket.
func Connect(socket string) (conn Conn, err error) {
	err = withAddress(socket, func(address *net.UnixAddr) error {
		conn.UnixConn, err = net.DialUnix("unix", nil, address)
		return err
	})
	return conn, err
}

// Listen makes a socket that only its owner and the given group may open.
func Listen(socket string, group int) (listener *net.UnixListener, err error) {
	os.Remove(socket)
	err = withAddress(socket, func(address *net.UnixAddr) error {
		listener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, errors.Join(os.Chown(socket, -1, group), os.Chmod(socket, 0o660))
}

// withAddress reaches a socket whose path is too long for an address through its folder's handle.
func withAddress(socket string, use func(*net.UnixAddr) error) error {
	if len(socket) >= len(unix.RawSockaddrUnix{}.Path) {
		folder, err := os.OpenFile(filepath.Dir(socket), unix.O_PATH, 0)
		if err != nil {
			return err
		}
		defer folder.Close()
		socket = fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(socket))
	}
	return use(&net.UnixAddr{Net: "unix", Name: socket})
}

// A Door lets one user's processes through a listening socket.
type Door struct {
	Listener *net.UnixListener
	UID      int
	// Serve handles a connection, which is closed when it returns or the door's context ends.
	Serve func(Conn)
	// TurnedAway, if set, hears of each caller that was not let in.
	TurnedAway func(error)
}

// Open serves callers until ctx ends and all of them are done.
func (d Door) Open(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { d.Listener.Close() })()
	var serving sync.WaitGroup
	defer serving.Wait()
	places := make(chan struct{}, MaxConnections)
	for ctx.Err() == nil {
		accepted, err := d.Listener.AcceptUnix()
		if err != nil {
			if ctx.Err() == nil {
				time.Sleep(50 * time.Millisecond) // out of descriptors, which passes
			}
			continue
		}
		conn := Conn{accepted}
		if err := d.admit(conn, places); err != nil {
			if d.TurnedAway != nil {
				d.TurnedAway(err)
			}
			conn.SendReply(Reply{Error: AsError(err)})
			conn.Close()
			continue
		}
		serving.Go(func() {
			defer func() { <-places }()
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			d.Serve(conn)
		})
	}
}

// Peer returns who made the connection, as the kernel tells it.
func (c Conn) Peer() (peer *unix.Ucred, err error) {
	raw, err := c.SyscallConn()
	if err != nil {
		return nil, err
	}
	failed := raw.Control(func(fd uintptr) {
		peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	})
	return peer, errors.Join(failed, err)
}

func (d Door) admit(conn Conn, places chan<- struct{}) error {
	peer, err := conn.Peer()
	if err != nil {
		return err
	}
	if int(peer.Uid) != d.UID {
		return Errorf(Refused, "this socket answers only user %d, not user %d", d.UID, peer.Uid)
	}
	select {
	case places <- struct{}{}:
		return nil
	default:
		return Errorf(Limit, "%d connections are open already; try again when one has ended", MaxConnections)
	}
}
