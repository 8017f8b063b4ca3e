package warden

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/disk"
	"aromba/warden/state"
	"aromba/warden/undo"
)

// expireRuns frees the saved files of old runs, now and each hour. In prod mode it asks instead.
func (w *Warden) expireRuns(ctx context.Context) {
	defer w.runs.SaveUptime()
	for goOn := true; goOn; goOn = sleep(ctx, time.Hour) {
		w.runs.SaveUptime()
		for _, run := range w.runs.Runs() {
			if w.runs.Spent(run) {
				w.expire(ctx, run)
			}
		}
		w.ownCall(ctx).offerToFree()
	}
}

func (w *Warden) expire(ctx context.Context, run undo.Run) {
	done, err := w.turns.Take(ctx, run.Touches, func() {})
	if err != nil {
		return
	}
	defer done()
	line := wire.JournalLine{Actor: "warden", Action: "undo.free", Subject: fmt.Sprintf("run %d: %s", run.Number, run.Chore)}
	// Prod mode may have come on during the wait.
	if w.runs.Spent(run) && w.record(line, nil) == nil {
		if err := w.runs.Free(run); err != nil {
			w.record(line, err)
		}
	}
}

// overdueRuns returns those that only prod mode keeps.
func (w *Warden) overdueRuns() []undo.Run {
	return slices.DeleteFunc(w.runs.Runs(), func(run undo.Run) bool { return !w.runs.Overdue(run) || w.runs.Spent(run) })
}

func heldBy(runs []undo.Run) (bytes int64) {
	for _, run := range runs {
		bytes += run.Held
	}
	return bytes
}

// offerToFree asks about all overdue runs at once: weekly, or daily where their disk is crowded.
func (c *call) offerToFree() {
	runs, pause := c.overdueRuns(), undo.Kept
	if slices.ContainsFunc(runs, func(run undo.Run) bool { return run.Held > 0 && disk.Fullest(run.Touches) > crowded }) {
		pause = 24 * time.Hour
	}
	if len(runs) == 0 || time.Since(c.state.Prod.Offered).Abs() < pause ||
		c.commit("undo.offer", wire.Count(len(runs), "run"), func(s *state.State) { s.Prod.Offered = time.Now() }) != nil {
		return
	}
	var items []string
	for _, run := range runs {
		items = append(items, fmt.Sprintf("run %d, %s: %.60q", run.Number, chore.Size(run.Held), run.Chore))
	}
	var text chore.Text
	text.Say("Free %s that has been held for Undo for over %d days?", chore.Size(heldBy(runs)), undo.KeptDays)
	text.List("In prod mode it is kept until you say so:", items)
	text.Say("Those runs can then never be undone. /undo and a run's number offers either, at any time.")
	guarded := slices.ContainsFunc(runs, func(run undo.Run) bool { return c.freeingNeedsPIN(run.Rebuilds) })
	c.post(c.ask("free old runs", text.String(), choice{Label: "Free it", NeedsPIN: guarded, Act: func(c *call) (wire.Card, error) {
		var freed []undo.Run
		for _, run := range runs {
			if _, err := c.freeChoice(run).Act(c); err == nil {
				freed = append(freed, run)
			} else if !errors.Is(err, wire.Missing) { // which was undone or freed meanwhile
				return wire.Card{}, err
			}
		}
		return notice("Freed %s.", chore.Size(heldBy(freed))), nil
	}}))
}
