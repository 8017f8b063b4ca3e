package relay

import (
	"context"
	"errors"
	"slices"
	"time"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
)

const (
	// A chat gets one draft in this time. In a group they are edits, which count as messages.
	draftEvery, editEvery = time.Second, 3 * time.Second
	// Telegram forgets a draft after 30 seconds.
	draftLasts = 20 * time.Second
	maxWorking = 100
)

// A draft shows how the answer to a letter stands. It is never stored or queued, and takes only
// what the chat's messages leave over.
type draft struct {
	text  telegram.Formatted
	heard time.Time
	// unshown is set while Telegram has not been sent this text.
	unshown bool
	due     alarm
	// withdraw is set while a call that leaves no message behind is under way.
	withdraw context.CancelFunc
}

// drafting is a chat's part in its drafts.
type drafting struct {
	isDrafting bool
	nextDraft  time.Time
	// lacksDrafts is set once the Bot API has refused one of its own kind, which a group never has.
	lacksDrafts bool
}

// composeDraft keeps as much as one message shows, without the mark.
func composeDraft(given link.Draft) (text telegram.Formatted) {
	const gap = "\n\n"
	const room = headingRoom + len(gap) + 2*maxWorking + 1 // in UTF-16 units, with the ellipsis
	soFar := telegram.Markdown(given.Text[:min(len(given.Text), link.MaxDraft)])
	if parts := telegram.Split(soFar, room); len(parts) > 0 {
		text = parts[0]
	}
	if working := oneLine(given.Working, maxWorking); working != "" {
		if text.Text != "" {
			text.Text += gap
		}
		text = telegram.Join(text, telegram.Plain(working+"…").Italic())
	}
	return text
}

func (r *Relay) takeDraft(d *side, number int64, text telegram.Formatted) {
	l := d.delivered(number)
	if l == nil || text.Text == "" || text.Text == l.draft.text.Text {
		return
	}
	l.draft.text, l.draft.heard, l.draft.unshown = text, time.Now(), true
	r.showDraft(d.server, l)
}

// hasSpare reports whether a call can be made now, and still leave the next message no wait.
func (r *Relay) hasSpare(c *chat) bool {
	isIdle := r.bot != nil && r.asides < maxAsides && len(c.rows) == 0 && !c.isDrafting && !c.Blocked
	return isIdle && time.Now().After(c.paused) && !time.Now().Before(c.nextDraft) &&
		(!r.isPaced() || c.pace.hasSpare() && waitFor(r.overall, overallBurst) == 0)
}

func (r *Relay) showDraft(s *server, l *letter) {
	c, d := s.chat, &l.draft
	again := func(after time.Duration) { r.set(&d.due, after, func() { r.showDraft(s, l) }) }
	isEdited := c.isGroup() || c.lacksDrafts
	switch {
	case time.Since(d.heard) > typingMost || isEdited && !d.unshown:
		return
	case !r.hasSpare(c):
		again(max(time.Until(c.nextDraft), draftEvery/4))
		return
	}
	r.overall.Allow()
	c.pace.count(c.isGroup())
	c.isDrafting, d.unshown = true, false
	again(draftLasts)

	place, era, edited := telegram.Place{Chat: c.ID, Topic: l.Topic}, c.era, l.DraftMessage
	message := telegram.Message{Formatted: headed(&row{part: part{Text: d.text}}, s), Silent: true}
	if c.isGroup() {
		message.ReplyTo = l.Message
	}
	ctx, withdraw := context.WithCancel(r.life)
	if !isEdited {
		d.withdraw = withdraw
	}
	r.aside(func(client *telegram.Client) {
		defer withdraw()
		var sent int
		var err error
		switch {
		case !isEdited:
			err = client.SendMessageDraft(ctx, place, l.Number, message.Text)
		case edited == 0:
			sent, err = client.SendMessage(ctx, place, message)
		default:
			err = client.EditMessageText(ctx, place.Chat, edited, message.Formatted, nil)
		}
		r.do(func() {
			r.finishDraft(c, l, isEdited, err)
			if sent != 0 && era == c.era {
				r.keepDraft(s, l, sent)
			}
		})
	})
}

func (r *Relay) finishDraft(c *chat, l *letter, wasEdited bool, err error) {
	wait := draftEvery
	if wasEdited {
		wait = editEvery
	}
	switch failed, _ := errors.AsType[*telegram.Error](err); {
	case failed == nil:
	case failed.Failure == telegram.BadRequest && !wasEdited:
		c.lacksDrafts, l.draft.unshown = true, true
	case failed.Failure == telegram.Unknown && wasEdited && l.DraftMessage == 0:
		wait = typingMost // it may have left a message that cannot be taken back, and one is enough
	default:
		wait = max(wait, failed.RetryAfter)
	}
	c.isDrafting, c.nextDraft = false, time.Now().Add(wait)
	l.draft.withdraw = nil
}

// keepDraft saves the id of a draft's message, so that it is deleted even after a crash.
func (r *Relay) keepDraft(s *server, l *letter, message int) {
	l.DraftMessage = message
	if slices.Contains(s.worker.inbox, l) {
		r.store.save(l)
	} else if r.chats[s.chat.ID] == s.chat {
		r.endDraft(s.chat, l)
	}
}

// endDraft deletes a draft's message after the answer. That comes as a new one, so that it rings,
// stands below the turn's cards, and waits for no edit.
func (r *Relay) endDraft(c *chat, l *letter) {
	l.draft.due.stop()
	if l.draft.withdraw != nil {
		l.draft.withdraw()
	}
	if l.DraftMessage != 0 {
		r.enqueue(c, row{Act: erase, Message: l.DraftMessage, Rank: leisure})
	}
	l.draft, l.DraftMessage = draft{}, 0
}
