// Package worker is the part of Aromba that talks: to the owner, to the model, and to skills.
//
// All that is untrusted passes through here, so it holds no power. Whatever it learns of the
// machine, and every connection that it makes, it must ask the Warden for.
package worker

import (
	"context"
	"net"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/worker/abilities"
	"aromba/worker/assistant"
	"aromba/worker/calendar"
	"aromba/worker/chat"
	"aromba/worker/fates"
	"aromba/worker/gate"
	"aromba/worker/model"
	"aromba/worker/scheduler"
	"aromba/worker/store"
	"aromba/worker/toolbox"
	"aromba/worker/voice"
)

type worker struct {
	life    context.Context
	warden  *wire.Client
	store   *store.Store
	secrets *secrets
	clock   *clock

	toolbox      *toolbox.Toolbox
	watchers     *scheduler.Scheduler
	notes        *abilities.Notes
	calendar     *calendar.Calendar
	assistant    *assistant.Assistant
	conversation *chat.Conversation
	ear          *voice.Ear
	products     *products

	joined joined
	fates  fates.Desk
}

// Run answers the user whose uid is root's, on listener, until ctx ends. It calls ready first,
// with a probe that returns unless the Worker is hung.
func Run(ctx context.Context, home layout.Home, listener *net.UnixListener, root int, ready func(probe func())) (err error) {
	warden := wire.NewClient(home.WardenForWorker())
	w := &worker{life: ctx, warden: warden, clock: &clock{warden: warden}}
	if w.secrets, err = loadSecrets(home); err != nil {
		return err
	}
	if w.store, err = store.Open(home.WorkerDatabase()); err != nil {
		return err
	}
	defer w.store.Close()
	if w.toolbox, err = toolbox.Open(ctx, home, warden, w.store, w.secrets, w.clock.now); err != nil {
		return err
	}
	defer w.toolbox.Close()
	if w.watchers, err = scheduler.Open(ctx, w.toolbox, w.store, w.clock.now); err != nil {
		return err
	}
	if err := w.openConversation(home); err != nil {
		return err
	}
	defer w.assistant.Close()
	w.products = w.openProducts()
	defer w.products.Close()

	go w.toolbox.Tend(ctx)
	go w.join()
	go w.watchers.Run()
	go w.calendar.Run(ctx)
	requests := w.requests()
	// The end does not wait for callers, since one may be waiting for the compiler, which cannot be stopped.
	go wire.Door{Listener: listener, UID: root, Serve: func(conn wire.Conn) { w.serve(ctx, conn, requests) }}.Open(ctx)
	ready(func() {
		w.secrets.Redactor()
		w.store.Probe()
	})
	<-ctx.Done()
	return nil
}

// openConversation joins the parts that answer the owner.
func (w *worker) openConversation(home layout.Home) (err error) {
	dial := gate.ToListedHosts(w.warden)
	if w.notes, err = abilities.OpenNotes(w.life, w.store, w.secrets.Redactor); err != nil {
		return err
	}
	w.calendar, err = calendar.Open(w.life, calendar.Parts{
		Store: w.store, File: home.CalendarsFile(), Hide: w.secrets.hideAddresses, Redactor: w.secrets.Redactor,
		Dial: dial, Skills: w.toolbox.Skills, Halted: w.toolbox.Halted, Announce: w.watchers.Desk.Announce, Now: w.clock.now,
	})
	if err != nil {
		return err
	}
	w.assistant = assistant.New(assistant.Parts{
		Client: model.NewClient(dial), Models: w.secrets.models, Warden: w.warden,
		Toolbox: w.toolbox, Store: w.store, Redactor: w.secrets.Redactor, Now: w.clock.now,
	})
	w.assistant.Hooks = w.calendar.Join(w.life, abilities.Hooks(w.life, w.warden, w.notes, dial))
	w.conversation = &chat.Conversation{
		Warden: w.warden, Toolbox: w.toolbox, Assistant: w.assistant, Watchers: w.watchers,
		Notes: w.notes, Calendar: w.calendar, Now: w.clock.now, Models: w.secrets.models,
	}
	w.ear = &voice.Ear{Warden: w.warden, Skills: w.toolbox.Skills}
	return nil
}
