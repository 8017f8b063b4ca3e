package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
	"aromba/skills/internal/when"
)

const (
	// A stack trace can put this many lines after the one that matters.
	searchedLines = 30
	longestQuote  = 200
)

var (
	portTaken  = regexp.MustCompile(`(?i)address already in use|EADDRINUSE|port is already allocated`)
	fallenLine = journalPattern("systemd", `(\S+\.service): Failed with result '([a-z-]+)'`)
	endedLine  = journalPattern("systemd", `(\S+\.service): (?:Deactivated successfully|Succeeded)`)
	digits     = regexp.MustCompile(`\d+`)
	// timeOfDay has numbers that would pass for ports 22, 25 and 53.
	timeOfDay   = regexp.MustCompile(`(\d{4}[-/]\d\d[-/]\d\d.)?\d\d:\d\d:\d\d`)
	dockerStamp = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT\S+ `)
)

// examineServices puts the latest to fail first, since a server often has units that failed long ago.
func examineServices(server *sdk.Server) (found []finding, err error) {
	down, err := unitsDown(server)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(down, func(_, how string) bool { return how == "activating" })
	fallen, _ := journalEntries(server, when.Range{Since: server.Now().Add(-recently)}, fallenLine, "_PID=1")
	falls := map[string][]entry{}
	var names []string
	for _, line := range slices.Backward(fallen.all) {
		if name := line.groups[1]; !passingUnit.MatchString(name) {
			names = appendNew(names, name)
			falls[name] = append(falls[name], line)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(down)) {
		names = appendNew(names, name)
	}
	var others []string
	for _, name := range names {
		switch fell := falls[name]; {
		case len(found) == mostApart:
			others = append(others, strings.TrimSuffix(name, ".service"))
		case down[name] != "":
			found = append(found, explainUnit(server, name, down[name]))
		default:
			found = append(found, finding{Text: fmt.Sprintf("%s is not failed now, but failed %s in the last hour, last at %s (%s).", unitCalled(name),
				phrase.Count(len(fell), "time"), fell[0].time.In(server.Now().Location()).Format("15:04:05"), fell[0].groups[2])})
		}
	}
	if len(others) > 0 {
		found = append(found, finding{Text: "Also failed, now or in the last hour: " + someOf(others) + "."})
	}
	return found, nil
}

func explainUnit(server *sdk.Server, name, how string) finding {
	text, facts := unitCalled(name)+" has failed", map[string]string{}
	if how == "auto-restart" {
		text = unitCalled(name) + " has crashed and is waiting to restart"
	}
	if shown, _ := showUnits(server, "Result,ExecMainStatus,User,MemoryMax,StateChangeTimestamp", name); len(shown) == 1 {
		facts = shown[0]
	}
	text += howItEnded(facts["Result"], facts["ExecMainStatus"]) + "."
	if since := facts["StateChangeTimestamp"]; since != "" {
		text += " That was " + shortName(since) + "."
	}
	if limit, err := strconv.ParseInt(facts["MemoryMax"], 10, 64); err == nil && facts["Result"] == "oom-kill" {
		text += " Its limit is " + phrase.Size(limit) + " (MemoryMax)."
	}
	log := unitLog(server, name, searchedLines)
	if user := facts["User"]; user != "" && strings.Contains(strings.ToLower(log), "permission denied") {
		text += " It runs as the user " + shortName(user) + "."
	}
	if portTaken.MatchString(log) {
		// Python does not say which port, but its command line may.
		status, _ := run(server, sdk.Filter{Pattern: `^ *Process: `}, "systemctl", "status", "--full", name)
		text += portHolders(server, log+status.Text)
	}
	if facts["Result"] == "exit-code" {
		text += " A restart helps only once the cause is gone."
	}
	return finding{text, tellingLines(log), restartOf(name)}
}

// tellingLines picks a log's last complaints, or else its last lines. Indented ones are a stack trace's.
func tellingLines(log string) []string {
	var all, complaints []string
	for _, line := range reversed(splitLines(log)) {
		if line == "" || line[0] == ' ' || line[0] == '\t' || strings.HasPrefix(line, "Traceback (") {
			continue
		}
		quote := phrase.Short(line, longestQuote)
		all = appendNew(all, quote)
		if troubleWords.MatchString(line) || portTaken.MatchString(line) {
			complaints = appendNew(complaints, quote)
		}
	}
	if len(complaints) > 0 {
		all = complaints
	}
	return reversed(first(all, 3))
}

// portHolders returns sentences to add, on who has the ports whose numbers are in a text.
func portHolders(server *sdk.Server, text string) string {
	open, err := ports(server, portsInput{})
	if err != nil {
		return ""
	}
	numbers := digits.FindAllString(timeOfDay.ReplaceAllString(text, ""), -1)
	var named, all []string
	for _, one := range open.Listeners {
		all = appendNew(all, fmt.Sprintf("%d %s", one.Port, one.Program))
		if one.PID != 0 && len(named) < 2 && slices.Contains(numbers, strconv.Itoa(one.Port)) {
			if holder, _ := tasks(server, "-p", strconv.Itoa(one.PID)); len(holder) == 1 {
				named = appendNew(named, fmt.Sprintf(" Port %d is held by %v.", one.Port, holder[0]))
			}
		}
	}
	if len(named) == 0 && len(all) > 0 {
		return " Ports in use now: " + someOf(all) + "."
	}
	return strings.Join(named, "")
}

// stoppedServices returns those that were stopped in the last day and have stayed so, the latest first.
func stoppedServices(server *sdk.Server) (stopped []string) {
	found, _ := journalEntries(server, when.Range{Since: server.Now().Add(-day)}, endedLine, "_PID=1", "-b")
	var names []string
	for _, line := range slices.Backward(found.all) {
		if name := line.groups[1]; !passingUnit.MatchString(name) && !routineUnit.MatchString(name) {
			names = appendNew(names, name)
		}
	}
	units, _ := showUnits(server, "Id,ActiveState,Type,TriggeredBy", names...)
	for _, unit := range units {
		// Jobs end by themselves, as does what the bus, a timer or a socket starts on demand.
		if unit["ActiveState"] == "inactive" && !slices.Contains([]string{"", "oneshot", "dbus"}, unit["Type"]) && unit["TriggeredBy"] == "" {
			stopped = append(stopped, unit["Id"])
		}
	}
	return stopped
}

func examineContainers(server *sdk.Server) (found []finding, err error) {
	listed, err := awakeContainers(server)
	for _, one := range listed {
		// Docker keeps containers that ended long ago.
		lately := one.rank() == 2 && (strings.Contains(one.Status, "second") || strings.Contains(one.Status, "minute") || strings.Contains(one.Status, "hour"))
		if one.rank() != 0 && !lately {
			continue
		}
		told := finding{Text: fmt.Sprintf("The container %s is in trouble: %s.", shortName(one.Name), shortName(one.Status)), Fix: fix("restart-container", "container", one.Name)}
		if len(found) < mostApart {
			if details, _ := inspect(server, []string{one.Name}); details[one.Name]["OOMKilled"] == "true" {
				told.Text += " It was killed for lack of memory."
			}
			log, _ := containerLog(one.Name).newest(server, query{budget: budget{lines: searchedLines}})
			told.Evidence = tellingLines(dockerStamp.ReplaceAllString(log.Text, ""))
		}
		found = append(found, told)
	}
	return found, err
}
