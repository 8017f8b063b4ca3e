package warden

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"

	"aromba/internal/tether"
	"aromba/internal/wire"
	"aromba/warden/actions"
)

// A launch is one process of a child.
type launch struct {
	tether  *net.UnixConn
	process *os.Process
	// wait is for when the tether has ended. It returns once the process has too, with why.
	wait func() error
}

// launchCell starts a child as a process of the Warden's own.
func (w *Warden) launchCell(child child) (launch, error) {
	command, err := child.cell.Command(w.release.Shim())
	if err != nil {
		return launch{}, err
	}
	ours, theirs, err := tether.Pair()
	if err != nil {
		return launch{}, err
	}
	defer theirs.Close()
	command.Stdin, command.Stdout, command.Stderr = theirs, theirs, theirs
	if err := command.Start(); err != nil {
		ours.Close()
		return launch{}, err
	}
	return launch{ours, command.Process, command.Wait}, nil
}

// launchUnit has systemd start a child. The unit names a socket as its standard input, which the new
// process connects to while it is still root. So the Warden learns its number from the kernel, and a
// unit that someone else starts finds no socket and stays down.
func (w *Warden) launchUnit(child child) (launch, error) {
	if err := os.MkdirAll(w.home.UnitRoot(child.unit), 0o755); err != nil {
		return launch{}, err
	}
	listener, err := w.listenForRoot(w.home.Tether(child.unit))
	if err != nil {
		return launch{}, err
	}
	defer os.Remove(w.home.Tether(child.unit))
	defer listener.Close()
	started := make(chan error, 1)
	go func() {
		started <- actions.StartOwn(child.unit)
		listener.Close()
	}()
	wait := func() error {
		unstarted := <-started
		if ending := actions.StopOwn(child.unit); ending != nil {
			return ending
		}
		return unstarted
	}
	ours, err := listener.AcceptUnix()
	if err != nil {
		return launch{}, fmt.Errorf(`%w; "aromba install" repairs its unit`, cmp.Or(wait(), err))
	}
	peer, err := wire.Conn{UnixConn: ours}.Peer()
	if err == nil && peer.Uid == 0 && peer.Pid > 0 {
		process, _ := os.FindProcess(int(peer.Pid)) // which on Unix never fails
		return launch{ours, process, wait}, nil
	}
	ours.Close()
	return launch{}, errors.Join(fmt.Errorf("what came in the place of %s was not started by systemd", child.unit), err, wait())
}
