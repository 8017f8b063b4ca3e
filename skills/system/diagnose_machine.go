package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

func examineDisks(server *sdk.Server) (found []finding, err error) {
	all, err := mountedDisks(server)
	hunt, threshold := newSpaceHunt(server, all), int(server.NumberSetting("disk", nearlyFull))
	for _, f := range ownDisks(all) {
		switch {
		case f.silent:
			found = append(found, finding{Text: f.silence().Text})
		case f.readOnly:
			// Some are meant to be, and those are often full too. The watcher knows which were not.
			if records := map[string]diskRecord{}; server.Recall("disk_space", &records) && records[shownPath(f.Mount)].Writable {
				found = append(found, finding{Text: f.turnedReadOnly()})
			}
		case f.fullness() < threshold:
		case f.Inodes.Percent > f.Bytes.Percent:
			found = append(found, finding{Text: hunt.tooManyFiles(f)})
		default:
			culprit, cleanup := hunt.search(f)
			found = append(found, finding{Text: strings.TrimSpace(f.howFull() + " " + culprit), Fix: cleanup})
		}
	}
	return found, err
}

func examineMemory(server *sdk.Server) (found []finding, err error) {
	m, err := readMemory(server)
	if err != nil {
		return nil, err
	}
	if m.usedPercent() >= server.NumberSetting("memory", nearlyFull) {
		found = append(found, finding{Text: m.shortage(server)})
	}
	var told []string
	for _, killed := range killingsSince(server, day) {
		told = appendNew(told, killed.String())
	}
	for _, text := range first(told, mostApart) {
		found = append(found, finding{Text: "In the last day: " + text})
	}
	return found, nil
}

// A task is a process, with the service that it belongs to.
type task struct {
	pid, unit, command string
	// percent is of one core, over its life.
	percent float64
	seconds int
	running bool
}

// tasks returns those of the processes that ps's own flags choose, the busiest first.
func tasks(server *sdk.Server, choice ...string) ([]task, error) {
	output, err := run(server, sdk.Filter{Head: mostWatched},
		slices.Concat([]string{"ps", "-o", "pid,state,pcpu,times,unit:99,args", "--sort=-pcpu", "--no-headers"}, choice)...)
	found, _ := parseLines(output.Text, func(line string) (task, bool) {
		fields := splitFields(line, 6)
		if len(fields) < 6 {
			return task{}, false
		}
		percent, badPercent := strconv.ParseFloat(fields[2], 64)
		seconds, badSeconds := strconv.Atoi(fields[3])
		return task{fields[0], fields[4], fields[5], percent, seconds, fields[1] == "R"}, badPercent == nil && badSeconds == nil
	})
	return found, err
}

func (t task) String() string {
	who := "process " + t.pid
	if service := restartable(t.unit); service != "" {
		who += " of the service " + shortName(service)
	}
	return fmt.Sprintf("%q (%s)", phrase.Short(withoutFolder(t.command), 80), who)
}

// examineProcessors looks twice, since ps averages over a process's life, which hides an old one
// that has only now begun to spin.
func examineProcessors(server *sdk.Server) (found []finding, err error) {
	before, err := tasks(server, "-e")
	now := before
	if slices.ContainsFunc(before, task.spins) {
		time.Sleep(200 * time.Millisecond)
		now, err = tasks(server, "-e")
	}
	for _, one := range now {
		spun := one.spins() && slices.ContainsFunc(before, func(was task) bool { return was.pid == one.pid && was.spins() })
		// The state is that of its first thread alone.
		if (spun || one.percent >= 50 && one.seconds >= 60) && len(found) < mostApart {
			found = append(found, finding{Fix: restartOf(one.unit),
				Text: fmt.Sprintf("The program %v keeps a processor busy: %.0f%% CPU on average since it started.", one, one.percent)})
		}
	}
	var cores int
	load, _ := readLoad(server)
	if load != nil && scan(server, []string{"nproc"}, &cores) == nil && load[0] > overload*float64(cores) {
		found = append(found, finding{Text: fmt.Sprintf("Load is %.1f on %s: %s.", load[0], phrase.Count(cores, "core"), strain(load, cores))})
	}
	return found, err
}

// spins is false of Aromba's own processes, which are busy with this very look.
func (t task) spins() bool {
	return t.running && t.seconds > 0 && !strings.HasPrefix(withoutFolder(t.command), "aromba-")
}
