package relay

import (
	"errors"
	"time"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
)

const (
	// Calls that a stall holds up arrive together, and must not then pass Telegram's rate.
	maxSending = 24
	maxAsides  = 256
)

// A call is a row made ready for Telegram. It runs outside the loop, so it holds only copies.
type call struct {
	run func(*telegram.Client) (message int, err error)
	// done, if set, runs in the loop after it.
	done func(message int)
	// again keeps the row in line, as it may have more to do.
	again bool
}

func (r *Relay) start(c *chat, w *row) {
	made := r.prepare(c, w)
	if made.run == nil {
		r.dropRows(c, func(other *row) bool { return other == w })
		return
	}
	r.overall.Allow()
	r.sending++
	c.sending = w
	client, era := r.bot.client, c.era
	r.later(func() {
		r.running.Go(func() {
			message, err := made.run(client)
			r.do(func() { r.finish(c, w, made, era == c.era, message, err) })
		})
	})
}

// prepare returns no call for a row that turns out to have nothing to do.
func (r *Relay) prepare(c *chat, w *row) call {
	id, b, message := c.ID, w.board, w.Message
	remove := func(client *telegram.Client) (int, error) { return 0, client.DeleteMessage(r.life, id, message) }
	switch w.Act {
	case write, remark:
		return r.prepareWrite(c, w)
	case setMenu:
		return r.prepareMenu(c)
	case erase:
		if message != 0 {
			return call{run: remove}
		}
	case unbutton:
		if b != nil {
			message = b.lastPart()
		}
		if message != 0 {
			return call{run: func(client *telegram.Client) (int, error) {
				return 0, client.EditMessageReplyMarkup(r.life, id, message, nil)
			}}
		}
	case detach, trim:
		messages := &b.Parts
		if w.Act == detach {
			messages = &b.Files
		}
		for last := len(*messages) - 1; last >= w.Index; last-- {
			if message = (*messages)[last]; message != 0 {
				return call{run: remove, again: true, done: func(int) { *messages = (*messages)[:last] }}
			}
		}
	}
	return call{}
}

func (r *Relay) prepareWrite(c *chat, w *row) call {
	b, place := w.board, telegram.Place{Chat: c.ID, Topic: w.Topic}
	message := telegram.Message{Formatted: headed(w, r.servers[w.Server]), ReplyTo: w.ReplyTo, Silent: w.Act == remark}
	// Protected text cannot be copied, and a phone cannot scan its own screen.
	message.Protected = w.secret && w.File != nil
	if w.plain {
		message.Entities = nil
	}
	if b != nil && b.Live {
		message.Buttons = w.Buttons
	}
	made := call{run: func(client *telegram.Client) (int, error) { return client.SendMessage(r.life, place, message) }}
	switch {
	case w.File != nil:
		// An alert's words follow, and ring.
		message.Silent = b != nil && b.Alert != 0
		send, file := (*telegram.Client).SendDocument, *w.File
		if w.IsPicture && !w.plain {
			send = (*telegram.Client).SendPhoto
		}
		made.run = func(client *telegram.Client) (int, error) { return send(client, r.life, place, file, message) }
		if b != nil {
			made.done = func(sent int) { b.Files = append(b.Files, sent) }
		}
	case b == nil:
	case w.Act == remark:
		message.ReplyTo = b.lastPart()
	case w.Index < len(b.Parts) && b.Parts[w.Index] != 0:
		edited := b.Parts[w.Index]
		made.run = func(client *telegram.Client) (int, error) {
			return edited, client.EditMessageText(r.life, place.Chat, edited, message.Formatted, message.Buttons)
		}
	default:
		made.done = func(sent int) {
			b.Parts = append(b.Parts, make([]int, max(0, w.Index+1-len(b.Parts)))...)
			b.Parts[w.Index] = sent
		}
	}
	return made
}

func (r *Relay) finish(c *chat, w *row, made call, sameEra bool, message int, err error) {
	r.sending--
	if c.sent != nil {
		close(c.sent)
	}
	c.sending, c.sent = nil, nil
	c.pace.count(c.isGroup())
	defer r.wake(c)
	if r.chats[c.ID] != c {
		return
	}
	if failed, ok := errors.AsType[*telegram.Error](err); ok && (!sameEra || r.recover(c, w, failed)) {
		return
	}
	c.failures = 0
	if err == nil && w.Act == write {
		r.setBlocked(c, false)
	}
	if err == nil && w.Confirms != "" && w.side != nil {
		r.send(w.side, link.Down{Delivered: w.Confirms})
	}
	// A message that cannot be deleted is as done with as one that was.
	if made.done != nil && sameEra && (err == nil || w.Act != write) {
		made.done(message)
		if w.board != nil && !w.board.gone {
			r.store.save(w.board)
		}
	}
	if !w.More {
		r.served++
		w.backlog.served = r.served
	}
	if !made.again {
		r.dropRows(c, func(other *row) bool { return other == w })
	}
}

// recover does what can be done about a failure, and reports whether the row is worth another try.
func (r *Relay) recover(c *chat, w *row, failed *telegram.Error) (again bool) {
	b, isWrite := w.board, w.Act == write || w.Act == remark
	switch failure := failed.Failure; {
	case failure == telegram.TooFast:
		c.failures, c.paused = 0, time.Now().Add(failed.RetryAfter)
	case failure == telegram.Migrated && failed.MigratedTo != c.ID && r.migrate(c, failed.MigratedTo):
	case failure == telegram.TopicGone && w.Topic != 0:
		w.Topic, w.ReplyTo = r.loseTopic(c, w.Topic, r.servers[w.Server]), 0
		if b != nil {
			b.Topic = w.Topic
		}
	case failure == telegram.MessageGone && w.Act == write && b != nil && w.Index < len(b.Parts) && b.Parts[w.Index] != 0:
		b.Parts[w.Index] = 0 // someone deleted it, so it is sent anew
	case failure == telegram.BadRequest && isWrite && !w.plain:
		w.plain = true
	case failure == telegram.BadRequest || failure == telegram.MessageGone || failure == telegram.ChatGone && w.Act == erase,
		// An upload that never gets through, while all else does, must not stop the chat for a day.
		failure == telegram.Unknown && w.File != nil && r.trouble == "" && c.failures >= 2*failuresBorne:
		if isWrite || w.Act == setMenu {
			r.options.Log.Print(failed)
		}
		return false
	default:
		// What may have arrived is sent again too: twice is better than never.
		isShut := failure == telegram.ChatGone || failure == telegram.TopicGone || failure == telegram.Migrated
		r.setBlocked(c, c.Blocked || isShut)
		c.failures++
		longest := 30 * time.Second
		if isShut {
			longest = 10 * time.Minute
		}
		c.paused = time.Now().Add(pause(c.failures, longest))
	}
	return true
}

// aside makes a call that is worth nothing later, so it is neither queued nor repeated.
func (r *Relay) aside(run func(*telegram.Client)) {
	if r.bot == nil || r.asides >= maxAsides {
		return
	}
	r.asides++
	client := r.bot.client
	r.later(func() {
		r.running.Go(func() {
			run(client)
			r.do(func() { r.asides-- })
		})
	})
}
