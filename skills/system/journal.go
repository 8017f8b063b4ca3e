package main

import (
	"slices"
	"strconv"
	"strings"

	"aromba/sdk"
)

// A journal is the part of systemd's journal that a flag selects. The zero journal is all of it.
type journal struct{ flag, name string }

func (j journal) String() string {
	if j.name == "" {
		return "the system journal"
	}
	return "the journal of " + j.name
}

// journalsCalled looks for a unit, and then for a program that signs its lines with the name,
// as kernel and sshd do.
func journalsCalled(server *sdk.Server, name string, _ query) ([]logSource, error) {
	for _, candidate := range []journal{{"-u", name}, {"-t", name}} {
		if exists, err := candidate.hasEntries(server); err != nil {
			return nil, err
		} else if exists {
			return []logSource{candidate}, nil
		}
	}
	return nil, nil
}

func (j journal) hasEntries(server *sdk.Server) (bool, error) {
	found, err := j.newest(server, query{budget: budget{lines: 1}})
	return found.Text != "", err
}

// newest reads backwards, so that a search can stop at the last line that it needs. Read forwards,
// older versions of journalctl also take -n with --since to mean the first lines.
func (j journal) newest(server *sdk.Server, q query) (sdk.Lines, error) {
	command := append([]string{"journalctl", "-r", "-o", "short-iso", "--no-hostname"}, q.timeFlags("@")...)
	filter := q.filter()
	if j.name != "" {
		command = append(command, j.flag, j.name)
	} else if q.errors {
		command = append(command, "-p", "warning")
		filter.Pattern = ""
	}
	if filter == (sdk.Filter{}) {
		command = append(command, "-n", strconv.Itoa(q.budget.lines+1))
	}
	filter.Head = q.budget.lines + 1 // some versions start with a banner
	output, err := run(server, filter, command...)
	return sdk.Lines{Excerpt: output.Excerpt, Text: oldestFirst(output.Text)}, err
}

// oldestFirst turns the entries around, each with its indented further lines, and drops
// journalctl's remarks. The flag -q would drop those too, but also its word on what it may not read.
func oldestFirst(text string) string {
	var entries []string
	for _, line := range splitLines(text) {
		switch {
		case strings.HasPrefix(line, "-- "):
		case strings.HasPrefix(line, " ") && len(entries) > 0:
			entries[len(entries)-1] += line + "\n"
		default:
			entries = append(entries, line+"\n")
		}
	}
	slices.Reverse(entries)
	return strings.Join(entries, "")
}
