package warden

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/undo"
)

// A result's buttons must work for seven days and across restarts, so its card is not kept but
// made again from the run's number.
const resultPrefix = "run-"

func resultID(run undo.Run) string { return resultPrefix + strconv.Itoa(run.Number) }

func (c *call) resultCard(run undo.Run) *card {
	var text chore.Text
	text.Quote(fmt.Sprintf("Run %d, of %s, can be undone:", run.Number, run.Started.In(c.zone).Format("2 Jan 15:04")), run.Chore)
	result := &card{ID: resultID(run), About: fmt.Sprint("run ", run.Number), Text: text.String(), Until: run.Started.Add(undo.Kept),
		Unlisted: true, Harmless: true, Choices: []choice{undoChoice(run)}}
	if run.Held > 0 {
		result.Choices = append(result.Choices, c.freeChoice(run))
	}
	return result
}

// resultOf returns the run that a card is the result of, while it can be undone.
func (c *call) resultOf(id string) (run undo.Run, ok bool) {
	if digits, isResult := strings.CutPrefix(id, resultPrefix); isResult {
		number, _ := strconv.Atoi(digits)
		run, ok = c.runs.Run(number)
	}
	return run, ok && !run.Undone
}

// lastingCards names the results whose buttons still work.
func (w *Warden) lastingCards() (ids []string) {
	for _, run := range w.runs.Runs() {
		if !run.Undone && !w.runs.Overdue(run) && !w.runs.Spent(run) {
			ids = append(ids, resultID(run))
		}
	}
	return ids
}

func (c *call) reopenResult(id string) {
	if run, ok := c.resultOf(id); ok {
		c.desk.Add(c.resultCard(run))
	}
}

func undoChoice(run undo.Run) choice {
	return choice{Label: "Undo", Act: func(c *call) (wire.Card, error) { return c.withRun(run, "undo", c.undo) }}
}

// freeingNeedsPIN is false only for a cache, while there is no PIN or code: a full disk must not have to wait for one to be set.
func (s *standing) freeingNeedsPIN(rebuilds bool) bool {
	return !rebuilds || s.state.Guard.Name() != ""
}

func (s *standing) freeChoice(run undo.Run) choice {
	return choice{Label: "Free " + chore.Size(run.Held) + " now", NeedsPIN: s.freeingNeedsPIN(run.Rebuilds), Act: func(c *call) (wire.Card, error) {
		return c.withRun(run, "undo.free", func(run undo.Run) (wire.Card, error) {
			return notice("Freed %s. Run %d can no longer be undone.", chore.Size(run.Held), run.Number), c.runs.Free(run)
		})
	}}
}

func noSuchRun(number int) error {
	return wire.Errorf(wire.Missing, "run %d has nothing to undo: it changed nothing, was undone or freed, or is over %d days old; \"aromba undo --list\" shows those that have", number, undo.KeptDays)
}

// withRun works on a run's saved files, in its turn and once the journal says so.
func (c *call) withRun(run undo.Run, action string, work func(undo.Run) (wire.Card, error)) (wire.Card, error) {
	ended, err := c.lull.begin()
	if err != nil {
		return wire.Card{}, err
	}
	defer ended()
	done, err := c.takeTurn(run.Touches)
	if err != nil {
		return wire.Card{}, err
	}
	defer done()
	number := run.Number
	run, ok := c.runs.Run(number)
	if !ok || c.runs.Spent(run) {
		return wire.Card{}, noSuchRun(number)
	}
	c.balanceReserve()
	defer c.balanceReserve()
	if err := c.announceStep(action, fmt.Sprintf("run %d: %s", number, run.Chore)); err != nil {
		return wire.Card{}, err
	}
	told, err := work(run)
	if err == nil {
		closing := "Its saved files have been freed."
		if action == "undo" {
			closing = "It has been undone."
		}
		c.chat.Load().Close(resultID(run), closing)
	}
	return told, err
}

func (c *call) undo(run undo.Run) (wire.Card, error) {
	told, look, fences := time.Now(), c.trail.Look(), c.fencedPlaces()
	left, err := c.runs.Undo(run, undo.Undoing{
		Closed: func(path string, moving bool) bool {
			_, fenced := look.Over(path)
			return fenced || moving && slices.ContainsFunc(fences, func(fence string) bool { return manifests.Within(fence, path) })
		},
		Step: func(done float64) {
			if time.Since(told) > time.Second {
				told = time.Now()
				c.progress(fmt.Sprintf("undoing: %.0f%%", 100*done))
			}
		}})
	if err != nil {
		return wire.Card{}, fmt.Errorf("undoing stopped halfway (%w); nothing is lost, so mend that and undo run %d again", err, run.Number)
	}
	result := notice("Run %d is undone: its files are back as they were.", run.Number)
	result.Report = (&wire.Report{Run: run.Number})
	if len(left) == 0 {
		return result, nil
	}
	var text chore.Text
	var items []string
	for _, file := range left {
		item := fmt.Sprintf("%s: %s", chore.Shown(string(file.Path)), file.Why)
		if file.Original != "" {
			item += "; the original is " + file.Original
		}
		if items = append(items, item); len(items) <= 1000 {
			result.Report.Left = append(result.Report.Left, item)
		}
	}
	text.List(fmt.Sprintf("Run %d is undone, but for these, which were left as they are:", run.Number), items)
	result.Text = text.String()
	c.record(wire.JournalLine{Actor: c.line.Actor, Action: "undo.left", Subject: fmt.Sprint("run ", run.Number), Changes: len(left), Reason: items[0]}, nil)
	return result, nil
}

func (c *call) proposeUndo(ask wire.RunNumber) (wire.Step, error) {
	runs := slices.DeleteFunc(c.runs.Runs(), func(run undo.Run) bool {
		return c.runs.Spent(run) || run.Undone && !ask.Free || ask.Run != 0 && run.Number != ask.Run
	})
	switch {
	case len(runs) == 0 && ask.Run != 0:
		return wire.Step{}, noSuchRun(ask.Run)
	case len(runs) == 0:
		return wire.Step{}, wire.Errorf(wire.Missing, "there is no run to undo; only one that saved files can be, for %d days", undo.KeptDays)
	}
	run := runs[len(runs)-1]
	c.line.Subject = fmt.Sprint("run ", run.Number)
	if ask.Run == 0 && run.Number < c.state.LastWithoutUndo {
		return wire.Step{}, wire.Errorf(wire.Refused, "run %d kept nothing to undo it with; for the one before, give its number, %d", c.state.LastWithoutUndo, run.Number)
	}
	var text chore.Text
	verb, meaning, act := "Undo", "Its files are put back. Any that has been changed since is left, and named.", undoChoice(run)
	if ask.Free {
		verb, meaning, act = "Free the saved files of", "It can then never be undone.", c.freeChoice(run)
	}
	text.Quote(fmt.Sprintf("%s run %d, of %s?", verb, run.Number, run.Started.In(c.zone).Format("2 Jan 15:04")), run.Chore)
	text.Say("%s", meaning)
	choices := []choice{act}
	if c.runs.Overdue(run) && !ask.Free {
		text.Say("Only prod mode has kept it this long. Freeing its saved files instead ends that for good.")
		choices = []choice{c.freeChoice(run), act}
	}
	return c.present(c.ask(fmt.Sprintf("%s run %d", strings.ToLower(verb), run.Number), text.String(), choices...), nil)
}

func (c *call) keptRuns(wire.None) ([]wire.KeptRun, error) {
	kept := []wire.KeptRun{}
	for _, run := range c.runs.Runs() {
		if !c.runs.Spent(run) {
			kept = append(kept, wire.KeptRun{Run: run.Number, Chore: run.Chore, Started: run.Started, Held: run.Held, Undone: run.Undone})
		}
	}
	return kept, nil
}

// tellOfRuns tells the owner of each run that the last Warden did not see to its end.
func (w *Warden) tellOfRuns(interrupted []undo.Run) {
	for _, run := range interrupted {
		w.recordOwn("chore.run", fmt.Sprintf("run %d: %s", run.Number, run.Chore), wire.Errorf(wire.Failed, "was cut short when Aromba stopped"))
		result := w.ownCall(w.life).resultCard(run).Shown()
		result.Text = fmt.Sprintf("Run %d was cut short when Aromba stopped. What it had changed can be undone.", run.Number)
		w.post(result)
	}
}
