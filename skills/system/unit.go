package main

import (
	"slices"
	"strconv"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

// unitStatus is what "systemctl status" says, without its process tree.
type unitStatus struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Loaded      string `json:"loaded"`
	Active      string `json:"active"`
	// Facts are the lines that explain a state, such as a command that failed.
	Facts []string `json:"facts,omitempty"`
	Log   []string `json:"log,omitempty"`
}

func describeUnit(server *sdk.Server, name string) (unitStatus, error) {
	if !isName(name) {
		return unitStatus{}, sdk.Errorf(sdk.ErrInvalid, "%q is not a unit's name; give one such as nginx or backup.timer", name)
	}
	const noSuchUnit = 4
	output, err := run(server, sdk.Filter{}, "systemctl", "status", "--full", name)
	if output.Status == noSuchUnit && output.Text == "" {
		return unitStatus{}, unavailable("There is no service called " + name + " here. /services lists them.")
	}
	if err != nil {
		return unitStatus{}, err
	}
	return parseUnitStatus(output.Text), nil
}

// unitLog returns the last lines that a unit itself wrote, if they can be had.
func unitLog(server *sdk.Server, name string, lines int) (log string) {
	if isName(name) {
		log, _ = printed(server, "journalctl", "-b", "-q", "-o", "cat", "-n", strconv.Itoa(lines), "_SYSTEMD_UNIT="+name)
	}
	return log
}

// unitCalled begins a sentence, as in "The timer backup".
func unitCalled(name string) string {
	kind := name[strings.LastIndexByte(name, '.')+1:]
	return "The " + kind + " " + shortName(strings.TrimSuffix(name, "."+kind))
}

// restartable returns a service's short name. It is empty for a login or a container, and for what
// must not be restarted for one process's sake.
func restartable(unit string) string {
	name, isService := strings.CutSuffix(unit, ".service")
	if !isService || !isName(name) || name == "dbus" || strings.HasPrefix(name, "user@") || strings.HasPrefix(name, "aromba") {
		return ""
	}
	return name
}

func restartOf(unit string) *sdk.Proposal {
	if restartable(unit) == "" {
		return nil
	}
	return fix("restart-unit", "unit", unit)
}

func parseUnitStatus(text string) (status unitStatus) {
	head, log, _ := strings.Cut(text, "\n\n")
	title, head, _ := strings.Cut(head, "\n")
	status.Name, status.Description, _ = strings.Cut(withoutBullet(title), " - ")
	var facts []string
	for line := range strings.Lines(head) {
		line = strings.TrimSpace(line)
		switch key, value, _ := strings.Cut(line, ": "); key {
		case "Loaded":
			status.Loaded = value
		case "Active":
			status.Active = value
		case "Main PID", "Memory", "Status", "Condition", "Trigger", "Triggers", "TriggeredBy":
			facts = append(facts, line)
		case "Process":
			if !strings.HasSuffix(value, "status=0/SUCCESS)") {
				facts = append(facts, line)
			}
		}
	}
	status.Facts = budget{8, usualBytes / 3}.fit(facts, "")
	status.Log = budget{10, usualBytes * 2 / 3}.fitNewest(splitLines(log), "")
	return status
}

func (s unitStatus) String() string {
	var p phrase.Page
	p.Line("%s", s.Name)
	if s.Description != "" {
		p.Line("%s", phrase.Cut(s.Description, longestLine))
	}
	p.Paragraph("%s", phrase.Cut(s.Active, longestLine))
	// As in "loaded (/lib/systemd/system/ssh.service; enabled; preset: enabled)".
	switch loaded := strings.Split(strings.TrimSuffix(s.Loaded, ")"), "; "); {
	case !strings.HasPrefix(s.Loaded, "loaded"):
		p.Line("Not loaded: %s", phrase.Cut(s.Loaded, longestLine))
	case slices.Contains(loaded, "enabled"):
		p.Line("Starts at boot")
	case slices.Contains(loaded, "disabled"):
		p.Line("Not set to start at boot")
	}
	p.Lines(s.Facts)
	if len(s.Log) > 0 {
		p.Paragraph("Last log lines")
		p.Lines(s.Log)
		p.Paragraph("More: /logs %s", s.Name)
	}
	return p.String()
}

func showUnits(server *sdk.Server, properties string, names ...string) ([]map[string]string, error) {
	if names = slices.DeleteFunc(first(names, mostWatched), func(name string) bool { return !isName(name) }); len(names) == 0 {
		return nil, nil
	}
	return wholeTable(server, parseProperties, append([]string{"systemctl", "show", "--property=" + properties}, names...)...)
}

func howItEnded(result, status string) string {
	switch result {
	case "exit-code":
		if status == "0" {
			return ": one of its steps ended with an error"
		}
		return ": it ended with error code " + shortName(status)
	case "signal", "core-dump":
		return ": it was killed by signal " + shortName(status)
	case "oom-kill":
		return ": it ran out of memory"
	case "timeout", "watchdog":
		return ": it did not answer in time"
	case "start-limit-hit":
		return ": it was started too often, so systemd gave up"
	case "resources":
		return ": a file or something else that it needs is missing"
	}
	return ""
}
