// Package charts keeps the history of the watchers' metrics, and draws it: as a picture for a
// phone, and as sparklines for a terminal.
package charts

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"aromba/internal/wire"
	"aromba/worker/store"
)

const (
	// A skill has at most so many series. A year of one takes about 100 KB.
	MaxOurSeries = 250
	MaxSeries    = 100
	// A series that has been silent for this long gives its place to a new one, if there is no other.
	givesWayAfter = 7 * day
	// Longest is as far back as a chart can go.
	Longest = 400 * day

	day = 24 * time.Hour
)

// A series is the measurements of one metric and subject.
type series struct {
	ID            int64
	Name, Subject string
	Unit          string
	// Day is when it was last measured, roughly, so that this is not written each minute.
	Day time.Time
}

// A shelf has one skill's series.
type shelf struct {
	// Prefix is a stranger's name and a dot, so that its metrics cannot pass for Aromba's.
	Prefix string
	Series []*series
}

// A History is safe for concurrent use.
type History struct {
	store *store.Store
	now   func() time.Time

	mutex   sync.Mutex
	shelves map[string]*shelf
	// lastID only rises, so the points of a series that is gone belong to no other, and age away.
	lastID  int64
	thinned time.Time
}

// Open returns the history in a store. now gives the time in the owner's zone.
func Open(ctx context.Context, database *store.Store, now func() time.Time) (h *History, err error) {
	h = &History{store: database, now: now}
	if h.shelves, err = store.RecallAll[*shelf](ctx, database, store.Series); err != nil {
		return nil, err
	}
	return h, database.Recall(ctx, store.Counters, "series", &h.lastID)
}

// Record adds a run's metrics, but for those of a skill that has too many.
func (h *History) Record(skill wire.Skill, metrics []wire.Metric) {
	if len(metrics) == 0 {
		return
	}
	now := h.now()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	own, most := cmp.Or(h.shelves[skill.ID], &shelf{}), MaxOurSeries
	h.shelves[skill.ID] = own
	if !skill.Ours {
		own.Prefix, most = skill.Name+".", MaxSeries
	}
	changed := false
	for _, metric := range metrics {
		s := own.find(metric.Name, metric.Subject)
		if s == nil && own.makeRoom(most, now) {
			h.lastID++
			s = &series{ID: h.lastID, Name: metric.Name, Subject: metric.Subject}
			own.Series = append(own.Series, s)
		} else if s == nil {
			continue
		}
		if s.Unit != metric.Unit || now.Sub(s.Day).Abs() >= day {
			s.Unit, s.Day, changed = metric.Unit, now, true
		}
		h.store.AddPoint(s.ID, now, metric.Value, own.hasTrend(s))
	}
	if changed {
		h.store.Keep(store.Counters, "series", h.lastID)
		h.store.Keep(store.Series, skill.ID, own)
	}
}

func (s *shelf) find(name, subject string) *series {
	for _, one := range s.Series {
		if one.Name == name && one.Subject == subject {
			return one
		}
	}
	return nil
}

func (s *shelf) makeRoom(most int, now time.Time) bool {
	if len(s.Series) < most {
		return true
	}
	at := slices.IndexFunc(s.Series, func(one *series) bool { return now.Sub(one.Day) > givesWayAfter })
	if at >= 0 {
		s.Series = slices.Delete(s.Series, at, at+1)
	}
	return at >= 0
}

// Thin makes old points fewer, once an hour. If the disk is full, that can wait for the next.
func (h *History) Thin() {
	now := h.now()
	h.mutex.Lock()
	due := now.Sub(h.thinned).Abs() >= time.Hour
	if due {
		h.thinned = now
	}
	h.mutex.Unlock()
	if due {
		h.store.Thin(now)
	}
}

// Follow forgets the series of skills that are no longer installed.
func (h *History) Follow(skills []wire.Skill) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for id := range h.shelves {
		if !slices.ContainsFunc(skills, func(skill wire.Skill) bool { return skill.ID == id }) {
			delete(h.shelves, id)
			h.store.Forget(store.Series, id)
		}
	}
}

// Metrics returns the subjects of each metric that has a history, by the name that charts it.
func (h *History) Metrics() map[string][]string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	metrics := map[string][]string{}
	for _, own := range h.shelves {
		for _, s := range own.Series {
			metrics[own.Prefix+s.Name] = append(metrics[own.Prefix+s.Name], s.Subject)
		}
	}
	return metrics
}

// Chart returns a metric's history over a period that ends now, for some of its subjects.
func (h *History) Chart(ctx context.Context, metric string, subjects []string, period time.Duration) (Chart, error) {
	chart := Chart{Metric: metric, Until: h.now()}
	wanted := map[int64]*line{}
	h.mutex.Lock()
	for _, own := range h.shelves {
		for _, s := range own.Series {
			if own.Prefix+s.Name == metric && slices.Contains(subjects, s.Subject) {
				chart.Unit, wanted[s.ID] = s.Unit, &line{subject: s.Subject}
			}
		}
	}
	h.mutex.Unlock()
	// They are asked for together, since reading one series takes reading all.
	points, err := h.store.Points(ctx, chart.Until.Add(-period), chart.Until, slices.Collect(maps.Keys(wanted))...)
	if err != nil {
		return chart, err
	}
	for _, point := range points {
		wanted[point.Series].points = append(wanted[point.Series].points, point)
	}
	for _, l := range wanted {
		if len(l.points) > 0 {
			chart.lines = append(chart.lines, *l)
		}
	}
	chart.arrange(period)
	return chart, nil
}
