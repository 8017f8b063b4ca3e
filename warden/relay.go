package warden

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/internal/wire"
)

// namesEvery is how often the files that the relay finds Telegram by are looked at.
const namesEvery = time.Minute

var relaysPublicData = append([]string{layout.Authorities}, layout.NameData...)

// RelayCell is all that the relay has of the machine.
func RelayCell(home layout.Home, release layout.Release) cage.Cell {
	inside := layout.Installed
	return cage.Cell{Program: release.Relay(), Arguments: []string{"local"}, Network: true, Binds: append([]cage.Bind{
		{Source: home.RelayConfig(), Target: inside.RelayConfig(), Writable: true},
		{Source: home.RelayData(), Target: inside.RelayData(), Writable: true},
	}, publicBinds(relaysPublicData...)...)}
}

// A localRelay runs while the server is paired by it, or a terminal is about to pair it.
type localRelay struct {
	mutex   sync.Mutex
	holders int
	// stop is set while it is kept, and returns once it has ended.
	stop func()
}

func (c *call) holdRelay(wire.None) (none wire.None, err error) {
	c.pipe = func(conn wire.Conn) {
		io.Copy(io.Discard, conn)
		c.settleRelay(-1)
	}
	return none, c.settleRelay(+1)
}

// settleRelay counts holders, and starts or stops the relay to suit. One that is stopped leaves no
// files, and so no bot token.
func (w *Warden) settleRelay(holders int) error {
	r := &w.relay
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.holders += holders
	switch wanted := r.holders > 0 || w.current.Load().state.Pairing.IsLocal(); {
	case wanted && r.stop == nil:
		return w.startRelay()
	case !wanted:
		// With none running, the files are from a Warden that was killed while it paired.
		if r.stop != nil {
			r.stop()
			r.stop = nil
		}
		return errors.Join(os.RemoveAll(w.home.RelayConfig()), os.RemoveAll(w.home.RelayData()))
	}
	return nil
}

// startRelay returns how the first start went. Later ones follow whatever came of that.
func (w *Warden) startRelay() (err error) {
	if err := makeFolders(w.home, w.users.relaysFolders(w.home)); err != nil {
		return err
	}
	w.relay.stop, err = w.keepUntilStopped(func(ctx context.Context, changed func(error)) {
		w.keepRelay(ctx, func(fault error) {
			if fault != nil {
				w.recordOwn("relay.restart", "", fault)
				w.countFall(fault)
				fault = fmt.Errorf("the relay did not start (%w); the Warden's own output says why", fault)
			}
			changed(fault)
		})
	})
	return err
}

// keepRelay starts the relay anew when a file of the machine's that it sees is replaced, as DHCP does to
// resolv.conf. Its cell would show the old one for ever.
func (w *Warden) keepRelay(ctx context.Context, changed func(error)) {
	for again := true; again && ctx.Err() == nil; {
		current, stop := untilReplaced(ctx, relaysPublicData...)
		w.keep(current, w.newChild("the relay", layout.RelayUnit, RelayCell(w.home, w.release), w.users.relay, w.home.RelayForRoot(), w.home.RelayForLinks()), changed)
		again = current.Err() != nil
		stop()
	}
}

// untilReplaced returns a context that ends once one of the paths leads to another file than now.
func untilReplaced(ctx context.Context, paths ...string) (context.Context, context.CancelFunc) {
	look := func() (files []os.FileInfo) {
		for _, path := range paths {
			file, _ := os.Stat(path)
			files = append(files, file)
		}
		return files
	}
	first := look()
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		// One that is gone for now is better kept than dropped.
		same := func(was, is os.FileInfo) bool { return is == nil || os.SameFile(was, is) }
		for sleep(ctx, namesEvery) && slices.EqualFunc(first, look(), same) {
		}
	}()
	return ctx, stop
}
