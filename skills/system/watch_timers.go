package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
)

func init() {
	sdk.Watcher("timers", "Alerts when a scheduled job did not run", 30*time.Minute, watchTimers)
}

var missedTimers = crowd{subject: "many", text: "%d scheduled jobs have missed their time: %s.", recovery: "Those scheduled jobs are no longer overdue."}

// A timer is a row of "systemctl list-timers". Due is zero if it is not going to run.
type timer struct {
	Name string    `json:"name"`
	Due  time.Time `json:"due"`
}

// watchTimers remembers when each timer was due, since one that has been stopped no longer says.
func watchTimers(server *sdk.Server, last []timer) (next []timer, err error) {
	now := server.Now()
	listed, err := wholeTable(server, func(text string) ([]timer, unread) { return parseTimers(text, server.MachineNow()), unread{} },
		"systemctl", "list-timers", "--all", "--no-legend")
	if errors.Is(err, shutSystemd) && len(last) > 0 {
		return last, errSystemdStopped
	} else if err != nil {
		return nil, unlessAbsent(err)
	}
	grace := time.Duration(server.NumberSetting("timer_minutes", 0) * float64(time.Minute))
	late := map[string]time.Time{}
	for _, one := range first(listed, 5*mostWatched) {
		if at := slices.IndexFunc(last, func(known timer) bool { return known.Name == one.Name }); at >= 0 && one.Due.IsZero() {
			one.Due = last[at].Due
		}
		if one.Due.IsZero() {
			continue
		}
		next = append(next, one)
		if now.Sub(one.Due) > grace {
			late[one.Name] = one.Due
		}
	}
	shown, err := showUnits(server, "Id,SubState,UnitFileState", slices.Sorted(maps.Keys(late))...)
	var troubles []trouble
	for _, unit := range shown {
		name, due, why := unit["Id"], late[unit["Id"]].In(now.Location()), ""
		switch state := unit["SubState"]; {
		case state == "running" && now.Sub(due) < day: // a long job is not a stuck one
			continue
		case state == "running":
			why = "has been running since %s, which keeps it from running again"
		case state == "waiting":
			why = "was due on %s and has not run"
		case state == "dead" && unit["UnitFileState"] == "enabled":
			why = "was due on %s and has not run, because its timer is stopped"
		default: // it was turned off, was meant to run once, or is a failed unit
			next = slices.DeleteFunc(next, func(one timer) bool { return one.Name == name })
			continue
		}
		job := shortName(strings.TrimSuffix(name, ".timer"))
		troubles = append(troubles, trouble{job, sdk.Alert{Subject: name, After: 1, Recovery: "The scheduled job " + job + " is no longer overdue.",
			Text: fmt.Sprintf("The scheduled job %s "+why+".", job, due.Format(dayAndTime))}})
	}
	missedTimers.raise(server, troubles)
	return next, err
}

// parseTimers reads lines such as
//
//	Sat 2027-01-02 00:00:00 UTC 4h 35min left n/a n/a logrotate.timer logrotate.service
func parseTimers(text string, now time.Time) (timers []timer) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if at := slices.IndexFunc(fields, func(field string) bool { return strings.HasSuffix(field, ".timer") }); at >= 3 {
			timers = append(timers, timer{fields[at], parseStamp(fields[1]+" "+fields[2], now)})
		}
	}
	return timers
}
