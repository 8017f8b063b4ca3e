package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

func init() {
	sdk.Watcher("disk_space", "Alerts when a disk is nearly full, will soon be, has gone read-only or hangs", time.Minute, watchDisks)
}

// mostWatchedDisks keeps a run within the caps on alerts and state. The mounts nearest the root come first.
const mostWatchedDisks = 48

var diskThresholds = thresholds{setting: "disk", slack: 3}

// otherPeoplesPlaces hold the filesystems in memory that are sized for one container, login or secret.
var otherPeoplesPlaces = strings.Fields(`/proc /sys /snap /run/credentials /run/user /run/snapd /run/containerd /run/docker
	/var/lib/docker /var/lib/containers /var/lib/kubelet /var/lib/lxd /var/lib/incus /var/snap`)

// A diskRecord is what is remembered of a disk for as long as it stays mounted.
type diskRecord struct {
	// Writable is set once it has been seen so.
	Writable bool    `json:"writable,omitempty"`
	Trend    trend   `json:"trend,omitzero"`
	Said     wording `json:"said,omitzero"`
}

func watchDisks(server *sdk.Server, last map[string]diskRecord) (map[string]diskRecord, error) {
	all, err := mountedDisks(server)
	if err != nil {
		return nil, err
	} else if len(all) == 0 {
		return nil, errors.New("no disk was found, not even the main one; check that /proc is mounted")
	}
	next, hunt := map[string]diskRecord{}, newSpaceHunt(server, all)
	for _, f := range ownDisks(all) {
		subject := shownPath(f.Mount)
		record := last[subject]
		if f.silent {
			server.Alert(f.silence())
		} else if record.Writable = record.Writable || !f.readOnly; record.Writable {
			record.judge(server, f, hunt)
		}
		if f.readOnly && record.Writable {
			server.Alert(sdk.Alert{Subject: subject + " read-only", Critical: true, Text: f.turnedReadOnly(), Recovery: f.called() + " can be written to again."})
		}
		if said := record.Said; said.Level > fine {
			alert := sdk.Alert{Subject: subject, Text: said.Text, Critical: said.Level == critical, Fix: said.Fix, Chart: "disk",
				Recovery: f.called() + " is no longer running out of room."}
			if said.Trouble == "inodes" {
				alert.Chart = "inodes"
			}
			server.Alert(alert)
		}
		next[subject] = record
	}
	return next, nil
}

func ownDisks(all []filesystem) []filesystem {
	return first(slices.DeleteFunc(slices.Clone(all), func(f filesystem) bool {
		return f.Type == "tmpfs" && slices.ContainsFunc(otherPeoplesPlaces, func(place string) bool { return isUnder(f.Mount, place) })
	}), mostWatchedDisks)
}

// judge makes one alert at most of space, inodes and the trend.
func (r *diskRecord) judge(server *sdk.Server, f filesystem, hunt *spaceHunt) {
	subject := shownPath(f.Mount)
	now := wording{Level: diskThresholds.judge(server, subject, float64(f.fullness())), Figure: f.Bytes.exact(), Time: server.Now()}
	// What is in memory comes and goes too fast for a trend, and is seldom worth a history.
	inMemory := f.Type == "tmpfs"
	if !inMemory {
		r.Trend.add(now.Time, f.Bytes.exact())
		now.Trouble = r.Trend.foretell(server.NumberSetting("disk_hours", 0))
	}
	if !inMemory || f.fullness() >= 50 || now.Level > fine || server.Alerting(subject) {
		server.Metric(sdk.Metric{Name: "disk", Subject: subject, Value: tenths(f.Bytes.exact()), Unit: "%"})
		if f.Inodes.Total > 0 {
			server.Metric(sdk.Metric{Name: "inodes", Subject: subject, Value: tenths(f.Inodes.exact()), Unit: "%"})
		}
	}
	if now.Level > fine && f.Inodes.Percent > f.Bytes.Percent {
		now.Trouble, now.Figure = "inodes", f.Inodes.exact()
	} else if now.Trouble != "" {
		now.Level = max(now.Level, warning)
	}
	switch {
	case now.Level == fine:
		now = wording{}
	case !now.outdates(r.Said, 1, 6*time.Hour):
		return
	case now.Trouble == "inodes":
		now.Text = hunt.tooManyFiles(f)
	default:
		now.Text = f.howFull()
		if now.Trouble != "" && now.Level < critical {
			now.Text = fmt.Sprintf("%s is %d%% full, and at this pace will run out within %s.", f.called(), f.Bytes.Percent, now.Trouble)
		}
		culprit, cleanup := hunt.search(f)
		now.Text, now.Fix = strings.TrimSpace(now.Text+" "+culprit), cleanup
	}
	r.Said = now
}

// called begins a sentence about the filesystem.
func (f filesystem) called() string {
	switch {
	case f.Mount == "/":
		return "The main disk"
	case f.Type == "tmpfs":
		return "The memory disk at " + shownPath(f.Mount)
	}
	return "The disk at " + shownPath(f.Mount)
}

func (f filesystem) howFull() string {
	return fmt.Sprintf("%s is %d%% full, with %s left.", f.called(), f.Bytes.Percent, phrase.Amount(f.Bytes.Free))
}

func (f filesystem) turnedReadOnly() string {
	return f.called() + " has become read-only, so nothing can be saved on it. Unless you did that, Linux has met a disk error: see /logs kernel."
}

func (f filesystem) silence() sdk.Alert {
	text := f.called() + " does not answer, so any program that uses it will hang."
	if f.fault != "" {
		text = fmt.Sprintf("%s cannot be used: %s.", f.called(), f.fault)
	}
	return sdk.Alert{Subject: shownPath(f.Mount) + " not answering", After: 3, Recovery: f.called() + " is no longer stuck.",
		Text: fmt.Sprintf("%s Check on %s, which it is mounted from.", text, shownPath(cmp.Or(f.Device, f.Type)))}
}
