package warden

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/internal/wire"
)

// keepWorker runs the Worker until ctx ends. It fails only if the very first start does.
func (w *Warden) keepWorker(ctx context.Context, ready func()) (err error) {
	inside := layout.Installed
	child := w.newChild("the Worker", cage.Cell{Program: w.release.Worker(), Binds: []cage.Bind{
		{Source: w.home.WorkerConfig(), Target: inside.WorkerConfig(), Writable: true},
		{Source: w.home.WorkerData(), Target: inside.WorkerData(), Writable: true},
		{Source: w.home.Journal(), Target: inside.Journal()},
		{Source: w.home.WardenForWorker(), Target: inside.WardenForWorker()},
	}}, w.users.worker, layout.PublicData, w.home.WorkerForRoot())
	child.before, child.started = func() error { return w.removeKeys(child.cell) }, w.leash.hold
	defer child.before() // a Cut may be the last thing that happens
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	everReady := false
	w.keep(ctx, child, func(fault error) {
		switch {
		case fault != nil && w.leash.release():
		case fault == nil && !everReady:
			everReady = true
			w.working.Go(func() { w.briefWorker(ctx) })
			w.working.Go(func() { w.keepHeartbeat(ctx) })
			ready()
		case !everReady:
			err = fmt.Errorf("the Worker did not start: %w", fault)
			giveUp()
		case fault != nil:
			w.workerFell.Store(true)
			w.record(wire.JournalLine{Actor: "warden", Action: "worker.restart"}, fault)
		}
	})
	return err
}

// removeKeys has the Worker's user remove the model's keys after a Cut, since root writes nothing in its
// folders. A process of its own does it, so that the next Worker never has them in memory.
func (w *Warden) removeKeys(cell cage.Cell) error {
	if !w.keysMustGo.Swap(false) {
		return nil
	}
	cell.Arguments = append(slices.Clip(cell.Arguments), "forget-keys")
	command, err := cell.Command(w.release.Shim())
	if err == nil {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err = command.Start(); err == nil {
			// What the last Worker left in its folder could make this one wait for ever.
			defer time.AfterFunc(usualTime, func() { command.Process.Kill() }).Stop()
			err = command.Wait()
		}
	}
	if err != nil {
		w.keysMustGo.Store(true)
		w.tell("The model's key could not be removed (%v), so the chat stays off. Remove all that is in %s, and revoke the key with its provider.", err, w.home.WorkerConfig())
		return fmt.Errorf("the model's key cannot be removed (%w); remove all that is in %s", err, w.home.WorkerConfig())
	}
	return nil
}

// briefWorker gives the Worker its relay token, now and whenever there is news. A request waits for
// a Worker that is down, and there is only ever one, so an old token cannot overtake a new one.
func (w *Warden) briefWorker(ctx context.Context) {
	for ctx.Err() == nil {
		var token wire.RelayToken
		if pairing := w.current.Load().state.Pairing; pairing.Exists() {
			token = wire.RelayToken{URL: relayURL(pairing.URL), Token: pairing.WorkerToken}
		}
		var again <-chan time.Time
		if _, err := wire.SetRelay.Send(ctx, w.worker, token); err != nil {
			again = time.After(time.Second)
		}
		select {
		case <-w.news:
		case <-again:
		case <-ctx.Done():
		}
	}
}
