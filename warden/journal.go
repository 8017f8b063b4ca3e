package warden

import (
	"slices"

	"aromba/internal/wire"
)

const maxJournalLines = 10_000

// addLine takes only a tool's name and outcome, so that the Worker cannot pass its line off as
// the Warden's, or put a question or an answer into it.
func (c *call) addLine(ask wire.WorkerLine) (none wire.None, err error) {
	if len(ask.Tool) > 64 || ask.Redactions < 0 || ask.Failure != "" && !slices.Contains(wire.ErrorKinds, ask.Failure) {
		return none, wire.Errorf(wire.Invalid, "a line from the Worker holds a tool's name, a kind of error and a count")
	}
	c.line.Action, c.line.Subject = "tool", ask.Tool
	c.line.Result, c.line.Redactions = string(ask.Failure), ask.Redactions
	return none, nil
}

func (c *call) journalLines(ask wire.Last) ([]wire.JournalLine, error) {
	if ask.Lines < 1 || ask.Lines > maxJournalLines {
		return nil, wire.Errorf(wire.Limit, "ask for 1 to %d lines; older ones are in %s", maxJournalLines, c.home.Journal())
	}
	return c.journal.Last(ask.Lines)
}

func (c *call) verify(wire.None) (wire.JournalVerdict, error) { return c.journal.Verify() }
