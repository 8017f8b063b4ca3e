package worker

import (
	"context"
	"errors"
	"io"
	"time"

	"aromba/internal/wire"
	"aromba/worker/gate"
)

// requests is all that the Worker can be asked. Only root may: the terminal, or the Warden.
func (w *worker) requests() []row {
	return []row{
		// The conversation.
		replies(wire.Say, call.say),
		replies(wire.GoOn, call.goOn),
		does(wire.TellFate, func(_ context.Context, fate wire.Fate) error { w.fates.Hear(fate); return nil }),
		does(wire.SetRelay, w.setRelay),
		answers(wire.Hear, w.hearNote),
		pipes(wire.Play, call.play),

		// Skills.
		replies(wire.CallTool, call.callTool),
		does(wire.Examine, w.toolbox.Examine),
		does(wire.Tidy, func(ctx context.Context, _ wire.None) error { return w.toolbox.Tidy(ctx) }),
		pipes(wire.Download, call.download),

		// The model.
		does(wire.SetModel, func(_ context.Context, change wire.ModelChange) error { return w.secrets.setModel(change) }),
		tells(wire.GetModel, func(context.Context) (wire.Model, error) { return w.secrets.asSet()[0], nil }),
		tells(wire.GetModels, func(context.Context) ([2]wire.Model, error) { return w.secrets.asSet(), nil }),
		answers(wire.TestModel, w.assistant.Test),
		answers(wire.TestSetModel, w.testSetModel),
		tells(wire.Spent, w.assistant.Spending),
		tells(wire.TurnLog, w.assistant.Log),
		answers(wire.ShowTurns, func(ctx context.Context, ask wire.Skip) (wire.TurnPage, error) {
			return w.assistant.LogPage(ctx, ask.Skip)
		}),

		// Watching.
		answers(wire.Digest, w.digest),
		answers(wire.ShowHealth, w.health),
		answers(wire.NextAlerts, func(ctx context.Context, seen wire.Notices) (wire.Notices, error) {
			return w.watchers.Desk.Notices(ctx, seen.Number)
		}),

		// Notes.
		tells(wire.Notes, func(context.Context) ([]wire.Note, error) { return w.notes.List(), nil }),
		answers(wire.KeepNote, func(_ context.Context, note wire.Note) (wire.Note, error) { return w.notes.Keep(note.Text) }),
		answers(wire.ForgetNote, func(_ context.Context, note wire.Note) (wire.Note, error) { return w.notes.Forget(note.Number) }),

		// Calendars.
		tells(wire.Calendars, func(context.Context) ([]wire.Calendar, error) { return w.calendar.List(), nil }),
		answers(wire.AddCalendar, w.calendar.Add),
		does(wire.RemoveCalendar, func(_ context.Context, one wire.CalendarName) error { return w.calendar.Remove(one.Name) }),
		answers(wire.RefreshCalendar, func(ctx context.Context, one wire.CalendarName) (wire.Calendar, error) {
			return w.calendar.Refresh(ctx, one.Name)
		}),
		answers(wire.ShowAgenda, w.calendar.Agenda),
		does(wire.Morning, func(ctx context.Context, _ wire.None) error { w.calendar.Morning(ctx); return nil }),

		// Products.
		tells(wire.Products, w.products.status),
		answers(wire.SetProduct, w.products.set),
		answers(wire.Jobs, w.products.Jobs),
		answers(wire.DecideJob, w.products.Decide),
		answers(wire.Library, w.products.Library),
		answers(wire.ForgetPage, w.products.Forget),
	}
}

// setRelay also comes with the same token, whenever the Warden has news, such as of a skill or the zone.
func (w *worker) setRelay(_ context.Context, token wire.RelayToken) error {
	w.clock.forget()
	w.watchers.Changed()
	w.calendar.Changed()
	return errors.Join(w.secrets.setRelay(token), w.join())
}

func (w *worker) hearNote(ctx context.Context, note wire.VoiceNote) (wire.Transcript, error) {
	return w.hear(ctx, func() ([]byte, error) { return note.Audio, nil })
}

func (c call) play(context.Context, wire.None) {
	c.reply(wire.None{}, nil, nil)
	c.ear.Play(c.conn)
}

func (c call) callTool(ctx context.Context, ask wire.ToolCall) {
	answer, err := c.toolbox.CallToolOrWatcher(ctx, ask)
	c.reply(answer.Called, []byte(answer.Text), err)
}

// download follows its reply with the file. One that breaks off is short, which the Warden sees.
func (c call) download(ctx context.Context, location wire.Location) {
	dial := gate.ToListedHosts(c.warden)
	if location.Release {
		dial = gate.ToReleases(c.warden)
	}
	file, err := newDownloader(dial).open(ctx, location)
	c.reply(wire.None{}, nil, err)
	if err == nil {
		defer file.Close()
		io.Copy(c.conn, file)
	}
}

func (w *worker) testSetModel(ctx context.Context, which wire.WhichModel) (wire.Trial, error) {
	if which.Second {
		return w.assistant.Test(ctx, w.secrets.models().Second)
	}
	return w.assistant.Test(ctx, w.secrets.models().First)
}

func (w *worker) digest(ctx context.Context, since wire.Since) (wire.AlertDigest, error) {
	digest, err := w.watchers.Digest(ctx, since.Time)
	if err == nil {
		digest.Cost, _ = w.assistant.CostSince(ctx, since.Time) // the alerts are worth having without it
	}
	return digest, err
}

func (w *worker) health(ctx context.Context, ask wire.RangeName) (health wire.Health, err error) {
	over, err := ask.Find()
	if err != nil {
		return health, err
	}
	var alertsError, trendsError error
	health.Alerts, alertsError = w.watchers.Digest(ctx, time.Now().Add(-24*time.Hour))
	health.Trends, trendsError = w.watchers.History.Trends(ctx, over)
	health.Spending, _ = w.assistant.Spending(ctx) // the rest is worth having without it
	return health, errors.Join(alertsError, trendsError)
}
