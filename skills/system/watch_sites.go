package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
)

func init() {
	sdk.Watcher("sites", "Alerts when a site is down or slow, or its certificate is bad or running out", time.Minute, watchSites)
}

const (
	mostSites = 100
	// The sites that were well take turns, so many in a run. All others are visited in each.
	sitesInTurn = 5
	// visitSeconds is how long a site gets to answer. After visitsTime no further one is tried.
	visitSeconds = 10
	visitsTime   = 30 * time.Second
)

var (
	downSites = crowd{subject: "many down", text: "%d sites are down: %s. Their web server may have stopped.", recovery: "Those sites are up again."}
	slowSites = crowd{subject: "many slow", text: "%d sites are slow: %s. The server may be overloaded.", recovery: "Those sites are quick again."}
	deadSites = crowd{subject: "many never up", text: "%d sites have not answered since I began to watch them: %s. I will not mention them again unless they have been up."}
)

// A site is what the visits to one address have found.
type site struct {
	URL     string    `json:"url"`
	Visited time.Time `json:"visited,omitzero"`
	WasUp   bool      `json:"was_up,omitempty"`
	// Down says why, and Failures counts the visits in a row that found it so.
	Down        string            `json:"down,omitempty"`
	Failures    int               `json:"failures,omitempty"`
	Slow        bool              `json:"slow,omitempty"`
	Certificate servedCertificate `json:"certificate,omitzero"`
}

// failuresToTell is how many visits in a row must fail, so that a deploy wakes nobody.
const failuresToTell = 2

func watchSites(server *sdk.Server, last []site) ([]site, error) {
	sites, err := findSites(server, last)
	if err != nil {
		return last, err
	}
	var down, slow, dead []trouble
	started, known := server.Now(), &knownFaults{server: server}
	for _, one := range dueSites(sites) {
		if server.Now().Sub(started) > visitsTime {
			break
		}
		one.visit(server, known)
		if !one.WasUp && one.Failures == failuresToTell {
			dead = append(dead, trouble{one.name(), sdk.Alert{Subject: "never up " + one.URL, Once: true,
				Text: fmt.Sprintf("The site %s has been down since I began to watch it: %s. I will not mention it again unless it has been up.", one.name(), one.Down)}})
		}
	}
	for _, one := range sites {
		if one.WasUp && one.Failures >= failuresToTell {
			down = append(down, trouble{one.name(), sdk.Alert{Subject: "down " + one.URL, Critical: true, After: 1,
				Text: fmt.Sprintf("The site %s is down: %s.", one.name(), one.Down), Recovery: "The site " + one.name() + " is up again."}})
		}
		// One that goes down has not become quick.
		if one.Slow && (one.Failures == 0 || server.Alerting(one.URL)) {
			slow = append(slow, trouble{one.name(), sdk.Alert{Subject: one.URL, After: 5, Chart: "response", Recovery: "The site " + one.name() + " is quick again.",
				Text: fmt.Sprintf("The site %s is slow: it has been taking over %s seconds to answer.", one.name(), server.TextSetting("site_seconds", ""))}})
		}
	}
	all := downSites
	all.fix = blameNginx(server, down)
	all.raise(server, down)
	slowSites.raise(server, slow)
	deadSites.raise(server, dead)
	checkCertificates(server, sites)
	return sites, nil
}

// blameNginx offers to start nginx for the sites that are down because it is not running.
func blameNginx(server *sdk.Server, down []trouble) (start *sdk.Proposal) {
	unheard := func(one trouble) bool {
		return strings.Contains(one.Text, notListening) && !slices.Contains(server.Setting("sites"), strings.TrimPrefix(one.Subject, "down "))
	}
	if !slices.ContainsFunc(down, unheard) {
		return nil
	}
	if nginx, _ := showUnits(server, "ActiveState", "nginx.service"); len(nginx) != 1 || nginx[0]["ActiveState"] == "active" {
		return nil
	}
	start = fix("restart-unit", "unit", "nginx.service")
	for i, one := range down {
		if unheard(one) {
			down[i].Text, down[i].Fix = strings.Replace(one.Text, notListening, "nginx, its web server, is not running", 1), start
		}
	}
	return start
}

// findSites puts the owner's addresses first. Of a name that is served both ways, it takes HTTPS.
func findSites(server *sdk.Server, last []site) (sites []site, err error) {
	served, err := server.Sites()
	for _, address := range slices.Concat(server.Setting("sites"), served.URLs) {
		name, plain := strings.CutPrefix(address, "http://")
		is := func(one site) bool { return isSameSite(one.URL, address) }
		hasHTTPS := plain && slices.Contains(served.URLs, address) && slices.Contains(served.URLs, "https://"+name)
		if len(sites) == mostSites || slices.ContainsFunc(sites, is) || hasHTTPS {
			continue
		}
		one := site{}
		if at := slices.IndexFunc(last, is); at >= 0 {
			one = last[at]
		}
		one.URL = address
		sites = append(sites, one)
	}
	// A file that is being edited must not make a site that is down seem to have recovered.
	if served.Partial && slices.ContainsFunc(last, func(one site) bool {
		return one.isUnwell() && !slices.ContainsFunc(sites, func(found site) bool { return found.URL == one.URL })
	}) {
		err = errors.New(`some of nginx's configuration can no longer be read; "nginx -t" over SSH shows a mistake in it`)
	}
	return sites, err
}

func isSameSite(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

func (s site) isUnwell() bool {
	return s.Slow || s.Failures > 0 && (s.WasUp || s.Failures < failuresToTell)
}

// dueSites returns those to visit now, the longest unvisited first.
func dueSites(sites []site) (due []*site) {
	for i := range sites {
		due = append(due, &sites[i])
	}
	slices.SortStableFunc(due, func(a, b *site) int { return a.Visited.Compare(b.Visited) })
	// Sites tend to fall together, and should then be one alert.
	if slices.ContainsFunc(sites, func(one site) bool { return one.WasUp && one.Failures == 1 }) {
		return due
	}
	turns := 0
	return slices.DeleteFunc(due, func(one *site) bool {
		if one.isUnwell() || one.Visited.IsZero() {
			return false
		}
		turns++
		return turns > sitesInTurn
	})
}
