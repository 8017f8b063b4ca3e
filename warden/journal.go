package warden

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"

	"aromba/internal/wire"
)

const maxJournalLines, maxJournalFilter = 10_000, 500

// record journals an action with its outcome, and tells the owner if it was denied. A reason that the
// line has already stands for an error whose own words must not be journaled.
func (w *Warden) record(line wire.JournalLine, outcome error) error {
	line.Result = cmp.Or(line.Result, "ok")
	if failure := wire.AsError(outcome); failure != nil {
		line.Result, line.Reason = string(failure.Kind), cmp.Or(line.Reason, failure.Message)
	}
	if line.Result == string(wire.Refused) || line.Result == string(wire.Denied) {
		line.Routine = false
	}
	for _, field := range []*string{&line.Actor, &line.Action, &line.Subject, &line.Reason} {
		*field, _ = w.current.Load().redactor.String(*field)
	}
	if errors.Is(outcome, wire.Denied) {
		what := "a request from " + line.Who()
		if line.Action == string(wire.ProposeCommand) && line.Subject != "" {
			what = fmt.Sprintf("%.100q, which %s asked for", line.Subject, line.Who())
		}
		w.tell("Denied %s: %.400s", what, strings.Join(strings.Fields(line.Reason), " "))
	}
	err := w.journal.Add(line)
	if err != nil {
		log.Printf("the journal cannot be written: %v", err)
	}
	return err
}

// recordOwn is record for what the Warden does unasked.
func (w *Warden) recordOwn(action, subject string, outcome error) error {
	return w.record(wire.JournalLine{Actor: "warden", Action: action, Subject: subject}, outcome)
}

// announce journals what is about to happen. If it cannot, that must not happen.
func (c *call) announce(line wire.JournalLine) error {
	c.announced = true
	if err := c.record(line, nil); err != nil {
		return fmt.Errorf("the journal cannot be written (%w), so nothing is done; free some space on its disk", err)
	}
	return nil
}

// announceStep is announce for one step of what the caller asked for.
func (c *call) announceStep(action, subject string) error {
	return c.announce(wire.JournalLine{Actor: c.line.Actor, Action: action, Subject: subject})
}

// addLine takes only a tool's name and outcome, so that the Worker cannot pass its line off as
// the Warden's, or put a question or an answer into it.
func (c *call) addLine(ask wire.WorkerLine) (none wire.None, err error) {
	if len(ask.Tool) > 64 || ask.Redactions < 0 || ask.Failure != "" && !slices.Contains(wire.ErrorKinds, ask.Failure) {
		return none, wire.Errorf(wire.Invalid, "a line from the Worker holds a tool's name, a kind of error and a count")
	}
	c.line.Action, c.line.Subject = "tool", ask.Tool
	c.line.Result, c.line.Redactions, c.line.Routine = string(ask.Failure), ask.Redactions, ask.Routine
	return none, nil
}

func (c *call) addRootsLine(ask wire.RootsLine) (none wire.None, err error) {
	c.line = rootsLine(ask)
	return none, nil
}

func rootsLine(told wire.RootsLine) wire.JournalLine {
	line := wire.JournalLine{Actor: root.String(), Action: told.Action, Subject: told.Subject, Result: "ok"}
	if told.Fault != "" {
		line.Result, line.Reason = string(wire.Failed), told.Fault
	}
	return line
}

func (c *call) journalLines(ask wire.Last) ([]wire.JournalLine, error) {
	if ask.Lines < 1 || ask.Lines > maxJournalLines {
		return nil, wire.Errorf(wire.Limit, "ask for 1 to %d lines; older ones are in %s", maxJournalLines, c.home.Journal())
	}
	if ask.All {
		return c.journal.Last(ask.Lines)
	}
	return c.journal.Notable(c.ctx, ask.Lines)
}

func (c *call) browseJournal(ask wire.JournalWish) (wire.JournalPage, error) {
	if len(ask.Actor)+len(ask.Action)+len(ask.Words) > maxJournalFilter {
		return wire.JournalPage{}, wire.Errorf(wire.Limit, "a search is at most %d bytes; shorten it", maxJournalFilter)
	}
	return c.journal.Browse(c.ctx, ask, func(text string) string {
		text, _ = c.redactor.String(text)
		return text
	})
}

func (c *call) verify(wire.None) (wire.JournalVerdict, error) { return c.journal.Verify() }
