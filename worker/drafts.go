package worker

import (
	"sync"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
)

const (
	// An answer that comes sooner than this has no draft, and a slower one has one this often.
	terminalPace = 50 * time.Millisecond
	chatPace     = 700 * time.Millisecond
	// perByte spaces the drafts of a long answer out, since each costs as much as it is long.
	perByte = 2 * time.Microsecond
)

// A draft is how an answer stands. A piece of it costs the same however long that is, since it is
// only redacted and shown now and then.
type draft struct {
	pace     time.Duration
	redactor func() *redact.Redactor
	show     func(wire.Event)

	// showing keeps what is shown in order, and ahead of the answer.
	showing sync.Mutex
	shown   wire.Event

	mutex  sync.Mutex
	latest wire.Event
	due    *time.Timer
	ended  bool
}

func (d *draft) stream(soFar string) {
	d.change(func() {
		if soFar != "" {
			d.latest = wire.Event{Text: soFar}
		}
	})
}

// work is called between the model's messages, so what it said before its tools is whole.
func (d *draft) work(what string) { d.change(func() { d.latest.Working = what }) }

func (d *draft) change(edit func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	edit()
	if d.due == nil && !d.ended {
		d.due = time.AfterFunc(d.pace+perByte*time.Duration(len(d.latest.Text)), d.publish)
	}
}

func (d *draft) publish() {
	d.showing.Lock()
	defer d.showing.Unlock()
	d.mutex.Lock()
	event, ended := d.latest, d.ended
	d.due = nil
	if event.Working != "" {
		d.latest.Text = ""
	}
	d.mutex.Unlock()
	if redactor := d.redactor(); event.Working == "" {
		event.Text = redactor.Unfinished(event.Text)
	} else {
		event.Text, _ = redactor.String(event.Text)
		event.Working, _ = redactor.String(event.Working)
	}
	if !ended && event != d.shown && event != (wire.Event{}) {
		d.shown = event
		d.show(event)
	}
}

// end returns once nothing more will be shown.
func (d *draft) end() {
	d.showing.Lock()
	defer d.showing.Unlock()
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.ended = true
	if d.due != nil {
		d.due.Stop()
	}
}
