package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"aromba/sdk"
)

const portsWatcher = "new_ports"

func init() {
	sdk.Watcher(portsWatcher, "Tells of a port that has newly opened to the network", 2*time.Minute, watchPorts)
}

const (
	// A port has opened or closed once so many runs in a row have found it so.
	steadyRuns = 3
	// firstEphemeral is where the ports begin that the kernel hands out by itself.
	firstEphemeral = 32768
	portMemory     = 30 * day
	mostPorts      = 300
	mostPortEvents = 100
)

var newPorts = crowd{subject: "many", text: "%d new ports are open to the network, unless a firewall blocks them: %s. /ports shows them."}

type portsState struct {
	// Since is the time from which Events is whole.
	Since  time.Time   `json:"since,omitzero"`
	Ports  []openPort  `json:"ports,omitempty"`
	Events []portEvent `json:"events,omitempty"`
}

type openPort struct {
	Port    int    `json:"port"`
	UDP     bool   `json:"udp,omitempty"`
	Program string `json:"program,omitempty"`
	Open    bool   `json:"open,omitempty"`
	// Known is set once it has been open.
	Known bool `json:"known,omitempty"`
	// Runs counts those in a row that have found it otherwise than Open says, the first at Changed.
	Runs    int       `json:"runs,omitempty"`
	Changed time.Time `json:"changed,omitzero"`
}

type portEvent struct {
	Time   time.Time `json:"time"`
	Port   string    `json:"port"`
	Opened bool      `json:"opened,omitempty"`
}

func (p openPort) is(other openPort) bool { return p.Port == other.Port && p.UDP == other.UDP }

func (p openPort) number() string {
	if p.UDP {
		return strconv.Itoa(p.Port) + "/udp"
	}
	return strconv.Itoa(p.Port)
}

func (p openPort) String() string {
	return fmt.Sprintf("%s (%s)", p.number(), shortName(cmp.Or(p.Program, "unnamed")))
}

func watchPorts(server *sdk.Server, state portsState) (portsState, error) {
	found, err := publicPorts(server, "-tulnH")
	// To name the programs, ss reads through every process.
	isToBeAdded := func(port openPort) bool {
		return !slices.ContainsFunc(state.Ports, port.is) && len(state.Ports) < mostPorts
	}
	if slices.ContainsFunc(found, isToBeAdded) {
		found, err = publicPorts(server, "-tulpnH")
	}
	if err != nil {
		return state, unlessAbsent(err)
	}
	now, learning := server.Now(), state.Since.IsZero()
	if learning {
		state.Since = now
	}
	for _, port := range found {
		if isToBeAdded(port) {
			port.Open, port.Known = learning, learning
			state.Ports = append(state.Ports, port)
		}
	}
	var opened []trouble
	for i := range state.Ports {
		port := &state.Ports[i]
		if !port.turns(slices.ContainsFunc(found, port.is), now) {
			continue
		}
		state.Events = append(state.Events, portEvent{port.Changed, port.String(), port.Open})
		if !port.Known && !state.hasMoved(*port, found) {
			opened = append(opened, trouble{port.String(), sdk.Alert{Subject: "port " + port.number(), Once: true,
				Text: fmt.Sprintf("A new port is open to the network, unless a firewall blocks it: %s. If you did not set that up, look into it with /ports %d", port, port.Port)}})
		}
		port.Known = true
	}
	state.Ports = slices.DeleteFunc(state.Ports, func(port openPort) bool {
		closedFor := now.Sub(port.Changed)
		isLongGone := closedFor > portMemory || port.Port >= firstEphemeral && closedFor > time.Hour
		return !port.Open && port.Runs == 0 && (!port.Known || isLongGone)
	})
	if extra := len(state.Events) - mostPortEvents; extra > 0 {
		state.Since, state.Events = state.Events[extra].Time, state.Events[extra:]
	}
	newPorts.raise(server, opened)
	return state, nil
}

// turns takes one more look into account, and reports whether the port has now opened or closed.
func (p *openPort) turns(listening bool, now time.Time) bool {
	if listening == p.Open {
		p.Runs = 0
		return false
	}
	p.Runs++
	if p.Runs == 1 {
		p.Changed = now
	} else if p.Runs == steadyRuns {
		p.Open, p.Runs = listening, 0
	}
	return p.Runs == 0
}

// hasMoved reports whether a program has only been handed another port than before its restart.
func (s portsState) hasMoved(port openPort, found []openPort) bool {
	return port.isHandedOut() && slices.ContainsFunc(s.Ports, func(old openPort) bool {
		return old.Known && old.isHandedOut() && old.Program == port.Program && !slices.ContainsFunc(found, old.is)
	})
}

func (p openPort) isHandedOut() bool {
	return p.Port >= firstEphemeral || p.Port >= firstAppPort && p.Port <= lastAppPort
}

// publicPorts leaves out the UDP ports on which clients wait for answers, DHCP's among them.
func publicPorts(server *sdk.Server, flags string) (ports []openPort, err error) {
	listeners, err := wholeTable(server, byLine(parseListener), "ss", flags)
	for _, one := range listeners {
		port := openPort{Port: one.Port, UDP: one.Protocol == "udp", Program: one.Program}
		isClient := port.UDP && (port.Port >= firstEphemeral || port.Port == 68 || port.Port == 546)
		if !one.isLocal() && !isClient && !slices.ContainsFunc(ports, port.is) {
			ports = append(ports, port)
		}
	}
	return ports, err
}
