package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

const mostListeners = 100

type portsInput struct {
	Port int `json:"port,omitempty"`
}

type listeners struct {
	Port      int        `json:"port,omitempty"`
	Listeners []listener `json:"listeners"`
	More      int        `json:"more,omitempty"`
	Unread    unread     `json:"unread,omitzero"`
}

type listener struct {
	Protocol string `json:"protocol"`
	Address  string `json:"address"`
	Port     int    `json:"port"`
	// Program is empty for the kernel's sockets, and without root for those of other users.
	Program string `json:"program,omitempty"`
	PID     int    `json:"pid,omitempty"`
}

func portsCommand(server *sdk.Server, words []string) (any, error) {
	if len(words) == 0 {
		return ports(server, portsInput{})
	}
	port, err := strconv.Atoi(strings.TrimPrefix(words[0], ":"))
	if err != nil {
		return nil, sdk.Errorf(sdk.ErrInvalid, "%q is not a port; give a number, as in /ports 443", words[0])
	}
	return ports(server, portsInput{port})
}

func ports(server *sdk.Server, input portsInput) (listeners, error) {
	text, err := printed(server, "ss", "-tulpnH")
	if err != nil {
		return listeners{}, err
	}
	found, skipped := parseLines(text, parseListener)
	found = slices.DeleteFunc(found, func(l listener) bool { return input.Port != 0 && l.Port != input.Port })
	slices.SortStableFunc(found, func(a, b listener) int { return cmp.Or(a.Port-b.Port, cmp.Compare(a.Protocol, b.Protocol)) })
	return listeners{input.Port, first(found, mostListeners), max(len(found)-mostListeners, 0), skipped}, nil
}

// parseListener reads a line such as
//
//	tcp LISTEN 0 511 [::]:80 [::]:* users:(("nginx",pid=9,fd=6),("nginx",pid=8,fd=6))
func parseListener(line string) (listener, bool) {
	fields := strings.Fields(line)
	if len(fields) < 6 {
		return listener{}, false
	}
	colon := strings.LastIndexByte(fields[4], ':')
	port, err := strconv.Atoi(fields[4][colon+1:])
	if colon < 0 || err != nil {
		return listener{}, false
	}
	found := listener{Protocol: fields[0], Address: fields[4][:colon], Port: port}
	if _, users, ok := strings.Cut(line, `users:(("`); ok {
		found.Program, users, _ = strings.Cut(users, `",pid=`)
		pid, _, _ := strings.Cut(users, ",")
		if found.PID, err = strconv.Atoi(pid); err != nil {
			return listener{}, false
		}
	}
	return found, true
}

func (l listener) isLocal() bool {
	address := strings.TrimPrefix(strings.TrimPrefix(l.Address, "["), "::ffff:")
	return strings.HasPrefix(address, "127.") || strings.HasPrefix(address, "::1]") || strings.HasSuffix(address, "%lo")
}

// label gives the address only where the heading does not say enough.
func (l listener) label() string {
	label := strconv.Itoa(l.Port)
	if !l.isLocal() && !slices.Contains([]string{"0.0.0.0", "[::]", "*"}, l.Address) {
		label = l.Address + ":" + label
	}
	if l.Protocol != "tcp" {
		label += "/" + l.Protocol
	}
	return label
}

func (l listeners) String() string {
	var p phrase.Page
	l.tell(&p, "Open to the network, unless a firewall blocks it", false)
	l.tell(&p, "For this machine only", true)
	switch {
	case len(l.Listeners) == 0 && l.Port != 0:
		p.Line("Nothing listens on port %d.", l.Port)
	case len(l.Listeners) == 0:
		p.Line("Nothing listens on any port.")
	case l.More > 0:
		p.Paragraph("And %d more. Ask about one port: /ports 8080", l.More)
	}
	if slices.ContainsFunc(l.Listeners, func(one listener) bool { return one.Program == "" }) {
		p.Paragraph("Unnamed ones are the kernel's, or belong to a program that this user cannot see.")
	}
	l.Unread.tell(&p)
	return p.String()
}

// tell writes a line for each program, with all its ports.
func (l listeners) tell(p *phrase.Page, heading string, local bool) {
	var programs []string
	labels := map[string][]string{}
	for _, one := range l.Listeners {
		program := cmp.Or(one.Program, "unnamed")
		if l.Port != 0 && one.PID != 0 {
			program += " (pid " + strconv.Itoa(one.PID) + ")"
		}
		if one.isLocal() == local {
			programs = appendNew(programs, program)
			labels[program] = appendNew(labels[program], one.label())
		}
	}
	if len(programs) > 0 {
		p.Paragraph("%s", heading)
	}
	for _, program := range programs {
		p.Line("%s: %s", program, strings.Join(labels[program], ", "))
	}
}
