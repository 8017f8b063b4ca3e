package alerts

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
	"aromba/worker/store"
)

func TestEdges(t *testing.T) {
	database, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
	testbed.Must(t, err)
	defer database.Close()
	d, err := Open(t.Context(), database, time.Now)
	testbed.Must(t, err)
	report := func(skill string, count int) {
		var alerts []wire.Alert
		for i := range count {
			alerts = append(alerts, wire.Alert{Subject: fmt.Sprint(i), Text: "It is full", After: 1})
		}
		d.Observe(Source{SkillID: skill, Skill: skill}, alerts, nil)
	}
	edge.Try(t, maxOpen, "cut", func(size int) error {
		report(fmt.Sprint(size), size)
		return edge.Cut(slices.ContainsFunc(d.Incidents, func(i *incident) bool { return i.Own }), nil)
	})
	edge.Try(t, int(LongestSnooze.Hours()), "at most", func(size int) error { return edge.Of(d.Snooze(1, time.Duration(size)*time.Hour)) })
	d.Mutes = make([]mute, maxMutes-1)
	edge.Try(t, maxMutes, "200 alerts", func(size int) error { return edge.Of(d.Mute(int64(size - maxMutes + 1))) })
	edge.Try(t, maxOutbox, "cut", func(size int) error {
		d.Chat, d.Outbox = "paired", nil
		for i := range size {
			d.post(Message{Key: fmt.Sprint(i), Text: "It is full"})
		}
		return edge.Cut(len(d.Outbox) < size, nil)
	})
	edge.Try(t, ourRingsAnHour, "cut", func(size int) error {
		ours := &incident{topic: topic{Source: Source{SkillID: fmt.Sprint("ours", size), Ours: true}}}
		return edge.Times(size, func() error { return edge.Cut(!d.allow(ours, criticals), nil) })
	})
	forgets := func(count int, age time.Duration) error {
		d.Incidents = nil
		for range count {
			d.Incidents = append(d.Incidents, &incident{Ended: d.now.Add(-age), Away: 1, Settled: true})
		}
		d.forgetPast("")
		return edge.Cut(len(d.Incidents) < count, nil)
	}
	edge.Try(t, maxPast, "cut", func(size int) error { return forgets(size, 0) })
	edge.Try(t, int(week.Seconds()), "cut", func(size int) error { return forgets(1, time.Duration(size)*time.Second) })
}
