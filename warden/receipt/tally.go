package receipt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"aromba/internal/wire"
	"aromba/warden/chore"
)

// The journal's actions that are there for the receipt's sake.
const (
	// Skipped is a chore that was due, and Downtime has as its subject how long nothing was journaled.
	Skipped  = "chore.skip"
	Downtime = "downtime"
)

// Actions are those whose lines a receipt needs, beside every denial.
var Actions = slices.Concat([]string{"ladder", "chore.run", "action", "undo", "worker.restart", Skipped, Downtime, string(wire.PromptPIN), string(wire.TryPIN)},
	slices.Sorted(maps.Keys(appChanges)))

// longest is how many items a list shows.
const longest = 6

// A list counts all of its items, and keeps the latest.
type list struct {
	count int
	items []string
}

func (l *list) add(format string, values ...any) {
	l.count++
	l.items = append(l.items[max(0, len(l.items)+1-longest):], fmt.Sprintf(format, values...))
}

// A tally is what the journal says of a time, in bounded memory.
type tally struct {
	// stamp writes a line's time.
	stamp   func(time.Time) string
	canUndo func(run int) bool

	runs, skipped, actions, denials, prompts, misses, gaps, steps list
	// idle counts the runs by the clock that changed no file.
	idle, restarts int
	freed          int64
}

// appChanges has the words that go before an app's name.
var appChanges = map[string]string{
	string(wire.ApplyApp): "apply of", string(wire.DeployApp): "deploy of", string(wire.RollBackApp): "rollback of", string(wire.StartApp): "start of",
	string(wire.StopApp): "stop of", string(wire.RestartApp): "restart of", string(wire.RemoveApp): "removal of", string(wire.AppSecret): "a secret of",
}

func (t *tally) add(line wire.JournalLine) {
	at, ok := t.stamp(line.Time), line.Result == "ok"
	switch {
	case line.Result == string(wire.Denied):
		t.denials.add("%s %s\n%s", at, short(line.Who(), 27), short(line.Reason, 60))
	case line.Action == "worker.restart" && line.Actor == "warden":
		t.restarts++
	case line.Subject == "":
		// Any caller can have a line of any action journaled, by asking for it in vain. It cannot give it a subject.
	case line.Action == "chore.run":
		t.addRun(line)
	case line.Action == "ladder":
		t.steps.add("%s %s", at, short(line.Subject, 40))
	case line.Action == Skipped:
		t.skipped.add("%s %s\n%s", at, short(line.Subject, 26), short(line.Reason, 60))
	case line.Action == "action":
		t.addAction(at, short(line.Subject, 60), line)
	case appChanges[line.Action] != "":
		change := short(appChanges[line.Action]+" "+line.Subject, 60)
		if !ok {
			change += "\n" + line.Result
		}
		t.actions.add("%s %s", at, strings.TrimSpace(change))
	case line.Action == "undo":
		run, _, _ := strings.Cut(line.Subject, ":")
		t.addAction(at, "undo of "+short(run, 20), line)
	case line.Action == string(wire.PromptPIN):
		t.prompts.add("%s %s", at, short(line.Subject, 26))
	case line.Action == string(wire.TryPIN) && !ok:
		kind, _, _ := strings.Cut(line.Actor, ":")
		t.misses.add("%s %s", at, map[string]string{"root": "at the terminal", "telegram": "in Telegram", "dashboard": "at the dashboard"}[kind])
	case line.Action == Downtime:
		length, _ := time.ParseDuration(line.Subject)
		t.gaps.add("%s, until %s", roughly(length), at)
	}
}

func (t *tally) addRun(line wire.JournalLine) {
	if line.Actor == "warden" && line.Result == "ok" && line.Changes == 0 {
		t.idle++
		return
	}
	var number int
	run, job, _ := strings.Cut(line.Subject, ": ")
	fmt.Sscanf(run, "run %d", &number)
	item := t.stamp(line.Time) + " " + short(job, 26)
	if line.Result != "ok" {
		item += "\n" + short(line.Reason, 60)
	}
	t.freed += line.Freed
	if line.Freed > 0 {
		item += fmt.Sprintf("\n%s, %s freed", wire.Count(line.Changes, "file"), chore.Size(line.Freed))
	} else if line.Changes > 0 {
		item += "\n" + wire.Count(line.Changes, "file")
	}
	if t.canUndo(number) && line.Held > 0 {
		item += fmt.Sprintf("\n%s held for /undo %d", chore.Size(line.Held), number)
	} else if t.canUndo(number) {
		item += fmt.Sprintf("\n/undo %d takes it back", number)
	}
	t.runs.add("%s", item)
}

// addAction joins a failure, which is journaled apart, to the line that announced the action.
func (t *tally) addAction(at, what string, line wire.JournalLine) {
	if line.Result == "ok" {
		t.actions.add("%s %s", at, what)
		return
	}
	if line.Result != string(wire.Refused) {
		for i, item := range slices.Backward(t.actions.items) {
			if strings.HasSuffix(item, " "+what) {
				t.actions.items[i] += "\nfailed"
				return
			}
		}
	}
	t.actions.add("%s %s\n%s", at, what, line.Result)
}

// short makes another's words one line, of at most so many characters.
func short(words string, most int) string {
	line := []rune(strings.Join(strings.FieldsFunc(words, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(line) > most {
		line = append(line[:most-1], '…')
	}
	return string(line)
}

func roughly(length time.Duration) string {
	switch hours := int(length.Round(time.Hour).Hours()); {
	case hours >= 48:
		return wire.Count(hours/24, "day")
	case hours >= 2:
		return wire.Count(hours, "hour")
	}
	return wire.Count(int(length.Minutes()), "minute")
}
