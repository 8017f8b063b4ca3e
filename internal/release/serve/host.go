// Package serve is a release host that also answers the long poll, takes reports and moves the
// rollout. It holds no key, and never looks at who is calling.
package serve

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"aromba/internal/release"
	"aromba/internal/release/publish"
)

const (
	// MaxPolls is how many polls are held. Any more are answered at once, as by a plain web server.
	MaxPolls = 20_000

	reportsPerSecond = 100
	reportBurst      = 1000
)

// A Host serves a site.
type Host struct {
	site    publish.Site
	now     func() time.Time
	log     *log.Logger
	started time.Time
	polls   chan struct{}
	limiter *rate.Limiter

	lock    sync.Mutex
	notices []byte
	// changed is closed when the notices change.
	changed chan struct{}
	tally   *tally
	// watching holds the releases that reports could halt.
	watching map[string]bool
}

// New returns a host that keeps its nightly totals in a file. It acts only when [Host.Look] is called.
func New(site publish.Site, totalsFile string, now func() time.Time, log *log.Logger) (*Host, error) {
	tally, err := newTally(totalsFile, now())
	return &Host{site: site, now: now, log: log, started: now(), tally: tally, changed: make(chan struct{}),
		polls: make(chan struct{}, MaxPolls), limiter: rate.NewLimiter(reportsPerSecond, reportBurst)}, err
}

// Run looks every second, until the context ends.
func (h *Host) Run(ctx context.Context) {
	var last string
	for ticks := time.Tick(time.Second); ; {
		if err := h.Look(); err == nil {
			last = ""
		} else if err.Error() != last {
			last = err.Error()
			h.log.Print(last)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// Look ends the polls if the notices have changed, and moves or halts each release.
func (h *Host) Look() error {
	h.lock.Lock()
	defer h.lock.Unlock()
	now := h.now()
	notices, err := h.site.Read(release.NoticesFile)
	if err == nil && string(notices) != string(h.notices) {
		close(h.changed)
		h.notices, h.changed = notices, make(chan struct{})
	}
	return errors.Join(err, h.tally.turn(now), h.moveRollout(now))
}

// A site is flat. A key that was left in it by mistake stays in it.
var served = regexp.MustCompile(`^\w[\w.+~-]{0,127}$`)

func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-cache")
	switch name := strings.TrimPrefix(r.URL.Path, "/"); {
	case name == release.ReportPath && r.Method == http.MethodPost:
		h.report(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		http.Error(w, "this can only be read", http.StatusMethodNotAllowed)
	case name == release.NoticesFile:
		h.poll(w, r)
	case served.MatchString(name) && !strings.HasSuffix(name, ".key") && !strings.HasSuffix(name, ".new"):
		h.file(w, r, name)
	default:
		http.NotFound(w, r)
	}
}

func (h *Host) file(w http.ResponseWriter, r *http.Request, name string) {
	info, err := os.Lstat(h.site.Path(name))
	if errors.Is(err, os.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		http.NotFound(w, r)
		return
	}
	file, err := os.Open(h.site.Path(name))
	if err != nil {
		// Never a 404: to a server, a missing rollout means that nothing is halted.
		http.Error(w, "this cannot be read now", http.StatusServiceUnavailable)
		return
	}
	defer file.Close()
	http.ServeContent(w, r, name, time.Time{}, file)
}

func (h *Host) poll(w http.ResponseWriter, r *http.Request) {
	ctx, end := context.WithTimeout(r.Context(), release.LongPoll)
	defer end()
	select {
	case h.polls <- struct{}{}:
		defer func() { <-h.polls }()
	default:
		end()
	}
	notices, changed, err := h.currentNotices()
	for err == nil && ctx.Err() == nil && r.URL.Query().Get("seen") == release.Mark(notices) {
		select {
		case <-changed:
			notices, changed, err = h.currentNotices()
		case <-ctx.Done():
		}
	}
	if err != nil {
		http.Error(w, "this cannot be read now", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Write(notices)
}

// currentNotices reads the file itself, since a new server takes its first answer for all that is past.
func (h *Host) currentNotices() ([]byte, <-chan struct{}, error) {
	h.lock.Lock()
	defer h.lock.Unlock()
	notices, err := h.site.Read(release.NoticesFile)
	return notices, h.changed, err
}

func (h *Host) report(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(io.LimitReader(r.Body, release.MaxReport+1))
	report, err := release.ParseReport(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	h.lock.Lock()
	defer h.lock.Unlock()
	now := h.now()
	if err := h.tally.turn(now); err != nil {
		h.log.Print(err)
	}
	// A flood must not crowd out the reports that would halt a release. Those end with the halt.
	if !h.limiter.AllowN(now, 1) && !(h.watching[report.Version] && h.tally.isNew(report)) {
		http.Error(w, "too many reports", http.StatusTooManyRequests)
		return
	}
	h.tally.add(report, h.watching[report.Version], now)
	w.WriteHeader(http.StatusNoContent)
}
