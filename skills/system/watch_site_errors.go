package main

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"time"

	"aromba/sdk"
)

func init() {
	sdk.Watcher("site_errors", "Alerts when many requests to nginx end in a server error", 5*time.Minute, watchSiteErrors)
}

const (
	mostAccessLogs = 20
	leastRequests  = 100
	leastErrors    = 10
	plentyRequests = 500
	// requestMemory is how long a quiet site has to gather enough of them to judge by.
	requestMemory = time.Hour

	// requestLine fits the common and combined formats. Aromba's own visits have a probe.
	requestLine = `^[^"]*"[^"]*" (?P<class>\d)\d\d \S+(?: "[^"]*" "(?P<probe>Aromba/)?)?`
)

var failingLogs = crowd{subject: "many", text: "Many visits end in a server error, in %d access logs: %s.", recovery: "The sites' errors are back to normal."}

// traffic counts the requests in one access log.
type traffic struct {
	Log  string `json:"log"`
	From string `json:"from"`
	// Requests and Errors are those that have come since Began, and are not yet enough to judge.
	Began    time.Time `json:"began"`
	Requests int64     `json:"requests,omitempty"`
	Errors   int64     `json:"errors,omitempty"`
	// Percent is the last judgement.
	Percent float64 `json:"percent,omitempty"`
	// Unread counts the lines in another format since the last that could be read, up to leastRequests.
	Unread int64 `json:"unread,omitempty"`
}

func watchSiteErrors(server *sdk.Server, last []traffic) (next []traffic, err error) {
	served, err := server.Sites()
	if err != nil {
		return last, err
	}
	var troubles []trouble
	known := &knownFaults{server: server}
	readable := append([]string{logFolder}, server.Setting("folders")...)
	logs := only(served.AccessLogs, func(log string) bool {
		return slices.ContainsFunc(readable, func(folder string) bool { return isUnder(log, folder) })
	})
	for _, log := range first(logs, mostAccessLogs) {
		counted := traffic{Log: log, From: sdk.FromEnd, Began: server.Now()}
		if at := slices.IndexFunc(last, func(one traffic) bool { return one.Log == log }); at >= 0 {
			counted = last[at]
		}
		// A fence is the owner's wish, and no fault.
		if err := counted.count(server); errors.Is(err, sdk.ErrMissing) || errors.Is(err, sdk.ErrRefused) {
			continue
		} else if err != nil {
			return last, err
		}
		if (counted.Errors > 0 || counted.Percent > 0) && !server.Alerting(log) && known.haveLog(log) {
			counted.Requests, counted.Errors, counted.Percent = 0, 0, 0
		}
		next = append(next, counted)
		if level := (thresholds{"site_errors", 1}).judge(server, log, counted.Percent); level > fine && counted.Percent > 0 {
			troubles = append(troubles, trouble{path.Base(log), sdk.Alert{Subject: log, Critical: level == critical, Chart: "errors",
				Text:     fmt.Sprintf("About %d%% of recent requests to the web server ended in a server error (5xx). See which with /traffic 5xx 1h %s", roughly(int64(math.Ceil(counted.Percent))), log),
				Recovery: "The errors in " + shortName(path.Base(log)) + " are back to normal."}})
		}
	}
	failingLogs.raise(server, troubles)
	return next, nil
}

func (t *traffic) count(server *sdk.Server) error {
	tally, err := scanOn(server, sdk.Scan{Path: t.Log, From: t.From, Filter: sdk.Filter{Pattern: requestLine}, By: []string{"class", "probe"}})
	if err != nil {
		return err
	}
	t.From = tally.Next
	t.noteUnread(server, tally)
	for _, group := range tally.Groups {
		if len(group.Key) == 2 && group.Key[1] == "" {
			t.Requests += group.Count
			if group.Key[0] == "5" {
				t.Errors += group.Count
			}
		}
	}
	// Enough errors prove a high share, and enough requests without them a low one.
	enough := t.Requests >= leastRequests && t.Errors >= leastErrors || t.Requests >= plentyRequests
	if !enough && server.Now().Sub(t.Began).Abs() < requestMemory {
		return nil
	}
	percent := 100 * float64(t.Errors) / float64(max(t.Requests, 1))
	if t.Requests > 0 {
		server.Metric(sdk.Metric{Name: "errors", Subject: t.Log, Value: percent, Unit: "%"})
	}
	// A few errors start no alert, but they keep one from ending.
	if !enough && !server.Alerting(t.Log) {
		percent = 0
	}
	*t = traffic{Log: t.Log, From: t.From, Began: server.Now(), Percent: percent, Unread: t.Unread}
	return nil
}

// noteUnread says once that a log cannot be judged, since silence would pass for having no errors.
func (t *traffic) noteUnread(server *sdk.Server, tally sdk.Tally) {
	before := t.Unread
	t.Unread = min(before+tally.Unmatched, leastRequests)
	if tally.Lines > 0 {
		t.Unread = 0
	}
	if before < leastRequests && t.Unread == leastRequests {
		server.Alert(sdk.Alert{Subject: "unread " + t.Log, Once: true,
			Text: "The access log " + shownPath(t.Log) + " is not in nginx's usual format, so I cannot tell you when its visits end in server errors."})
	}
}

// scanOn starts afresh from a place that this Warden cannot read, as after a restore from a backup.
func scanOn(server *sdk.Server, scan sdk.Scan) (sdk.Tally, error) {
	tally, err := server.Scan(scan)
	if errors.Is(err, sdk.ErrInvalid) && scan.From != sdk.FromEnd {
		scan.From = sdk.FromEnd
		return server.Scan(scan)
	}
	return tally, err
}
