package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/sdk"
)

func init() {
	sdk.Watcher("cpu_use", "Alerts when the processors stay busy, or the hosting provider withholds them", time.Minute, watchCPU)
}

// sustainedSeconds is ten minutes, less a little for runs that are not evenly spaced.
const sustainedSeconds = 570

var (
	cpuThresholds   = thresholds{setting: "cpu", slack: 15}
	stealThresholds = thresholds{setting: "steal", slack: 10}
)

type cpuRecord struct {
	Boot int64 `json:"boot"`
	// Samples go back to the newest that is ten minutes old.
	Samples []cpuSample `json:"samples"`
	// Seconds has the processor time of the processes that had most at the last run, while a culprit is sought.
	Seconds map[string]int64 `json:"seconds,omitempty"`
	Busy    wording          `json:"busy,omitzero"`
	Stolen  wording          `json:"stolen,omitzero"`
}

// A cpuSample has the time, and the kernel's counts of ticks since it started.
type cpuSample struct {
	Time   int64 `json:"t"`
	Busy   int64 `json:"b"`
	Stolen int64 `json:"s"`
	All    int64 `json:"a"`
}

func (s cpuSample) since(earlier cpuSample) (busy, stolen float64) {
	all := float64(max(s.All-earlier.All, 1))
	return min(float64(s.Busy-earlier.Busy)*100/all, 100), min(float64(s.Stolen-earlier.Stolen)*100/all, 100)
}

func watchCPU(server *sdk.Server, record cpuRecord) (cpuRecord, error) {
	output, err := run(server, sdk.Filter{Pattern: `^(cpu |btime |\d)`}, "cat", "/proc/loadavg", "/proc/stat")
	if err != nil {
		return record, err
	}
	load, boot, now, err := parseCPU(output.Text)
	if err != nil {
		return record, err
	}
	server.Metric(sdk.Metric{Name: "load", Value: load})
	now.Time = server.Now().Unix()
	if len(record.Samples) > 0 {
		// The time of the boot is worked out from the clock, and wavers by a second.
		last := record.Samples[len(record.Samples)-1]
		hasRebooted := max(boot-record.Boot, record.Boot-boot) > 5
		hasGoneBack := now.Time < last.Time || now.Busy < last.Busy || now.Stolen < last.Stolen || now.All < last.All
		if hasRebooted || hasGoneBack {
			record = cpuRecord{}
		} else if now.All > last.All {
			busy, stolen := now.since(last)
			server.Metric(sdk.Metric{Name: "cpu", Value: tenths(busy), Unit: "%"})
			server.Metric(sdk.Metric{Name: "steal", Value: tenths(stolen), Unit: "%"})
		}
	}
	record.Boot = boot
	record.Samples = append(record.Samples, now)
	for len(record.Samples) > 1 && now.Time-record.Samples[1].Time >= sustainedSeconds {
		record.Samples = record.Samples[1:]
	}
	if len(record.Samples) > 20 { // it is being run by hand, again and again
		record.Samples = slices.Delete(record.Samples, 19, 20)
	}
	if now.Time-record.Samples[0].Time >= sustainedSeconds {
		busy, stolen := now.since(record.Samples[0])
		record.judgeBusy(server, busy)
		record.judgeStolen(server, stolen)
	}
	return record, nil
}

// parseCPU reads /proc/loadavg followed by /proc/stat. Waiting for a disk is not being busy.
func parseCPU(text string) (load float64, boot int64, sample cpuSample, err error) {
	var user, nice, system, idle, waiting, interrupts, soft int64
	_, ticks, _ := strings.Cut(text, "\ncpu ")
	_, badLoad := fmt.Sscan(text, &load)
	_, badTicks := fmt.Sscan(ticks, &user, &nice, &system, &idle, &waiting, &interrupts, &soft, &sample.Stolen)
	if badLoad != nil || badTicks != nil {
		return 0, 0, sample, errors.New("/proc/loadavg and /proc/stat do not give the load and the processors' times")
	}
	sample.Busy = user + nice + system + interrupts + soft
	sample.All = sample.Busy + idle + waiting + sample.Stolen
	return load, kernelFigures(ticks)["btime"], sample, nil
}

// judgeBusy gives its alert no Subject, like the metric that is its chart.
func (r *cpuRecord) judgeBusy(server *sdk.Server, busy float64) {
	now := wording{Level: cpuThresholds.judge(server, "", busy), Figure: busy, Time: server.Now()}
	if now.Level == fine {
		r.Busy, r.Seconds = wording{}, nil
		return
	}
	if now.outdates(r.Busy, 10, time.Hour) {
		now.Text = fmt.Sprintf("The processors have been %.0f%% busy for ten minutes or more, so the server may be slow.", busy)
		if r.Seconds == nil {
			// ps averages over a process's life, so it takes two runs to see which one is busy now.
			r.Seconds, _ = busiestSince(server, nil)
			if r.Busy.Text == "" {
				r.Busy.Text = now.Text
			}
		} else {
			if _, command := busiestSince(server, r.Seconds); command != "" {
				now.Text += fmt.Sprintf(" The busiest program is %s.", programOf(command))
			}
			r.Busy, r.Seconds = now, nil
		}
	} else {
		r.Seconds = nil
	}
	server.Alert(sdk.Alert{Text: r.Busy.Text, Critical: now.Level == critical, Chart: "cpu", Recovery: "The processors are no longer overloaded."})
}

// busiestSince returns the seconds that the heaviest processes have had, and the command of the one
// that has gained most on an earlier such answer.
func busiestSince(server *sdk.Server, earlier map[string]int64) (seconds map[string]int64, command string) {
	output, _ := run(server, sdk.Filter{Head: 100}, "ps", "axo", "pid,times,etimes,args", "--sort=-times", "--no-headers")
	seconds = map[string]int64{}
	var most int64
	for line := range strings.Lines(output.Text) {
		if fields := splitFields(line, 4); len(fields) == 4 {
			had, _ := strconv.ParseInt(fields[1], 10, 64)
			age, _ := strconv.Atoi(fields[2])
			seconds[fields[0]] = had
			if before, known := earlier[fields[0]]; (known || age < 120) && had-before > most {
				most, command = had-before, fields[3]
			}
		}
	}
	return seconds, command
}

func (r *cpuRecord) judgeStolen(server *sdk.Server, stolen float64) {
	now := wording{Level: stealThresholds.judge(server, "steal", stolen), Figure: stolen, Time: server.Now()}
	if now.Level == fine {
		r.Stolen = wording{}
		return
	}
	if now.outdates(r.Stolen, 10, time.Hour) {
		now.Text = fmt.Sprintf("Your hosting provider has withheld %.0f%% of this server's processor time for ten minutes or more (\"steal\"). "+
			"Either its machine is overloaded, or your plan's share is used up.", stolen)
		r.Stolen = now
	}
	server.Alert(sdk.Alert{Subject: "steal", Text: r.Stolen.Text, Recovery: "The server gets its processor time again."})
}
