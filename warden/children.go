package warden

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/internal/wire"
)

// grace is how long a child has to stop when asked.
const grace = 3 * time.Second

// A child is a program that the Warden keeps running in a cell: the Worker, or the relay. It is given
// its home and root's uid, prints a line when it is ready, and stops when its standard input ends.
type child struct {
	name string
	cell cage.Cell
	// sockets are its descriptors from the fourth on. They are root's, so that it cannot put a link
	// in the place of one for root to follow.
	sockets []string
	// before, if set, must succeed ahead of each start, and started is given each process.
	before  func() error
	started func(*os.Process)
}

// newChild returns a child that sees its own binds, and such of the machine's public files as exist.
func (w *Warden) newChild(name string, cell cage.Cell, user account, public []string, sockets ...string) child {
	cell.UID, cell.GID, cell.Isolated = user.uid, user.gid, w.isolated
	inside := map[bool]layout.Home{true: layout.Installed, false: w.home}[w.isolated]
	cell.Arguments = slices.Concat(cell.Arguments, []string{string(inside), strconv.Itoa(w.users.root.uid)})
	for _, path := range public {
		source := path
		if path == layout.Authorities {
			// A child has no environment, and should trust whom the Warden does.
			source = cmp.Or(os.Getenv("SSL_CERT_FILE"), path)
		}
		if _, err := os.Stat(source); err == nil {
			cell.Binds = append(cell.Binds, cage.Bind{Source: source, Target: path})
		}
	}
	return child{name: name, cell: cell, sockets: sockets}
}

// keep runs a child until ctx ends, and starts it again whenever it goes down. changed hears nil each
// time that it is ready, and otherwise why it is not.
func (w *Warden) keep(ctx context.Context, child child, changed func(error)) {
	// A child is killed when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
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
	for pause := time.Duration(0); ; pause = min(max(2*pause, 50*time.Millisecond), 30*time.Second) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		started := time.Now()
		err := w.runChild(ctx, child, sockets, func() { changed(nil) })
		if ctx.Err() != nil {
			return
		}
		if changed(err); time.Since(started) > time.Minute {
			pause = 0
		}
	}
}

func (w *Warden) rootsSocket(path string) (*os.File, error) {
	listener, err := wire.Listen(path, w.users.root.gid)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, err
	}
	return listener.File()
}

// runChild returns why the child ended.
func (w *Warden) runChild(ctx context.Context, child child, sockets []*os.File, ready func()) error {
	if child.before != nil {
		if err := child.before(); err != nil {
			return err
		}
	}
	command, err := child.cell.Command(w.release.Shim())
	if err != nil {
		return err
	}
	command.ExtraFiles = sockets
	stdin, inError := command.StdinPipe()
	stdout, outError := command.StdoutPipe()
	stderr, errError := command.StderrPipe()
	if err := errors.Join(inError, outError, errError); err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	if child.started != nil {
		child.started(command.Process)
	}
	defer context.AfterFunc(ctx, func() {
		stdin.Close()
		time.AfterFunc(grace, func() { command.Process.Kill() })
	})()
	var logging sync.WaitGroup
	logging.Go(func() { w.passOnLog(child.name, stderr) })
	if _, err := stdout.Read(make([]byte, len("ready\n"))); err == nil {
		ready()
	}
	logging.Wait()
	if err := command.Wait(); err != nil {
		return err
	}
	return errors.New("it stopped unasked")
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
