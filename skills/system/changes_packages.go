package main

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
)

var (
	dpkgLine = regexp.MustCompile(`^(\S+ \S+) (install|upgrade|remove) ([^\s:]+)\S* (\S+) (\S+)`)

	packageVerbs = map[string]string{"install": "Installed", "upgrade": "Upgraded", "remove": "Removed"}
)

// sessionPause is the longest wait between two packages that are told together.
const sessionPause = 5 * time.Minute

// packages come from dpkg's log, which has them all. Only apt's says who asked.
func (r *changeReport) packages(server *sdk.Server) error {
	found, err := fileEntries(server, r.times, dpkgLine, "/var/log/dpkg.log")
	r.noteCut("packages", found)
	type batch struct {
		verb, by, versions string
		first, last        time.Time
		names              []string
	}
	var batches []*batch
	var sessions []aptSession
	if len(found.all) > 0 {
		sessions = r.aptSessions(server)
	}
	for _, line := range found.all {
		verb, name, from, to := line.groups[1], line.groups[2], line.groups[3], line.groups[4]
		by := whoAsked(sessions, line.time)
		at := slices.IndexFunc(batches, func(b *batch) bool { return b.verb == verb && b.by == by && line.time.Sub(b.last) <= sessionPause })
		if at < 0 {
			at = len(batches)
			batches = append(batches, &batch{verb: verb, by: by, first: line.time})
		}
		current := batches[at]
		current.names = appendNew(current.names, name)
		current.last = line.time
		current.versions = ""
		if len(current.names) == 1 {
			current.versions = map[string]string{"install": " " + to, "upgrade": " from " + from + " to " + to}[verb]
		}
	}
	for _, b := range batches {
		r.add(b.first, "package", "%s %s%s%s", packageVerbs[b.verb], someOf(b.names), b.versions, b.by)
	}
	return err
}

type aptSession struct {
	start, end time.Time
	by         string
}

func whoAsked(sessions []aptSession, at time.Time) string {
	for _, session := range sessions {
		if !at.Before(session.start) && !at.After(session.end) {
			return session.by
		}
	}
	return ""
}

// aptSessions does its best, since the packages are known without it.
func (r *changeReport) aptSessions(server *sdk.Server) (sessions []aptSession) {
	files, _ := volumesOf(server, "/var/log/apt/history.log", r.times)
	for _, file := range files {
		lines, _ := server.Read(file, sdk.Filter{Pattern: `^(Start-Date|Commandline|Requested-By|End-Date): `, Tail: mostLogEntries})
		var session aptSession
		for _, line := range splitLines(lines.Text) {
			switch key, value, _ := strings.Cut(line, ": "); key {
			case "Start-Date":
				session = aptSession{start: parseStamp(value, server.MachineNow())}
			case "Commandline":
				if strings.Contains(value, "unattended-upgrade") {
					session.by = ", automatically"
				}
			case "Requested-By":
				user, _, _ := strings.Cut(value, " ")
				session.by = ", by " + shortName(user)
			case "End-Date":
				session.end = parseStamp(value, server.MachineNow())
				if !session.start.IsZero() {
					sessions = append(sessions, session)
				}
			}
		}
	}
	return sessions
}
