package charts

import (
	"bytes"
	"flag"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/store"
)

var pictures = flag.String("pictures", "", "a folder to save the pictures in, to look at")

var system = wire.Skill{ID: "system", Name: "system", Ours: true}

type bed struct {
	*History
	*testing.T
	time time.Time
}

func newBed(t *testing.T) *bed {
	b := &bed{T: t, time: time.Date(2027, 3, 9, 14, 20, 0, 0, time.FixedZone("", 3600))}
	database, err := store.Open(t.TempDir() + "/state.db")
	testbed.Must(t, err)
	t.Cleanup(func() { database.Close() })
	b.History, err = Open(t.Context(), database, func() time.Time { return b.time })
	testbed.Must(t, err)
	return b
}

// measure records the subjects so many times, a step apart. NaN is no measurement.
func (b *bed) measure(name, unit string, times int, step time.Duration, value func(n, subject int) float64, subjects ...string) Chart {
	for n := range times {
		b.time = b.time.Add(step)
		for i, subject := range subjects {
			if value := value(n, i); !math.IsNaN(value) {
				b.Record(system, []wire.Metric{{Name: name, Subject: subject, Unit: unit, Value: value}})
			}
		}
	}
	b.store.Save()
	b.Thin()
	chart, err := b.Chart(b.Context(), name, subjects, Longest)
	testbed.Must(b.T, err)
	picture := chart.Picture()
	if size, err := png.DecodeConfig(bytes.NewReader(picture)); err != nil || size.Width != width {
		b.Errorf("%s has no picture: %v", name, err)
	}
	if *pictures != "" {
		testbed.Must(b.T, os.WriteFile(filepath.Join(*pictures, name+".png"), picture, 0o644))
	}
	return chart
}

func TestCharts(t *testing.T) {
	b := newBed(t)
	steady := func(value float64) func(int, int) float64 { return func(int, int) float64 { return value } }
	testbed.Has(t, b.measure("one", "%", 1, time.Minute, steady(92.44), "/").Sparklines(), " ▁]\nsteady at 92.4%")
	testbed.Has(t, b.measure("flat", "", 300, time.Minute, steady(0), "").Sparklines(), "["+strings.Repeat("▁", 60)+"]")
	testbed.Has(t, b.measure("slow", "ms", 9, 6*time.Hour, func(n, _ int) float64 { return float64(n * n * 50) }, "https://shop.example.com/a/long/way/down").Sparklines(),
		"▁▁▁", "0 to 3200 ms, last 3200 ms")
	b.measure("wild", "", 3, time.Minute, func(n, _ int) float64 { return []float64{math.MaxFloat64, -math.MaxFloat64, 5e-324}[n] }, "")

	disks := b.measure("disk", "%", 7*48, 30*time.Minute, func(n, disk int) float64 {
		if n > 100 && n < 150 {
			return math.NaN()
		}
		return float64(10*disk) + float64(n%200*disk)/60
	}, "/", "/boot", "/srv", "/home", "/mnt/volume_fra1_01/backups", "/var", "/data", "/opt")
	testbed.Has(t, disks.Summary(), "/opt\n70 to 93.2%", "And 2 more")
	if stretches := disks.stretches(disks.lines[0], 300); len(stretches) != 2 {
		t.Errorf("one gap made %d stretches", len(stretches))
	}
	testbed.Has(t, disks.Sparklines(), "▅        ▆")
}

func TestAYearIsThinnedAndKeepsItsPeaks(t *testing.T) {
	b := newBed(t)
	const hours = 450 * 24
	chart := b.measure("memory", "%", hours, time.Hour, func(n, _ int) float64 {
		return map[bool]float64{true: 99, false: math.Round(40 + 10*math.Sin(float64(n)/500))}[n == hours/2+1]
	}, "")
	testbed.Has(t, chart.Summary(), "30 to 99%")
	if all, err := b.store.Points(t.Context(), time.Time{}, b.time, 1); err != nil || len(all) > 368*4+32*24+2 || len(chart.stretches(chart.lines[0], 300)) != 1 {
		t.Errorf("want few points and no gap; got %d, %v", len(all), err)
	}
}

func TestAClockSetAheadLeavesTheHistory(t *testing.T) {
	b := newBed(t)
	b.measure("memory", "%", 20*4, 6*time.Hour, func(n, _ int) float64 { return float64(n) }, "")
	b.time = b.time.Add(500 * day)
	b.Thin()
	b.time = b.time.Add(-500 * day)
	all, err := b.store.Points(t.Context(), time.Time{}, b.time, 1)
	if testbed.Must(t, err); len(all) != 20*4 {
		t.Errorf("%d points are left", len(all))
	}
}

func TestEdgesASkillThatInventsNames(t *testing.T) {
	b, pets := newBed(t), wire.Skill{ID: "1", Name: "pets"}
	for n := range 3 * MaxSeries {
		b.Record(pets, []wire.Metric{{Name: "disk", Subject: fmt.Sprint(n)}})
	}
	b.time = b.time.Add(givesWayAfter + time.Hour)
	b.Record(pets, []wire.Metric{{Name: "cats"}})
	if got := b.Metrics(); len(got) != 2 || len(got["pets.disk"]) != MaxSeries-1 || len(got["pets.cats"]) != 1 {
		t.Errorf("got %v", got)
	}
	if b.Follow([]wire.Skill{system}); len(b.Metrics()) > 0 {
		t.Error("a skill that is gone keeps its metrics")
	}
}
