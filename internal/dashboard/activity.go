package dashboard

import (
	"fmt"
	"strconv"
	"strings"

	"aromba/internal/dashboard/door"
	"aromba/internal/wire"
)

const changesPerPage, keptChanges = 50, 1000

func (v *view) drawActivity(name string, given facts) {
	given["Tabs"] = v.tabs("Journal", "/activity", "Assistant", "/activity/assistant", "Dashboard", "/activity/dashboard")
	v.draw(name, "Activity", given)
}

// An option is one of a filter's choices.
type option struct{ Value, Label string }

var (
	kinds = []option{
		{"", "All but routine"}, {"runs", "Runs of chores"}, {"apps", "Changes of apps"},
		{"failed", "Failed or refused"}, {"all", "All, with watchers' reads"},
	}
	kindWishes = map[string]wire.JournalWish{
		"runs": {Action: "chore.run"}, "apps": {Action: "app."}, "failed": {Failed: true}, "all": {All: true},
	}
	actors = []option{
		{"", "Anyone"}, {"root", "Terminal"}, {"telegram", "Telegram"}, {"dashboard", "Dashboard"},
		{"worker", "Chat"}, {"skill", "A skill"}, {"chore", "A chore"}, {"warden", "Warden"},
	}
)

// An entry is a line of the journal, with the run that it is about.
type entry struct {
	wire.JournalLine
	Run int
}

func (v *view) journal() {
	wish := kindWishes[v.query("show")]
	wish.Actor, wish.Words, wish.Before = v.query("by"), strings.TrimSpace(v.query("words")), v.query("before")
	found := ask(v, wire.BrowseJournal, wish)
	var entries []entry
	for at, line := range found.Lines {
		// Two lines in a row for one change would only repeat each other.
		newer := found.Lines[max(0, at-1)]
		beginsNewer := line.Action == newer.Action+".begin" && line.Subject == newer.Subject && line.Result == "ok"
		if beginsNewer && !wish.All {
			continue
		}
		e := entry{JournalLine: line}
		if line.Action == "chore.run" || strings.HasPrefix(line.Action, "undo") {
			fmt.Sscanf(line.Subject, "run %d:", &e.Run)
		}
		entries = append(entries, e)
	}
	v.drawActivity("journal", facts{
		"Entries": entries, "Found": found, "Wish": wish, "Show": v.query("show"), "Kinds": kinds, "Actors": actors,
		"Older": v.at("before", found.Older), "Newest": v.at("before", ""),
	})
}

func (v *view) run() {
	number, _ := strconv.Atoi(v.r.PathValue("run"))
	report := ask(v, wire.ShowRun, wire.RunNumber{Run: number})
	var kept wire.KeptRun
	for _, run := range ask(v, wire.Runs, wire.None{}) {
		if run.Run == number {
			kept = run
		}
	}
	v.draw("run", fmt.Sprint("Run ", number), facts{"Report": report, "Kept": kept})
}

func (v *view) assistant() {
	page := ask(v, wire.ShowTurns, wire.Skip{Skip: v.skipped("turns")})
	v.drawActivity("assistant", facts{"Page": page, "Turns": v.place("turns", wire.TurnsPerPage, max(page.Count, 0), page.Turns)})
}

func (v *view) changes() {
	v.drawActivity("changes", facts{"Changes": partOf(v, "changes", changesPerPage, door.History(v.r, keptChanges))})
}
