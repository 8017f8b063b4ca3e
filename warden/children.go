package warden

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/internal/tether"
	"aromba/internal/wire"
)

// grace is how long a child has to stop when asked.
const grace = 3 * time.Second

// errStopped is the end of a child that did not fail, as when systemd stops its unit.
var errStopped = errors.New("it stopped unasked")

// A child is a program that the Warden keeps running on a tether: the Worker, the relay or the
// dashboard. It is given its home and root's uid.
type child struct {
	name string
	cell cage.Cell
	// unit is what an install makes of the cell.
	unit string
	// sockets are root's, so that it cannot put a link in the place of one for root to follow.
	sockets []string
	// port, if set, is a TCP socket that listens already.
	port *os.File
	// before, if set, must succeed ahead of each start, and started is given each process.
	before  func() error
	started func(*os.Process)
}

func (w *Warden) newChild(name, unit string, cell cage.Cell, user account, sockets ...string) child {
	cell.UID, cell.GID, cell.Isolated = user.uid, user.gid, w.isolated
	inside := w.home
	if w.isolated {
		inside = layout.Installed
	}
	cell.Arguments = slices.Concat(cell.Arguments, []string{string(inside), strconv.Itoa(w.users.root.uid)})
	return child{name: name, cell: cell, unit: unit, sockets: sockets}
}

// publicBinds shows a child such of the machine's public files as exist.
func publicBinds(paths ...string) (binds []cage.Bind) {
	for _, path := range paths {
		source := path
		if path == layout.Authorities {
			// A child has no environment, and should trust whom the Warden does.
			source = cmp.Or(os.Getenv("SSL_CERT_FILE"), path)
		}
		binds = append(binds, cage.Bind{Source: source, Target: path, Optional: true})
	}
	return binds
}

// keep runs a child until ctx ends, and starts it again whenever it goes down. changed hears nil each
// time that it is ready, and otherwise why it is not.
func (w *Warden) keep(ctx context.Context, child child, changed func(error)) {
	var sockets []*os.File
	for _, path := range child.sockets {
		socket, err := w.rootsSocket(path)
		if err != nil {
			changed(err)
			return
		}
		defer os.Remove(path)
		defer socket.Close()
		sockets = append(sockets, socket)
	}
	if child.port != nil {
		sockets = append(sockets, child.port)
	}
	for pause := time.Duration(0); sleep(ctx, pause); pause = min(max(2*pause, 50*time.Millisecond), 30*time.Second) {
		started := time.Now()
		err := w.runChild(ctx, child, tether.Serve, sockets, func() { changed(nil) })
		if ctx.Err() != nil {
			return
		}
		changed(err)
		if time.Since(started) > time.Minute {
			pause = 0
		}
	}
}

// keepUntilStopped runs keep in the background. It returns how the first start went, and a function
// that returns once keep has.
func (w *Warden) keepUntilStopped(keep func(ctx context.Context, changed func(error))) (stop func(), err error) {
	ctx, cancel := context.WithCancel(w.life)
	first, ended := make(chan error, 1), make(chan struct{})
	w.working.Go(func() {
		defer close(ended)
		keep(ctx, func(fault error) {
			select {
			case first <- fault:
			default:
			}
		})
	})
	select {
	case err = <-first:
	case <-ctx.Done():
		err = ctx.Err()
	}
	return func() { cancel(); <-ended }, err
}

func (w *Warden) listenForRoot(path string) (*net.UnixListener, error) {
	listener, err := wire.Listen(path, w.users.root.gid)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

func (w *Warden) rootsSocket(path string) (*os.File, error) {
	listener, err := w.listenForRoot(path)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.File()
}

// runChild returns why the child ended.
func (w *Warden) runChild(ctx context.Context, child child, errand tether.Errand, sockets []*os.File, ready func()) error {
	if child.before != nil {
		if err := child.before(); err != nil {
			return err
		}
	}
	// A cell is killed when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	launch := w.launchCell
	if w.hasUnits {
		launch = w.launchUnit
	}
	launched, err := launch(child)
	if err != nil {
		return err
	}
	defer launched.tether.Close()
	var logging sync.WaitGroup
	logging.Go(func() { w.passOnLog(child.name, launched.tether) })
	awaitReady, err := tether.Send(launched.tether, errand, sockets)
	if err != nil {
		launched.tether.CloseWrite()
	} else {
		if child.started != nil {
			child.started(launched.process)
		}
		defer context.AfterFunc(ctx, func() {
			launched.tether.CloseWrite()
			time.AfterFunc(grace, func() { launched.process.Kill() })
		})()
		if awaitReady() {
			ready()
		}
	}
	logging.Wait()
	return cmp.Or(launched.wait(), err, errStopped)
}

// passOnLog passes on what a child prints as text: quoted, redacted, and never in a flood.
func (w *Warden) passOnLog(name string, stderr io.Reader) {
	limiter := rate.NewLimiter(1, 200)
	for lines := bufio.NewScanner(w.current.Load().redactor.Reader(stderr)); lines.Scan(); {
		if limiter.Allow() {
			log.Printf("%s says: %.1000q", name, w.redactText(lines.Bytes())) // for a secret that is newer than the child
		}
	}
	io.Copy(io.Discard, stderr)
}
