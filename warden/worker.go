package warden

import (
	"context"
	"fmt"
	"time"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/internal/tether"
	"aromba/internal/wire"
	"aromba/warden/backup"
)

// WorkerCell is all that the Worker has of the machine.
func WorkerCell(home layout.Home, release layout.Release) cage.Cell {
	inside := layout.Installed
	return cage.Cell{Program: release.Worker(), Binds: append([]cage.Bind{
		{Source: home.WorkerConfig(), Target: inside.WorkerConfig(), Writable: true},
		{Source: home.WorkerData(), Target: inside.WorkerData(), Writable: true},
		{Source: home.Journal(), Target: inside.Journal()},
		{Source: home.WardenForWorker(), Target: inside.WardenForWorker()},
	}, publicBinds(layout.PublicData...)...)}
}

// keepWorker runs the Worker until ctx ends. It fails only if the very first start does.
func (w *Warden) keepWorker(ctx context.Context, ready func()) (err error) {
	plain := w.newChild("the Worker", layout.WorkerUnit, WorkerCell(w.home, w.release), w.users.worker, w.home.WorkerForRoot())
	child := plain
	child.before, child.started = func() error { return w.removeKeys(plain) }, w.leash.hold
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
			w.countFall(fault)
			w.recordOwn("worker.restart", "", fault)
		}
	})
	return err
}

// removeKeys has the Worker's user remove the model's keys after a Cut, since root writes nothing in its
// folders. A process of its own does it, so that the next Worker never has them in memory.
func (w *Warden) removeKeys(worker child) error {
	if !w.keysMustGo.Swap(false) {
		return nil
	}
	// These come last, since they take long and only root can read them.
	defer func() {
		if err := backup.ForgetKeys(w.home); err != nil {
			w.tell("What a restore has kept may still hold the model's key (%v). Remove it, and revoke the key with its provider.", err)
		}
	}()
	// What the last Worker left in its folder could make this one wait for ever.
	ctx, stop := context.WithTimeout(context.Background(), usualTime)
	defer stop()
	gone := false
	if err := w.runChild(ctx, worker, tether.ForgetKeys, nil, func() { gone = true }); !gone {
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

// askWorker gives the Worker the usual time to answer.
func askWorker[Arguments, Data any](ctx context.Context, w *Warden, request wire.Request[Arguments, Data], arguments Arguments) (Data, error) {
	ctx, stop := context.WithTimeout(ctx, usualTime)
	defer stop()
	return request.Send(ctx, w.worker, arguments)
}

func (w *Warden) workerAnswers(ctx context.Context) bool {
	_, err := askWorker(ctx, w, wire.GetModel, wire.None{})
	return err == nil
}
