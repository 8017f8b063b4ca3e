package survey

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/gate"
	"aromba/warden/state"
)

const (
	maxDomains = 20
	answerTime = 3 * time.Second

	// Traffic is sustained if in the last day busyHours each had busyHour requests that were served, or
	// all had busyDay. The probes that any address draws are mostly refused, and do not count.
	busyHours, busyHour, busyDay = 6, 100, 20_000
	maxLogLine                   = 1 << 20
	maxLogTail                   = 32 << 20
	maxLogs                      = 20
)

var (
	domainName     = manifests.LazyPattern(`^(?:[a-z0-9-]{1,63}\.){1,8}([a-z][a-z0-9-]{1,23})$`)
	privateEndings = setOf("local localhost localdomain internal intranet lan home corp test example invalid arpa")
	apacheName     = manifests.LazyPattern(`(?im)^\s*ServerName\s+(?:https?://)?([\w.-]+)`)
	// certificateFolders have a folder for each domain, whichever program serves it.
	certificateFolders = []string{"/etc/letsencrypt/live", "/var/lib/caddy/.local/share/caddy/certificates/acme-v02.api.letsencrypt.org-directory"}
	apacheLogs         = []string{"/var/log/apache2/access.log", "/var/log/apache2/other_vhosts_access.log"}
)

// origins returns the listener for each site that this machine may serve.
func (s *survey) origins() map[string]netip.AddrPort {
	var names []string
	for _, folder := range certificateFolders {
		names = append(names, s.names(folder, 100)...)
	}
	for _, site := range s.names("/etc/apache2/sites-enabled", 100) {
		// What is enabled is usually a link to the same name.
		for _, found := range apacheName().FindAllStringSubmatch(s.text("/etc/apache2/sites-enabled/"+site, "/etc/apache2/sites-available/"+site), 100) {
			names = append(names, found[1])
		}
	}
	origins := map[string]netip.AddrPort{}
	for _, name := range names {
		origins["http://"+name], origins["https://"+name] = netip.MustParseAddrPort("127.0.0.1:80"), netip.MustParseAddrPort("127.0.0.1:443")
	}
	maps.Copy(origins, s.order.Sites)
	return origins
}

// answeringDomains returns, sorted, the public names for which a listener of this machine's answers.
func (s *survey) answeringDomains(ctx context.Context) (domains []string) {
	// Half of the time is left for the logs.
	ctx, stop := context.WithTimeout(ctx, signsTime/2)
	defer stop()
	origins := s.origins()
	for _, origin := range slices.Sorted(maps.Keys(origins)) {
		address, err := url.Parse(strings.ToLower(origin))
		if err != nil || len(domains) == maxDomains || slices.Contains(domains, address.Hostname()) {
			continue
		}
		if name := domainName().FindStringSubmatch(address.Hostname()); name != nil && !privateEndings[name[1]] && answers(ctx, address, origins[origin]) {
			domains = append(domains, name[0])
		}
	}
	slices.Sort(domains)
	return domains
}

// answers looks no name up and follows no redirect, so nothing leaves the machine.
func answers(ctx context.Context, address *url.URL, listener netip.AddrPort) bool {
	ctx, stop := context.WithTimeout(ctx, answerTime)
	defer stop()
	transport := http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return gate.DialOwn(ctx, listener) },
		// Nothing is sent that needs keeping, and nothing in the answer is believed.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	request := &http.Request{Method: http.MethodHead, URL: address, Header: http.Header{"User-Agent": {"Aromba/" + wire.Version}}}
	response, err := transport.RoundTrip(request.WithContext(ctx))
	return err == nil && response.Body.Close() == nil
}

func domainReasons(domains []string) (reasons []state.Reason) {
	for _, domain := range domains {
		reasons = append(reasons, state.Reason{Key: "domain:" + domain, Text: "it serves " + domain})
	}
	return reasons
}

func (s *survey) trafficReasons(ctx context.Context, now time.Time) []state.Reason {
	logs := slices.Clone(apacheLogs)
	for _, log := range s.order.AccessLogs[:min(len(s.order.AccessLogs), maxLogs)] {
		if log, ok := s.inside(log); ok && !slices.Contains(logs, log) {
			logs = append(logs, log)
		}
	}
	var hours [24]int
	for _, log := range logs {
		for _, name := range []string{log, log + ".1"} {
			source, done := s.tail(name, maxLogTail)
			lines := bufio.NewScanner(source)
			// With its escapes, one request can pass the scanner's usual limit, and would hide all that follow.
			for lines.Buffer(nil, maxLogLine); ctx.Err() == nil && lines.Scan(); {
				if at, ok := servedAt(lines.Text()); ok && !at.After(now) && now.Sub(at) < 24*time.Hour {
					hours[now.Sub(at)/time.Hour]++
				}
			}
			done()
		}
	}
	var busy, total int
	for _, count := range hours {
		total += count
		if count >= busyHour {
			busy++
		}
	}
	if busy < busyHours && total < busyDay {
		return nil
	}
	return []state.Reason{{Key: "traffic", Text: fmt.Sprintf("it has served at least %s in the last day", wire.Count(total, "request"))}}
}

// servedAt returns the time of a line in the common log format, if that request succeeded and was not Aromba's own.
func servedAt(line string) (time.Time, bool) {
	_, rest, _ := strings.Cut(line, " [")
	stamp, rest, _ := strings.Cut(rest, `] "`)
	_, rest, _ = strings.Cut(rest, `" `)
	if !strings.HasPrefix(rest, "2") && !strings.HasPrefix(rest, "304") || strings.Contains(rest, `"Aromba/`) {
		return time.Time{}, false
	}
	at, err := time.Parse("02/Jan/2006:15:04:05 -0700", stamp)
	return at, err == nil
}
