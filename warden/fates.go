package warden

import (
	"context"

	"aromba/internal/wire"
)

// concludeMarked presents the result of a card that the Worker has marked, along with its fate.
// The phone tells that only once the relay has the result, so that no answer to it can come first.
func (c *call) concludeMarked(mark string, chosen choice) (wire.Step, error) {
	result, err := chosen.Act(c)
	if err != nil {
		c.record(c.line, err)
		result = refusal("%s", wire.Sentence(err.Error()))
	}
	result.Fate = &wire.Fate{Mark: mark, Declined: chosen.Declines, Failed: result.Failed, AtTerminal: c.from == root}
	if result.Report != nil {
		result.Fate.Run = result.Report.Run
	}
	if c.from == root {
		c.tellFate(*result.Fate)
	}
	return c.present(result, nil)
}

// tellFate does not wait, so the Worker can hold nothing up. One that has restarted knows no mark, so it is not repeated.
func (w *Warden) tellFate(fate wire.Fate) {
	go func() {
		ctx, stop := context.WithTimeout(w.life, usualTime)
		defer stop()
		wire.TellFate.Send(ctx, w.worker, fate)
	}()
}
