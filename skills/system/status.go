package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

type glance struct {
	Host          string     `json:"host,omitempty"`
	System        string     `json:"system,omitempty"`
	UptimeSeconds float64    `json:"uptime_seconds,omitempty"`
	Cores         int        `json:"cores,omitempty"`
	Load          []float64  `json:"load,omitempty"` // over 1, 5 and 15 minutes
	Memory        memory     `json:"memory,omitzero"`
	FullestDisk   filesystem `json:"fullest_disk,omitzero"`
	// FailedUnits is nil, and not empty, where systemd could not be asked.
	FailedUnits []string `json:"failed_units,omitzero"`
	Problems    []string `json:"problems,omitempty"`
}

func statusCommand(server *sdk.Server, _ []string) (any, error) { return status(server, struct{}{}) }

// status tells what it can even if some parts fail, since it is asked when things are wrong.
func status(server *sdk.Server, _ struct{}) (glance, error) {
	var g glance
	note := func(part string, err error) {
		if err != nil && !errors.Is(err, noSystemd) {
			g.Problems = append(g.Problems, fmt.Sprintf("Could not get the %s: %v", part, err))
		}
	}
	note("host name", scan(server, []string{"hostname"}, &g.Host))
	note("uptime", scan(server, []string{"cat", "/proc/uptime"}, &g.UptimeSeconds))
	note("number of cores", scan(server, []string{"nproc"}, &g.Cores))

	load, err := readLoad(server)
	note("load", err)
	g.Load = load

	release, err := printed(server, "cat", "/etc/os-release")
	note("system's name", err)
	for line := range strings.Lines(release) {
		if name, ok := strings.CutPrefix(line, "PRETTY_NAME="); ok {
			g.System = strings.Trim(name, "\"'\n")
		}
	}

	g.Memory, err = readMemory(server)
	note("memory", err)

	all, err := disk(server, struct{}{})
	note("disks", err)
	if len(all.Filesystems) > 0 {
		g.FullestDisk = all.Filesystems[0]
	}

	list, err := listUnits(server)
	note("services", err)
	if err == nil {
		g.FailedUnits = unitNames(list.Failed)
	}
	return g, nil
}

func (g glance) String() string {
	var p phrase.Page
	for _, name := range []string{g.Host, g.System} {
		if name != "" {
			p.Line("%s", name)
		}
	}
	if g.UptimeSeconds > 0 {
		p.Line("Up %s", phrase.Span(time.Duration(g.UptimeSeconds)*time.Second))
	}
	if g.Load != nil && g.Cores > 0 {
		p.Paragraph("Load %.1f on %s: %s", g.Load[0], phrase.Count(g.Cores, "core"), strain(g.Load, g.Cores))
	}
	if g.Memory.Total > 0 {
		g.Memory.tell(&p)
	}
	if disk := g.FullestDisk; disk.Mount != "" {
		p.Line("Disk %s is %d%% full, %s free", disk.Mount, disk.Bytes.Percent, phrase.Size(disk.Bytes.Free))
		if disk.Inodes.Percent >= nearlyFull {
			p.Line("Its inodes are %d%% used", disk.Inodes.Percent)
		}
	}
	if len(g.FailedUnits) > 0 {
		p.Line("Failed: %s", phrase.Cut(strings.Join(g.FailedUnits, ", "), longestLine))
	} else if g.FailedUnits != nil {
		p.Line("No service has failed")
	}
	for _, problem := range g.Problems {
		p.Paragraph("%s", phrase.Cut(problem, longestLine))
	}
	return p.String()
}

// readLoad returns the load over 1, 5 and 15 minutes.
func readLoad(server *sdk.Server) ([]float64, error) {
	load := make([]float64, 3)
	if err := scan(server, []string{"cat", "/proc/loadavg"}, &load[0], &load[1], &load[2]); err != nil {
		return nil, err
	}
	return load, nil
}

// overload is the load on each core from which tasks wait noticeably.
const overload = 1.5

// strain puts load averages into words. A load counts the tasks that run or wait, so it means
// something only beside the number of cores.
func strain(load []float64, cores int) string {
	now, lately := load[0]/float64(cores), load[2]/float64(cores)
	switch {
	case now > overload && lately > overload:
		return "overloaded for a while"
	case now > overload:
		return "overloaded just now"
	case lately > overload:
		return "easing after an overload"
	case now > 0.7:
		return "busy"
	}
	return "calm"
}
