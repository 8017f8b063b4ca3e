package main

import (
	"errors"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

func init() {
	sdk.Watcher("reboots", "Says after a reboot what came back and what did not", time.Minute, watchReboots)
}

const (
	// pictureRuns is how many runs pass between pictures, and how many a reboot's stragglers are given.
	pictureRuns = 5
	// mostPictured bounds each list of a picture.
	mostPictured = 200
)

type rebootState struct {
	Boot string `json:"boot,omitempty"`
	Runs int    `json:"runs,omitempty"`
	// Waited counts the runs since the boot changed.
	Waited int     `json:"waited,omitempty"`
	Up     picture `json:"up,omitzero"`
}

// A picture has the names of what is up.
type picture struct {
	Services   []string `json:"services,omitempty"`
	Containers []string `json:"containers,omitempty"`
	Ports      []string `json:"ports,omitempty"`
	// Started is set while systemd is neither starting the server nor shutting it down.
	Started bool `json:"started,omitempty"`
	// startable has those of the lost services whose units are still there. One from systemd-run is not.
	startable []string
}

func watchReboots(server *sdk.Server, state rebootState) (rebootState, error) {
	boot, err := printed(server, "cat", "/proc/sys/kernel/random/boot_id")
	if errors.Is(err, sdk.ErrMissing) {
		return state, nil
	} else if err != nil {
		return state, err
	}
	boot = strings.TrimSpace(boot)
	rebooted := state.Boot != "" && boot != state.Boot
	state.Runs++
	if !rebooted && state.Boot != "" && state.Runs < pictureRuns {
		return state, nil
	}
	now, err := takePicture(server, rebooted)
	if err != nil {
		return state, err
	}
	if rebooted {
		lost, err := state.Up.lostFrom(server, now)
		state.Waited++
		if err != nil || state.Waited < pictureRuns && len(lost.Services)+len(lost.Containers)+len(lost.Ports) > 0 {
			return state, err
		}
		server.Alert(rebootAlert(server, boot, state.Up, now, lost))
	} else if state.Up.Started && !now.Started {
		return state, nil // it is going down, and what has stopped for that was up
	}
	return rebootState{Boot: boot, Up: now}, nil
}

// takePicture asks Docker only if it must be fresh, and otherwise takes that watcher's word.
func takePicture(server *sdk.Server, fresh bool) (p picture, err error) {
	units, unitsError := wholeTable(server, byLine(parseUnit), "systemctl", "list-units", "--plain", "--no-legend", "--type=service,target", "--state=active")
	for _, one := range units {
		p.Started = p.Started || one.Name == "multi-user.target"
		if one.Sub == "running" && !passingUnit.MatchString(one.Name) {
			p.Services = append(p.Services, one.shortName())
		}
	}
	listeners, portsError := wholeTable(server, byLine(parseListener), "ss", "-tulnH")
	for _, one := range listeners {
		if one.Port < firstEphemeral {
			p.Ports = appendNew(p.Ports, openPort{Port: one.Port, UDP: one.Protocol == "udp"}.number())
		}
	}
	var docker dockerState
	var listed []container
	if fresh {
		listed, err = awakeContainers(server)
	} else {
		server.Recall("docker", &docker)
	}
	for _, one := range listed {
		if one.isUp() {
			p.Containers = append(p.Containers, one.Name)
		}
	}
	for _, one := range docker.Containers {
		if one.Served && !one.Stopped {
			p.Containers = append(p.Containers, one.Name)
		}
	}
	p.Services, p.Containers, p.Ports = first(p.Services, mostPictured), first(p.Containers, mostPictured), first(p.Ports, mostPictured)
	return p, errors.Join(unlessAbsent(unitsError), unlessAbsent(portsError), unlessAbsent(err))
}

// lostFrom leaves out the services that are only started when something needs them.
func (p picture) lostFrom(server *sdk.Server, now picture) (picture, error) {
	lost := picture{
		Services:   without(p.Services, now.Services),
		Containers: without(p.Containers, now.Containers),
		Ports:      without(p.Ports, now.Ports),
	}
	var names, waiting []string
	for _, name := range lost.Services {
		names = append(names, name+".service")
	}
	units, err := showUnits(server, "Id,LoadState,ActiveState,UnitFileState,FragmentPath,TriggeredBy,Type", names...)
	for _, one := range units {
		name := strings.TrimSuffix(one["Id"], ".service")
		// One of the owner's that nothing starts was started by hand.
		helper := one["UnitFileState"] == "static" && !strings.HasPrefix(one["FragmentPath"], "/etc/")
		if one["ActiveState"] == "inactive" && (helper || one["TriggeredBy"] != "" || one["Type"] == "dbus") {
			waiting = append(waiting, name)
		} else if one["LoadState"] == "loaded" {
			lost.startable = append(lost.startable, name)
		}
	}
	lost.Services = without(lost.Services, waiting)
	return lost, unlessAbsent(err)
}

func rebootAlert(server *sdk.Server, boot string, before, now, lost picture) sdk.Alert {
	var page phrase.Page
	var uptime float64
	if scan(server, []string{"cat", "/proc/uptime"}, &uptime) == nil {
		page.Line("The server has rebooted, and has been up for %s.", phrase.Span(time.Duration(uptime)*time.Second))
	} else {
		page.Line("The server has rebooted.")
	}
	var back, missing []string
	for _, kind := range []struct {
		noun              string
		before, now, lost []string
	}{
		{"service", before.Services, now.Services, lost.Services},
		{"container", before.Containers, now.Containers, lost.Containers},
		{"port", before.Ports, now.Ports, lost.Ports},
	} {
		if both := only(kind.now, func(name string) bool { return slices.Contains(kind.before, name) }); len(both) > 0 {
			back = append(back, phrase.Count(len(both), kind.noun))
		}
		if len(kind.lost) > 0 {
			missing = append(missing, phrase.Count(len(kind.lost), kind.noun)+" ("+someOf(kind.lost)+")")
		}
	}
	switch {
	case missing != nil:
		page.Line("Not back: %s.", strings.Join(missing, ", "))
		if back != nil {
			page.Line("Back: %s.", strings.Join(back, ", "))
		}
	case back != nil:
		page.Line("Everything is back: %s.", strings.Join(back, ", "))
	}
	alert := sdk.Alert{Subject: "boot " + boot, Text: strings.Join(page, " "), Once: true}
	if len(lost.startable) > 0 {
		alert.Fix = fix("restart-unit", "unit", lost.startable[0]+".service")
	} else if len(lost.Containers) > 0 {
		alert.Fix = fix("restart-container", "container", lost.Containers[0])
	}
	return alert
}
