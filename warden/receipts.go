package warden

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"aromba/internal/wire"
	"aromba/warden/approval"
	"aromba/warden/receipt"
	"aromba/warden/state"
)

// receiptTime is how long the morning's may take, most of it waiting for the Worker.
const receiptTime = time.Minute

// A receipt is known by where it ends, so that the chat changes one that is sent again in place.
func receiptID(end state.Mark) string { return fmt.Sprint("receipt-", end.Line) }

// writeReceipt sums up all since the last one that reached the owner.
func (c *call) writeReceipt(ctx context.Context) state.Receipt {
	told, written := c.state.Receipts.Told, state.Receipt{End: state.Mark{Line: c.journal.End(), Time: time.Now().UTC()}}
	if told.Line > written.End.Line { // the journal was removed, and began again
		told.Line = 0
	}
	facts := receipt.Facts{Now: c.now(), Since: cmp.Or(told.Time, c.since), Step: c.state.Ladder.Step, Rehearsed: map[string]state.Rehearsal{},
		Journal: c.journal.After(ctx, told.Line, written.End.Line, receipt.Actions...),
		CanUndo: func(number int) bool {
			run, kept := c.runs.Run(number)
			return kept && !run.Undone && !c.runs.Spent(run)
		}}
	for name, saved := range c.state.Chores {
		if saved.Rehearsed.Digest == "" {
			continue
		}
		if job, standing, err := c.job(name, nil); err == nil && standing.On && standing.Rehearsed.Digest == job.Digest(job.Values) {
			facts.Rehearsed[name] = standing.Rehearsed
		}
	}
	// A Worker that hangs must leave time for the journal.
	deadline, _ := ctx.Deadline()
	asking, stop := context.WithTimeout(ctx, time.Until(deadline)/2)
	defer stop()
	if digest, err := wire.Digest.Send(asking, c.worker, wire.Since{Time: facts.Since}); err == nil {
		facts.Digest = &digest
	}
	written.Text, written.Shows = receipt.Write(facts)
	written.Text, _ = c.redactor.String(written.Text)
	return written
}

func (c *call) receiptSoFar(wire.None) (wire.Step, error) {
	return c.present(notice("%s", c.writeReceipt(c.ctx).Text), nil)
}

// keepReceipts is a look at the clock. A receipt is saved before it is sent, so none is made twice.
func (c *call) keepReceipts() error {
	before := c.state.Receipts
	day, due := receipt.Due(before, c.now())
	if day == before.Day {
		return nil
	} else if !due {
		return c.commit("receipt.begin", day, func(s *state.State) {
			s.Receipts.Day, s.Receipts.Told.Time = day, cmp.Or(s.Receipts.Told.Time, c.since.UTC())
		})
	}
	ctx, stop := context.WithTimeout(c.life, receiptTime)
	defer stop()
	written := c.writeReceipt(ctx)
	if c.life.Err() != nil {
		return nil
	}
	_, noSystem := c.grantOf("system")
	_, offset := time.Now().Zone()
	setup := receipt.Setup{System: noSystem == nil, Model: c.hosts[wire.ForModel].Address != "", UTC: offset == 0}
	if tip, words := receipt.Tip(c.state, setup); tip != "" {
		written.Tip, written.Text = tip, written.Text+"\n\n"+words
	}
	if err := c.commit("receipt.write", day, func(s *state.State) { s.Receipts.Day, s.Receipts.Waiting = day, written }); err != nil {
		return err
	}
	// Yesterday's loses its button quietly, or the relay would send a message when that expires.
	if c.state.Pairing.Exists() {
		c.chat.Load().Close(receiptID(cmp.Or(before.Waiting.End, before.Told)), "")
	}
	c.postReceipt()
	// The day's agenda follows as the Worker's own message, since no title may pass here.
	wire.Morning.Send(ctx, c.worker, wire.None{})
	return nil
}

// postReceipt offers the waiting receipt to the next terminal in place of any other and, on its own
// day, to the chat.
func (w *Warden) postReceipt() {
	now := w.current.Load()
	waiting := now.state.Receipts.Waiting
	if waiting.Text == "" {
		return
	}
	shown := wire.Card{ID: receiptID(waiting.End), Time: waiting.End.Time, Text: waiting.Text, Confirm: true}
	latest := &letter{Card: shown}
	w.outbox.replaceReceipt(latest)
	w.outbox.add(latest)
	if !now.state.Pairing.Exists() || now.state.Receipts.Day != now.now().Format(time.DateOnly) {
		return
	}
	if waiting.Tip == receipt.CodeTip {
		shown = w.desk.Add(&card{ID: shown.ID, About: aboutSecurity, Text: shown.Text, Choices: []choice{setUpCode(now.state.Guard)}, Unlisted: true})
		shown.Confirm, shown.Until = true, time.Now().Add(2*approval.CardLife)
	}
	w.chat.Load().Show(shown, nil)
}

// confirmCard hears that a receipt has reached the owner, who has then seen the rehearsals in it.
func (c *call) confirmCard(pick wire.Pick) (none wire.None, err error) {
	waiting := c.state.Receipts.Waiting
	c.line.Subject = fmt.Sprintf("%.40s", pick.Card)
	if waiting.Text == "" || pick.Card != receiptID(waiting.End) {
		return none, nil
	}
	c.outbox.replaceReceipt(nil)
	c.edit(func(s *state.State) {
		for name, digest := range waiting.Shows {
			if standing := s.Chores[name]; standing.Rehearsed.Digest == digest {
				standing.Seen, standing.RaisedCap, standing.Rehearsed = digest, false, state.Rehearsal{}
				s.Chores[name] = standing
			}
		}
		s.Receipts = receipt.Delivered(s.Receipts)
	})
	return none, nil
}

func (c *call) setReceipt(ask wire.ReceiptTime) (_ wire.ReceiptTime, err error) {
	c.line.Subject = "off"
	if !ask.Off {
		if ask.At, err = receipt.ParseTime(ask.At); err != nil {
			return ask, wire.Errorf(wire.Invalid, "%v", err)
		}
		c.line.Subject = ask.At
	}
	c.edit(func(s *state.State) {
		s.Receipts.Off = ask.Off
		if !ask.Off {
			s.Receipts.At = ask.At
		}
	})
	return ask, nil
}

func (c *call) promptPIN(pick wire.Pick) (none wire.None, err error) {
	card, err := c.find(pick)
	if err == nil {
		c.line.Subject = card.About
	}
	return none, err
}
