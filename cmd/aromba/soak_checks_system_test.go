//go:build system

package main

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func (s *soak) checkLedger() {
	s.checkReminders()
	s.comeToRest()
	s.Run("", "chore", "off", "tick")
	s.useTerminal()
	s.checkRuns(s.checkJournal())
	s.checkUndo()

	// Telegram cannot be asked whether a message arrived, so a relay that is killed sends one again.
	for words, count := range s.said {
		if e := s.named(words); count > 1 && !(strings.HasPrefix(words, "rang") && e.mayRingTwice) {
			s.counts["messages shown twice"] += count - 1
			s.t.Logf("%d times: %s", count, words)
		}
	}
	if twice := s.counts["messages shown twice"]; twice > s.relayKills {
		s.t.Errorf("%d messages were shown twice, in %d kills of the relay", twice, s.relayKills)
	}
	var status wire.WardenStatus
	if s.decode(&status, "status"); status.Ladder.Step != wire.Calm {
		s.t.Errorf("the ladder has moved: %+v", status.Ladder)
	}
}

func (s *soak) decode(into any, arguments ...string) {
	testbed.Must(s.t, json.Unmarshal([]byte(s.Run("", append(arguments, "--json")...)), into))
}

// checkReminders goes past the latest time that any was set for, where a last one must follow them all.
func (s *soak) checkReminders() {
	s.setClock(401 * oneDay)
	s.ask("reminder", "/remind in 1 minute to NAME", "added reminder")
	last := s.all[len(s.all)-1]
	s.await("a last reminder is set", func() bool { return len(s.open) == 0 })
	s.setClock(401*oneDay + time.Hour)
	s.ask("command", "/reminders delete 999999", "no reminder") // which has it look at the clock
	s.await("the last reminder rings", func() bool { return s.said["rang "+last.name] > 0 })
	for _, e := range s.all {
		if s.said["rang "+e.name] > 0 {
			s.counts["reminders rung"]++
		} else if e.kind == "reminder" && e.done && e.unsaved {
			s.counts["reminders that died with a Worker on a full disk"]++
		} else if e.kind == "reminder" && e.done {
			s.fail(e.name, "the reminder %s is lost", e.name)
		}
	}
}

// checkJournal counts the lines by action and subject.
func (s *soak) checkJournal() (lines map[string]int) {
	s.Run("", "log", "verify")
	days, _ := filepath.Glob(s.Home.Journal() + "/*.jsonl")
	lines = map[string]int{}
	var line wire.JournalLine
	for _, day := range days {
		file, err := os.Open(day)
		testbed.Must(s.t, err)
		defer file.Close()
		for rows := bufio.NewScanner(file); rows.Scan(); {
			number := line.Number + 1
			if line = (wire.JournalLine{}); json.Unmarshal(rows.Bytes(), &line) != nil || line.Number != number {
				s.t.Errorf("line %d of the journal is lost: %s goes on with %s", number, day, rows.Text())
			}
			lines[line.Action+" "+line.Subject]++
		}
	}
	if newest := strings.TrimSuffix(days[len(days)-1], ".jsonl"); newest[len(newest)-len(time.DateOnly):] > time.Now().AddDate(0, 0, 2).Format(time.DateOnly) {
		s.t.Errorf("the clock is right, and the journal is still in %s", newest)
	}
	s.counts["journal lines"] = int(line.Number)
	return lines
}

// checkRuns holds what the chores have written against the chat and the journal.
func (s *soak) checkRuns(journal map[string]int) {
	ran := map[string]int{}
	for _, number := range s.runs() {
		ran["n"+number]++
	}
	s.counts["runs counted"] = len(ran)
	for _, e := range s.all {
		switch starts := journal["chore.start count n="+e.name[1:]]; {
		case ran[e.name] > 1:
			s.fail(e.name, "%s ran %d times", e.name, ran[e.name])
		case ran[e.name] == 1 && (!e.approved || starts == 0):
			s.fail(e.name, "%s ran with no yes, or with no line in the journal", e.name)
		case ran[e.name] == 0 && e.kind == "count" && e.done:
			s.fail(e.name, "%s is said to be done, and never ran", e.name)
		}
	}
	// It is due each minute and after each jump, and was run once from the terminal.
	written, _ := os.ReadFile(s.tree + "/ticks")
	ticks, due := strings.Count(string(written), "\n")-1, journal["chore.due tick"]
	if s.counts["scheduled runs"] = ticks; ticks == 0 || ticks > due || due > int(time.Since(s.began).Minutes())+s.counts["jumps of the clock"]+5 {
		s.t.Errorf("the scheduled chore was due %d times, and ran %d times", due, ticks)
	}
}

// checkUndo takes back every deletion that is left, after which each file must be there.
func (s *soak) checkUndo() {
	var kept []wire.KeptRun
	s.decode(&kept, "undo", "--list")
	for _, run := range kept {
		if !strings.HasPrefix(run.Chore, "bin ") {
			continue
		} else if slices.ContainsFunc(s.all, func(e *errand) bool { return e.done && e.answer == "Run "+strconv.Itoa(run.Run)+" is undone" }) {
			s.t.Errorf("run %d is said to be undone, and is not", run.Run)
		}
		s.Run("", "undo", strconv.Itoa(run.Run))
		s.counts["undos at the end"]++
	}
	for _, e := range s.all {
		if content, _ := os.ReadFile(s.tree + "/file" + e.name[1:]); e.kind == "bin" && string(content) != e.name[1:] {
			s.fail(e.name, "the undo of %s is lost", e.name)
		}
	}
}
