// Folder-growth is a watcher with state: it compares each folder with its size of a day before.
package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
)

// A history has each folder's sizes of the last day, oldest first.
type history map[string][]sample

type sample struct {
	Time      time.Time `json:"time"`
	Megabytes float64   `json:"megabytes"`
}

func watch(server *sdk.Server, last history) (history, error) {
	folders := server.Setting("folders")
	if len(folders) == 0 {
		folders = []string{"/var/log"}
	}
	next, now := history{}, time.Now()
	for _, folder := range folders {
		tree, err := server.Measure(sdk.Measure{Path: folder})
		if err != nil {
			server.Alert(sdk.Alert{Subject: folder, Text: "It cannot be measured: " + err.Error()})
			continue
		}
		samples := slices.DeleteFunc(last[folder], func(old sample) bool { return now.Sub(old.Time) > 24*time.Hour })
		// A sum that is not complete would pass for growth when the next one is.
		if !tree.Partial {
			samples = append(samples, sample{now, float64(tree.Bytes) / 1e6})
			server.Metric(sdk.Metric{Name: "size", Subject: folder, Value: float64(tree.Bytes), Unit: "bytes"})
		}
		if len(samples) == 0 {
			continue
		}
		next[folder] = samples
		if growth(samples) > server.NumberSetting("megabytes", 1000) {
			server.Alert(sdk.Alert{Subject: folder, Text: describe(folder, samples)})
		}
	}
	return next, nil
}

// report measures nothing. It reads what the watcher kept.
func report(server *sdk.Server, _ struct{}) (string, error) {
	var kept history
	if !server.Recall("sizes", &kept) || len(kept) == 0 {
		return "No folder has been measured yet.", nil
	}
	var lines []string
	for _, folder := range slices.Sorted(maps.Keys(kept)) {
		lines = append(lines, describe(folder, kept[folder]))
	}
	return strings.Join(lines, "\n"), nil
}

func growth(samples []sample) float64 {
	return samples[len(samples)-1].Megabytes - samples[0].Megabytes
}

func describe(folder string, samples []sample) string {
	newest := samples[len(samples)-1]
	return fmt.Sprintf("%s takes %.0f MB, %+.0f MB in %.0f h.", folder, newest.Megabytes, growth(samples), newest.Time.Sub(samples[0].Time).Hours())
}

func init() {
	sdk.Watcher("sizes", "Alerts when a folder has grown too much within a day", time.Hour, watch)
	sdk.Tool("growth", "Says how much each watched folder has grown within a day", report)
}

func main() { sdk.Main() }
