package main

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
)

func init() {
	sdk.Watcher("services", "Alerts when a service has failed or keeps crashing", time.Minute, watchServices)
}

const (
	// crashesEvery is how often the journal is searched while nothing seems wrong.
	crashesEvery = 5 * time.Minute
	// mostReasons is how many are looked up in one run, since each takes a process.
	mostReasons = mostApart
	mostWatched = 100
)

var (
	crashLine = journalPattern("systemd", `(\S+\.service): (Failed with result|Scheduled restart job)`)
	// passingUnit fits what is made for one login, connection or command, and is never started again.
	passingUnit = regexp.MustCompile(`\.scope$|^run-[a-z][0-9a-f]+(-i\d+)?\.service$|@\d+-.*\.service$`)

	failedUnits = crowd{subject: "many", text: "%d services have failed or keep crashing: %s. /services shows them.",
		recovery: "None of those services is failing any more."}
)

// errSystemdStopped is for a systemd that has answered before. Silence would pass for the end of its alerts.
var errSystemdStopped = errors.New(`systemd no longer answers; see whether "systemctl status" works over SSH`)

type servicesState struct {
	Searched time.Time             `json:"searched,omitzero"`
	Units    map[string]*unitWatch `json:"units,omitempty"`
}

type unitWatch struct {
	Crashes crashes `json:"crashes,omitzero"`
	// Fell is a failure in the journal that no restart has followed yet.
	Fell   time.Time `json:"fell,omitzero"`
	Failed bool      `json:"failed,omitempty"`
	// Reason is looked up once for each incident, and ends the alert's first sentence.
	Reason string `json:"reason,omitempty"`
}

func watchServices(server *sdk.Server, state servicesState) (servicesState, error) {
	down, err := unitsDown(server)
	if errors.Is(err, shutSystemd) && !state.Searched.IsZero() {
		return state, errSystemdStopped
	} else if err != nil {
		return servicesState{}, unlessAbsent(err)
	}
	if state.Units == nil {
		state.Units = map[string]*unitWatch{}
	}
	if err := state.countCrashes(server, slices.Contains(slices.Collect(maps.Values(down)), "auto-restart")); err != nil {
		return state, err
	}
	for name, how := range down {
		// A job that has failed is not well again just because it is having another try.
		if unit := state.Units[name]; how != "activating" {
			state.watch(name)
		} else if unit != nil && unit.Failed {
			down[name] = "failed"
		} else {
			delete(down, name)
		}
	}
	var troubles []trouble
	reasons, known := 0, &knownFaults{server: server}
	for _, name := range slices.Sorted(maps.Keys(state.Units)) {
		unit, short := state.Units[name], strings.TrimSuffix(name, ".service")
		unit.Failed = down[name] == "failed"
		if down[name] == "" && unit.Crashes.over(server) {
			*unit = (unitWatch{Fell: unit.Fell})
			if server.Now().Sub(unit.Fell) > crashMemory {
				delete(state.Units, name)
			}
		}
		app := appProcess(name)
		alert := sdk.Alert{Subject: name, Recovery: cmp.Or(app, shortName(short)) + " is no longer failing."}
		switch {
		case app != "" && !isInService(server, name), !server.Alerting(name) && known.haveUnit(name):
			delete(state.Units, name)
			continue
		case unit.Failed:
			alert.Text = "has failed"
		case unit.Crashes.isLoop(server):
			alert.Text = unit.Crashes.String()
		case down[name] != "":
			alert.Text, alert.After = "has crashed and is waiting to restart", 3
		default:
			unit.Reason = ""
			continue
		}
		if unit.Reason == "" && reasons < mostReasons {
			unit.Reason = reasonOfUnit(server, name)
			reasons++
		}
		alert.Text = cmp.Or(app, unitCalled(name)) + " " + alert.Text + cmp.Or(unit.Reason, ".")
		if app != "" {
			// A run on trial is taken away again within moments, and whoever made the change is told.
			alert.After = max(alert.After, 2)
		} else if strings.HasSuffix(name, ".service") && !strings.HasPrefix(name, "aromba-") {
			alert.Fix = fix("restart-unit", "unit", name)
		}
		troubles = append(troubles, trouble{short, alert})
	}
	failedUnits.raise(server, troubles)
	return state, nil
}

// unitsDown has "failed" or "auto-restart" for each unit that a failure has stopped, and "activating"
// for those that are starting.
func unitsDown(server *sdk.Server) (map[string]string, error) {
	found, err := wholeTable(server, byLine(parseUnit), "systemctl", "list-units", "--plain", "--no-legend", "--state=failed,activating")
	down := map[string]string{}
	var waiting []string
	for _, one := range found {
		switch {
		case passingUnit.MatchString(one.Name):
		case strings.HasPrefix(one.Sub, "auto-restart"):
			waiting = append(waiting, one.Name)
		case one.Active == "failed" || one.Active == "activating":
			down[one.Name] = one.Active
		}
	}
	if err != nil || waiting == nil {
		return down, err
	}
	// Some workers end well and are restarted, by design.
	results, err := showUnits(server, "Id,Result", waiting...)
	for _, unit := range results {
		if unit["Result"] != "success" {
			down[unit["Id"]] = "auto-restart"
		}
	}
	return down, err
}

// isInService is false for an app's run that has been replaced, and for a step of a deploy that has
// failed. systemd starts any other again for ever, so it never stays failed.
func isInService(server *sdk.Server, name string) bool {
	shown, err := showUnits(server, "ActiveState", name)
	return err != nil || len(shown) == 1 && strings.HasPrefix(shown[0]["ActiveState"], "activ")
}

func (s servicesState) watch(name string) *unitWatch {
	if s.Units[name] == nil {
		unit := new(unitWatch)
		if len(s.Units) >= mostWatched {
			return unit
		}
		s.Units[name] = unit
	}
	return s.Units[name]
}

// countCrashes asks the journal, since a service that is restarted at once always looks as if it ran.
func (s *servicesState) countCrashes(server *sdk.Server, suspected bool) error {
	now := server.Now()
	for _, unit := range s.Units {
		suspected = suspected || !unit.Crashes.over(server)
	}
	if s.Searched.IsZero() {
		s.Searched = now
		return nil
	} else if !suspected && now.Sub(s.Searched).Abs() < crashesEvery {
		return nil
	}
	times := sinceLast(s.Searched, now)
	found, err := journalEntries(server, times, crashLine, "_PID=1")
	for _, line := range found.all {
		switch name := line.groups[1]; {
		case !line.time.Before(now) || passingUnit.MatchString(name):
		case line.groups[2] == "Failed with result":
			s.watch(name).Fell = line.time
		case s.Units[name] != nil && !s.Units[name].Fell.IsZero():
			s.Units[name].Fell = time.Time{}
			s.Units[name].Crashes.add(1, line.time)
		}
	}
	s.Searched = now
	return unlessAbsent(err)
}

// reasonOfUnit does its best: a failure is worth telling even where its reason cannot be had.
func reasonOfUnit(server *sdk.Server, name string) string {
	how := ""
	if shown, _ := showUnits(server, "Result,ExecMainStatus", name); len(shown) == 1 {
		how = howItEnded(shown[0]["Result"], shown[0]["ExecMainStatus"])
	}
	return how + "." + lastWords(unitLog(server, name, 5))
}
