package serve

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"aromba/internal/layout"
	"aromba/internal/release"
)

const (
	day = 24 * time.Hour

	// maxServers is how many are told apart for each watched release, and for all others together.
	maxServers = 20_000
	// maxKinds bounds the lines of a night's totals. The rest are summed as "other".
	maxKinds  = 200
	maxNights = 400
	// ordinaryNights is how many nights say what an ordinary day is.
	ordinaryNights = 14
)

// A Night is all that lasts of a day's reports.
type Night struct {
	Date string `json:"date"`
	// Partial is set if the host did not run all day.
	Partial bool `json:"partial,omitempty"`
	// Servers is how many reported, leaving out the publisher's own freeze.
	Servers int `json:"servers"`
	// Reports counts by version, step and trigger.
	Reports map[string]int `json:"reports"`
}

// A server is an install id, hashed with a key that is never written down.
type server [8]byte

// unwatched stands for every version that is not being rolled out.
const unwatched = ""

// A tally knows who has reported in the last day, and only totals of the days before.
type tally struct {
	file   string
	key    []byte
	recent map[string]map[server]time.Time
	today  Night
	nights []Night
	turned time.Time
}

func newTally(file string, now time.Time) (*tally, error) {
	t := &tally{file: file, key: []byte(rand.Text()), recent: map[string]map[server]time.Time{}, today: newNight(now, true), turned: now}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return t, t.save()
	} else if err == nil {
		err = json.Unmarshal(text, &t.nights)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the totals in %s: %w; restore the file, or remove it to start anew", file, err)
	}
	return t, nil
}

func newNight(now time.Time, partial bool) Night {
	return Night{Date: now.UTC().Format(time.DateOnly), Partial: partial, Reports: map[string]int{}}
}

func (t *tally) hash(install string) server {
	hash := hmac.New(sha256.New, t.key)
	hash.Write([]byte(install))
	return server(hash.Sum(nil))
}

// isNew reports whether a report on a watched release would add a server to its count.
func (t *tally) isNew(report release.Report) bool {
	_, known := t.recent[report.Version][t.hash(report.Install)]
	return !known && report.Trigger != release.PublishersFreeze && len(t.recent[report.Version]) < maxServers
}

func (t *tally) add(report release.Report, watched bool, now time.Time) {
	kind := fmt.Sprintf("%s, %s, %s", report.Version, report.Step, report.Trigger)
	if t.today.Reports[kind] == 0 && len(t.today.Reports) >= maxKinds {
		kind = "other"
	}
	t.today.Reports[kind]++
	version := unwatched
	if watched {
		version = report.Version
	}
	if t.recent[version] == nil {
		t.recent[version] = map[server]time.Time{}
	}
	if report.Trigger != release.PublishersFreeze && len(t.recent[version]) < maxServers {
		t.recent[version][t.hash(report.Install)] = now
	}
}

// turn ends the day at midnight, UTC, and forgets a server a day after its last report.
func (t *tally) turn(now time.Time) (err error) {
	if now.Truncate(time.Minute).Equal(t.turned.Truncate(time.Minute)) {
		return nil
	}
	if midnight := t.turned.Truncate(day); !now.Truncate(day).Equal(midnight) {
		for version := range t.recent {
			t.today.Servers += t.reporting(version, midnight)
		}
		t.nights = append(t.nights[max(0, len(t.nights)+1-maxNights):], t.today)
		t.today = newNight(now, !now.Truncate(day).Equal(midnight.Add(day)))
		err = t.save()
	}
	t.turned = now
	for _, servers := range t.recent {
		maps.DeleteFunc(servers, func(_ server, last time.Time) bool { return now.Sub(last) > day })
	}
	maps.DeleteFunc(t.recent, func(_ string, servers map[server]time.Time) bool { return len(servers) == 0 })
	return err
}

func (t *tally) save() error {
	text, _ := json.MarshalIndent(append([]Night{}, t.nights...), "", "  ") // plain values always encode
	if err := layout.Save(t.file, append(text, '\n'), 0o600); err != nil {
		return fmt.Errorf("saving the totals: %w", err)
	}
	return nil
}

// reporting returns how many servers have reported on a version since a time.
func (t *tally) reporting(version string, since time.Time) (count int) {
	for _, last := range t.recent[version] {
		if !last.Before(since) {
			count++
		}
	}
	return count
}

// ordinary returns how many servers report on an ordinary day. It is a median, which a bad day does
// not move. Before the first whole day, the servers that have no new release stand in.
func (t *tally) ordinary() float64 {
	var counts []int
	for _, night := range slices.Backward(t.nights) {
		if !night.Partial && len(counts) < ordinaryNights {
			counts = append(counts, night.Servers)
		}
	}
	if counts == nil {
		return float64(len(t.recent[unwatched]))
	}
	slices.Sort(counts)
	return float64(counts[(len(counts)-1)/2])
}
