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
	"aromba/worker/model"
	"aromba/worker/scheduler"
	"aromba/worker/store"
	"aromba/worker/toolbox"
	"aromba/worker/voice"
)

type worker struct {
	life         context.Context
	secrets      *secrets
	toolbox      *toolbox.Toolbox
	clock        *clock
	watchers     *scheduler.Scheduler
	downloader   *downloader
	releases     *downloader
	conversation *chat.Conversation
	ear          *voice.Ear
	products     *products
	joined       joined
	fates        fates.Desk
}

// Run answers the user whose uid is root's, on listener, until ctx ends. It calls ready first,
// with a probe that returns unless the Worker is hung.
func Run(ctx context.Context, home layout.Home, listener *net.UnixListener, root int, ready func(probe func())) error {
	secrets, err := loadSecrets(home)
	if err != nil {
		return err
	}
	store, err := store.Open(home.WorkerDatabase())
	if err != nil {
		return err
	}
	defer store.Close()
	warden := wire.NewClient(home.WardenForWorker())
	clock := &clock{warden: warden}
	toolbox, err := toolbox.Open(ctx, home, warden, store, secrets, clock.now)
	if err != nil {
		return err
	}
	defer toolbox.Close()
	watchers, err := scheduler.Open(ctx, toolbox, store, clock.now)
	if err != nil {
		return err
	}
	notes, err := abilities.OpenNotes(ctx, store, secrets.Redactor)
	if err != nil {
		return err
	}
	dial := gate{warden}.dial
	calendars, err := calendar.Open(ctx, calendar.Parts{Store: store, File: home.CalendarsFile(), Hide: secrets.hideAddresses, Redactor: secrets.Redactor,
		Dial: dial, Skills: toolbox.Skills, Halted: toolbox.Halted, Announce: watchers.Desk.Announce, Now: clock.now})
	if err != nil {
		return err
	}
	w := &worker{life: ctx, secrets: secrets, toolbox: toolbox, clock: clock, watchers: watchers, downloader: newDownloader(dial), releases: newDownloader(gate{warden}.dialReleases), conversation: &chat.Conversation{
		Warden: warden, Toolbox: toolbox, Watchers: watchers, Notes: notes, Calendar: calendars, Now: clock.now,
		Assistant: assistant.New(assistant.Parts{Client: model.NewClient(dial), Models: secrets.models, Warden: warden,
			Toolbox: toolbox, Store: store, Redactor: secrets.Redactor, Now: clock.now}), Model: secrets.models}}
	w.conversation.Assistant.Hooks = calendars.Join(ctx, abilities.Hooks(ctx, warden, notes, dial))
	w.ear = &voice.Ear{Warden: warden, Skills: toolbox.Skills}
	defer w.conversation.Assistant.Close()
	w.products = openProducts(ctx, secrets, w.conversation.Assistant, watchers.Desk.Announce)
	defer w.products.Close()

	go toolbox.Tend(ctx)
	go w.join()
	go watchers.Run()
	go calendars.Run(ctx)
	requests := w.requests()
	// The end does not wait for callers, since one may be waiting for the compiler, which cannot be stopped.
	go wire.Door{Listener: listener, UID: root, Serve: func(conn wire.Conn) { w.serve(ctx, conn, requests) }}.Open(ctx)
	ready(func() {
		secrets.Redactor()
		store.Probe()
	})
	<-ctx.Done()
	return nil
}
