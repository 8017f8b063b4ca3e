package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

const (
	noSites unavailable = "No site is served here."

	// After examinedTime no further site is tried.
	examinedTime = 10 * time.Second
	// nginxMemory is how old an error may be, and still be told of a site that answers.
	nginxMemory = 15 * time.Minute
	// nginxFault leaves out what any visitor can cause, such as a page that is missing.
	nginxFault = `\[(error|crit|alert)\] \d+#\d+: \*\d+ .*(upstream|Permission denied|Too many open files|No space left).*, client: `
)

var (
	// nginxError picks out the time, the message, the server, any upstream and the host that was asked for.
	nginxError    = regexp.MustCompile(`^\S+ (\S+) \[\w+\] \S+ \*\d+ (.*?), client: [^,]*, server: ([^,]*)(?:, request: "[^"]*")?(?:, upstream: "([^"]*)")?(?:, host: "([^":]*))?`)
	localUpstream = regexp.MustCompile(`^\w+://(?:127\.[\d.]+|\[::1\]):(\d+)`)
)

// examineSites visits the sites, beginning with those that the watcher last found unwell.
func examineSites(server *sdk.Server) (found []finding, err error) {
	var watched []site
	server.Recall("sites", &watched)
	sites, err := findSites(server, watched)
	if len(sites) == 0 && err == nil {
		return nil, noSites
	}
	unwell := only(sites, site.isUnwell)
	sites = append(unwell, slices.DeleteFunc(sites, site.isUnwell)...)
	started := server.Now()
	isLate := func() bool { return server.Now().Sub(started) > examinedTime }
	var responses []sdk.Response
	for i := range sites {
		if isLate() {
			err = fmt.Errorf("time ran out before %d of them", len(sites)-i)
			break
		}
		responses = append(responses, sites[i].ask(server))
	}
	// The logs are read after the visits, which may be the first to meet a fault.
	logs := logsWithFaults(server)
	for i, response := range responses {
		explain := len(found) < mostApart && (sites[i].Down != "" || !isLate())
		found = append(found, sites[i].examine(server, response, logs, explain)...)
	}
	return found, err
}

func (s site) examine(server *sdk.Server, response sdk.Response, logs []string, explain bool) (found []finding) {
	var told finding
	if explain {
		told = s.lastError(server, logs)
	}
	switch called := "The site " + s.name(); {
	case s.Down != "":
		told.Text = fmt.Sprintf("%s is down: %s.%s", called, s.Down, told.Text)
	case response.Milliseconds >= server.NumberSetting("site_seconds", math.Inf(1))*1000:
		told.Text = fmt.Sprintf("%s is slow: it took %.1f seconds to answer.%s", called, response.Milliseconds/1000, told.Text)
	case told.Evidence != nil:
		told.Text = fmt.Sprintf("%s answers with status %d now, but nginx has lately logged an error for it.%s", called, response.Status, told.Text)
	}
	if explain && s.Down == notListening {
		down := []trouble{{Alert: sdk.Alert{Subject: s.URL, Text: told.Text}}}
		start := blameNginx(server, down)
		told = finding{Text: down[0].Text, Fix: start}
	}
	if told.Text != "" {
		found = append(found, told)
	}
	if alert, bad := s.certificateAlert(server); bad {
		found = append(found, finding{Text: alert.Text, Fix: alert.Fix})
	}
	return found
}

// logsWithFaults returns the error logs in which nginx has lately told of one, so that no other is read for each site.
func logsWithFaults(server *sdk.Server) (paths []string) {
	logs, _ := listLogs(server, logFolder+"/nginx")
	logs = slices.DeleteFunc(logs, func(log sdk.Entry) bool {
		return log.Kind != "file" || !strings.Contains(log.Name, "error") || server.Now().Sub(log.Modified) > nginxMemory
	})
	for _, log := range first(logs, mostSources) {
		if path := logFolder + "/nginx/" + log.Name; faultsIn(server, path, "", 1) != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func faultsIn(server *sdk.Server, log, host string, most int) string {
	lines, _ := server.Read(log, sdk.Filter{Since: server.Now().Add(-nginxMemory), Contains: host, Pattern: nginxFault, Tail: most})
	return lines.Text
}

// lastError quotes nginx on the site. Its Text is sentences to add, on an upstream that is not there.
func (s site) lastError(server *sdk.Server, logs []string) (last finding) {
	host, _, _ := strings.Cut(strings.ReplaceAll(s.name(), "/", ":"), ":")
	for _, log := range logs {
		for _, line := range reversed(splitLines(faultsIn(server, log, host, searchedLines))) {
			parts := nginxError.FindStringSubmatch(line)
			if parts == nil || parts[3] != host && parts[5] != host {
				continue
			}
			upstream, _, _ := strings.Cut(parts[4], "?")
			last.Evidence = []string{strings.TrimSpace(phrase.Short(parts[1]+" "+parts[2], longestQuote) + " " + shortName(upstream))}
			if local := localUpstream.FindStringSubmatch(upstream); local != nil {
				last.Text, last.Fix = explainUpstream(server, local[1])
			}
			return last
		}
	}
	return last
}

func explainUpstream(server *sdk.Server, port string) (string, *sdk.Proposal) {
	number, _ := strconv.Atoi(port)
	if open, err := ports(server, portsInput{number}); err != nil || len(open.Listeners) > 0 {
		return portHolders(server, port), nil
	}
	text := fmt.Sprintf(" Nothing listens on port %d, where nginx sends its visitors.", number)
	stopped := stoppedServices(server)
	if len(stopped) == 0 {
		return text, nil
	}
	text += " Stopped in the last day, and still so: " + someOf(stopped) + "."
	if len(stopped) > 1 {
		return text, nil
	}
	return text, restartOf(stopped[0])
}
