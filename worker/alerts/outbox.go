package alerts

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"aromba/internal/link"
	"aromba/internal/wire"
)

const (
	// maxOutbox bounds what waits for a link that is down. Past it the oldest is dropped.
	maxOutbox  = 200
	maxNotices = 50
)

// A Message waits for the relay. Its ID lets the relay know it again, after a lost link or a restart.
type Message struct {
	ID, Text string
	Key      string      `json:",omitempty"`
	Final    bool        `json:",omitempty"`
	Alert    *link.Alert `json:",omitempty"`
	Chart    *Chart      `json:",omitempty"`
}

// A Chart names the history that goes with an alert.
type Chart struct{ Metric, Subject string }

func (m Message) forTerminal() string {
	if m.Alert == nil {
		return m.Text
	}
	return m.Text + "\n" + typed(m.Alert.Number, m.Alert.Commands)
}

// typed is an alert's buttons as commands.
func typed(number int64, commands []string) string {
	var words []string
	for _, command := range commands {
		words = append(words, fmt.Sprintf("/%s %d", command, number))
	}
	return strings.Join(words, "  ")
}

func (d *Desk) post(message Message) {
	if d.Chat == "" {
		return
	}
	message.ID = rand.Text()
	// The first may be on its way. Any other that still waits can take the new words.
	at := slices.IndexFunc(d.Outbox[min(1, len(d.Outbox)):], func(waiting Message) bool { return waiting.Key == message.Key })
	if at >= 0 && message.Alert != nil {
		d.Outbox[1+at].Text, d.Outbox[1+at].Alert = message.Text, message.Alert
		return
	}
	if len(d.Outbox) >= maxOutbox {
		d.Outbox = slices.Delete(d.Outbox, 1, 2)
	}
	d.Outbox = append(d.Outbox, message)
	d.wakeWaiters()
}

func (d *Desk) notice(text string) {
	d.notices = append(d.notices[max(0, len(d.notices)+1-maxNotices):], text)
	d.noticed++
	d.wakeWaiters()
}

func (d *Desk) wakeWaiters() {
	close(d.news)
	d.news = make(chan struct{})
}

// await returns once ready, which runs under the lock, is true.
func (d *Desk) await(ctx context.Context, ready func() bool) error {
	for ctx.Err() == nil {
		d.mutex.Lock()
		isReady, news := ready(), d.news
		d.mutex.Unlock()
		if isReady {
			return nil
		}
		select {
		case <-news:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Pair names the chat that messages are for, or none. A new one has heard nothing yet, so it is told what is open.
func (d *Desk) Pair(chat string) {
	defer d.hold()()
	if chat == d.Chat {
		return
	}
	d.Chat, d.Outbox = chat, nil
	for _, i := range d.Incidents {
		i.Key = ""
		if chat != "" && i.isOpen() && !d.isSnoozed(i) {
			i.Rung = unrung
		}
	}
}

// Next waits for a message for the chat, and returns the same one until it has been Posted.
func (d *Desk) Next(ctx context.Context) (first Message, err error) {
	err = d.await(ctx, func() bool {
		if len(d.Outbox) > 0 {
			first = d.Outbox[0]
		}
		return len(d.Outbox) > 0
	})
	// What has left must be on record, or a crash would have it told again.
	d.store.Save()
	return first, err
}

// Posted takes the relay's word that it has a message.
func (d *Desk) Posted(id string) {
	defer d.holdAndSave()()
	if len(d.Outbox) > 0 && d.Outbox[0].ID == id {
		d.Outbox = d.Outbox[1:]
	}
}

// Notices answers [wire.NextAlerts].
func (d *Desk) Notices(ctx context.Context, after int64) (notices wire.Notices, err error) {
	err = d.await(ctx, func() bool {
		notices.Number = d.noticed
		if after > d.noticed {
			after = 0 // the number is an earlier Worker's
		}
		if after >= 0 {
			notices.Texts = slices.Clone(d.notices[max(0, len(d.notices)-int(d.noticed-after)):])
		}
		return after != d.noticed || len(d.Unheard) > 0
	})
	if err == nil {
		notices.Texts = append(notices.Texts, d.takeUnheard()...)
	}
	return notices, err
}
