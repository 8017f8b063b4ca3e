package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
)

var (
	unitLine = journalPattern("systemd", `(?:(Started|Stopped|Startup finished) (.*)\.|(\S+): Failed with result.*)$`)
	// routineUnit fits what comes and goes with each login, container and timer. Before version 251,
	// systemd names a unit here only by its description.
	routineUnit = regexp.MustCompile(`^\S+\.(scope|timer|path|socket|mount|target|slice)\b|^(user|user-runtime-dir|getty)@|^run-[a-z][0-9a-f]+\b|` +
		`^(Session \S+ of [Uu]ser|User (Manager|Runtime)|libcontainer )`)
)

const (
	// What starts and stops within bootTime before the end of a boot is part of that.
	bootTime = 5 * time.Minute
	// restartTime is the longest between a stop and a start that are told as a restart.
	restartTime = time.Minute
)

// units tells of what stays running. Jobs that start and finish by themselves are routine.
func (r *changeReport) units(server *sdk.Server) error {
	found, err := journalEntries(server, r.times, unitLine, "_PID=1")
	if err != nil {
		return err
	}
	r.noteCut("services", found)
	if oldest, _ := run(server, sdk.Filter{Pattern: `^\d`, Head: 1}, "journalctl", "-q", "-o", "short-unix"); oldest.Text != "" {
		r.unseenBefore("services, reboots and logins", parseSeconds(strings.Fields(oldest.Text + " 0")[0]), server)
	}
	var booted time.Time
	// started has the place in Changes of each unit's start, while no stop has come before it.
	// stopped has that of a stop, by unit and by app, since an app's next run is started first.
	started, stopped := map[string]int{}, map[string]int{}
	for _, line := range slices.Backward(found.all) {
		verb, name := line.groups[1], line.groups[2]+line.groups[3]
		if unit, _, _ := strings.Cut(name, " - "); !strings.Contains(unit, " ") {
			name = unit
		}
		short := shortName(strings.TrimSuffix(name, ".service"))
		at, restarts := started[name]
		app := appProcess(name)
		old, replaces := stopped[app]
		_, hasEnded := stopped[name]
		if app != "" {
			short = app
		}
		switch {
		case verb == "Startup finished":
			booted = line.time
			r.add(line.time, "reboot", "The server started up")
		case verb == "" && !passingUnit.MatchString(name):
			r.add(line.time, "unit", "%s failed", short)
		case verb == "" || routineUnit.MatchString(name) || !booted.IsZero() && booted.Sub(line.time) < bootTime:
		case verb == "Started" && app != "" && replaces && !hasEnded && old < len(r.Changes) && r.Changes[old].Time.Sub(line.time) < bootTime:
			r.Changes[old].Text = short + " restarted"
			delete(stopped, app)
		case verb == "Started":
			started[name] = len(r.Changes)
			r.add(line.time, "unit", "%s started", short)
		case restarts && r.Changes[at].Time.Sub(line.time) < restartTime:
			r.Changes[at].Text = short + " restarted"
			delete(started, name)
		default:
			stopped[app], stopped[name] = len(r.Changes), len(r.Changes)
			r.add(line.time, "unit", "%s stopped", short)
		}
	}
	return nil
}

// containers has what Docker still knows: each one's making, and its last start and stop.
func (r *changeReport) containers(server *sdk.Server) error {
	listed, err := awakeContainers(server)
	if errors.Is(err, noDocker) {
		return nil
	} else if err != nil {
		return err
	}
	var names []string
	for _, one := range first(listed, mostWatchedContainers) {
		names = append(names, one.Name)
	}
	details, err := inspect(server, names)
	for _, name := range names {
		detail, now := details[name], server.Now()
		made, started, finished := parseStamp(detail["Created"], now), parseStamp(detail["StartedAt"], now), parseStamp(detail["FinishedAt"], now)
		image, _, _ := strings.Cut(detail["Image"], "@")
		r.add(made, "container", "Container %s was made from %s", shortName(name), shortName(image))
		if started.Sub(made) > restartTime {
			r.add(started, "container", "Container %s started", shortName(name))
		}
		if finished.After(started) {
			r.add(finished, "container", "Container %s stopped with code %s", shortName(name), detail["ExitCode"])
		}
	}
	r.unseen("containers that have been removed, or any start or stop of one before its last")
	return err
}
