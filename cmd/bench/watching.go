package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
	"aromba/internal/wire"
	"aromba/worker/charts"
	"aromba/worker/store"
)

func init() {
	benchmarks = slices.Concat(benchmarks,
		together(idleCost(true), benchmark{name: "idle/watching-cpu", unit: "% of a core"}, benchmark{name: "idle/watching-memory", unit: "MiB"}),
		together(idleCost(false), benchmark{name: "idle/unwatched-cpu", unit: "% of a core"}, benchmark{name: "idle/unwatched-memory", unit: "MiB"}),
		[]benchmark{
			{"idle/year-of-metrics", "MB", func() (float64, float64, error) { return yearOfMetrics(bundledMetrics) }},
			{"idle/year-of-invented-metrics", "MB", func() (float64, float64, error) { return yearOfMetrics(inventedMetrics) }}})
}

// idleCost takes the means of all processes and their children, with Telegram paired: for ten minutes
// with all watchers on, or for two with none. AROMBA_BENCH_MINUTES gives another length.
func idleCost(watching bool) func(*testbed.Instance) ([]pair, error) {
	return func(instance *testbed.Instance) ([]pair, error) {
		minutes, _ := strconv.Atoi(os.Getenv("AROMBA_BENCH_MINUTES"))
		usual := 2
		if watching {
			usual = 10
		}
		length := time.Duration(cmp.Or(minutes, usual)) * time.Minute
		telegram, err := faketelegram.Start("")
		if err != nil {
			return nil, err
		}
		defer telegram.Close()
		owner, upError := telegram.User("Ada"), instance.Up()
		_, err = instance.Pair(context.Background(), telegram.Private(owner), owner, telegram.Token, "--telegram", "--telegram-url", telegram.URL)
		worker := wire.NewClient(instance.Home.WorkerForRoot())
		if !watching {
			err = errors.Join(err, instance.Command("skill", "off", "system").Run())
		}
		// The first runs, which compile the module and learn the machine, are not idling.
		if err := errors.Join(upError, err, say(worker, "/check", "watcher")); err != nil {
			return nil, err
		}
		time.Sleep(time.Minute)

		processes := map[string]int{"Warden": instance.Warden(), "Worker": instance.Worker(), "relay": instance.Relay()}
		before, start := processorTimes(processes), time.Now()
		var mebibytes, samples float64
		// The samples come at random, so that they keep no step with the rounds.
		for ; time.Since(start) < length; time.Sleep(min(rand.N(time.Second), length-time.Since(start))) {
			mebibytes, samples = mebibytes+treeMemory(instance.Warden()), samples+1
		}
		var percent float64
		for name, after := range processorTimes(processes) {
			share := 100 * (after - before[name]).Seconds() / time.Since(start).Seconds()
			log.Printf("%s: %.3f%% of a core", name, share)
			percent += share
		}
		digest, err := wire.Digest.Send(context.Background(), worker, wire.Since{})
		if err == nil && (len(digest.Stalled) > 0 || watching != (time.Since(digest.LastRun) < 2*time.Minute)) {
			err = fmt.Errorf("the watchers did not do as meant: %+v", digest)
		}
		return []pair{{percent}, {mebibytes / samples}}, err
	}
}

// processorTimes has each process's own, and that of all the children that have ended.
func processorTimes(processes map[string]int) map[string]time.Duration {
	const tick = 10 * time.Millisecond
	times := map[string]time.Duration{}
	for name, process := range processes {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", process))
		_, fields, _ := strings.Cut(string(stat), ") ")
		for i, field := range strings.Fields(fields)[11:15] { // utime, stime, cutime, cstime
			ticks, _ := strconv.Atoi(field)
			times[[]string{name, "children"}[i/2]] += time.Duration(ticks) * tick
		}
	}
	return times
}

func treeMemory(process int) (mebibytes float64) {
	kibibytes, _ := strconv.Atoi(testbed.ProcessField(process, "smaps_rollup", "Pss"))
	for _, child := range testbed.Children(process) {
		mebibytes += treeMemory(child)
	}
	return mebibytes + float64(kibibytes)/1024
}

// bundledMetrics are the most that the system skill measures: 48 disks, 100 sites and 20 access logs.
func bundledMetrics(int) (_ wire.Skill, metrics []wire.Metric) {
	for name, subjects := range map[string]int{"disk": 48, "inodes": 48, "response": 100, "errors": 20, "memory": 1, "swap": 1, "cpu": 1, "steal": 1, "load": 1, "bans": 1} {
		for subject := range subjects {
			metrics = append(metrics, wire.Metric{Name: name, Subject: strconv.Itoa(subject), Value: 100 * rand.Float64()})
		}
	}
	return wire.Skill{ID: "system", Ours: true}, metrics
}

// inventedMetrics are as many as a call may return, with long names. Half come again, and half are new each time.
func inventedMetrics(run int) (_ wire.Skill, metrics []wire.Metric) {
	for i := range 1000 {
		metrics = append(metrics, wire.Metric{Name: fmt.Sprintf("%0100d", i+i/500*run*1000), Subject: strings.Repeat("x", 500), Value: rand.Float64()})
	}
	return wire.Skill{ID: "inventor", Name: "inventor"}, metrics
}

// yearOfMetrics sizes the database and its log when the history is as long as it gets. What would
// have been thinned by then is measured only as often as it is kept.
func yearOfMetrics(measure func(run int) (wire.Skill, []wire.Metric)) (megabytes, _ float64, err error) {
	folder, err := os.MkdirTemp(inMemory, "aromba-bench")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(folder)
	database, err := store.Open(filepath.Join(folder, "state.db"))
	if err != nil {
		return 0, 0, err
	}
	defer database.Close()
	err = measureForAYear(database, measure)
	files, _ := filepath.Glob(filepath.Join(folder, "*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			megabytes += float64(info.Size()) / 1e6
		}
	}
	return megabytes, 0, err
}

func measureForAYear(database *store.Store, measure func(run int) (wire.Skill, []wire.Metric)) error {
	end := time.Now()
	now := end.Add(-charts.Longest - 30*24*time.Hour)
	history, err := charts.Open(context.Background(), database, func() time.Time { return now })
	for run := 0; err == nil && now.Before(end); run++ {
		history.Record(measure(run))
		database.Save()
		history.Thin()
		switch left := end.Sub(now); {
		case left > 34*24*time.Hour:
			now = now.Add(6 * time.Hour)
		case left > 30*time.Hour:
			now = now.Add(30 * time.Minute)
		default:
			now = now.Add(time.Minute)
		}
	}
	return err
}
