package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"aromba/internal/testbed"
	"aromba/warden/survey"
)

// scanFiles is the size of the tree. Its first tenth is the small one.
const scanFiles = 1_000_000

func init() {
	benchmarks = append(benchmarks, together(scanAgainstFind,
		benchmark{name: "scan", unit: "ms"},
		benchmark{name: "scan/memory-100k", unit: "MiB"},
		benchmark{name: "scan/memory-1m", unit: "MiB"})...)
}

// scanAgainstFind times the scan's own process, at idle priority, over a tree in memory. No name
// there has an ending that would spare the scan a stat.
func scanAgainstFind(instance *testbed.Instance) ([]pair, error) {
	top, err := os.MkdirTemp(inMemory, "aromba-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(top)
	if err := errors.Join(writeTree(top+"/small", scanFiles/10, ""), writeTree(top+"/rest", scanFiles*9/10, "")); err != nil {
		return nil, err
	}
	scan := func(top string) (string, error) {
		report, err := survey.Run(context.Background(), survey.Order{Top: top, Release: instance.Release}, func(string) bool { return false })
		return strconv.Itoa(report.Files), err
	}
	times, err := race(5, func() (string, error) { return scan(top) }, func() (string, error) {
		sizes, err := exec.Command("find", top, "-xdev", "-type", "f", "-printf", `%s\n`).Output()
		return strconv.Itoa(bytes.Count(sizes, []byte("\n"))), err
	})
	pairs := []pair{times}
	for _, tree := range []string{top + "/small", top} {
		peak, fault := peakOfChild(func() error {
			_, err := scan(tree)
			return err
		})
		pairs, err = append(pairs, pair{peak}), errors.Join(err, fault)
	}
	return pairs, err
}

// peakOfChild returns the most memory, in MiB, that the scan's process held during some work.
func peakOfChild(work func() error) (peak float64, err error) {
	done := make(chan error)
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			return peak, err
		case <-time.After(2 * time.Millisecond):
		}
		for _, child := range testbed.Children(os.Getpid()) {
			// Until it has started its program, a child shares this one's memory.
			if name := testbed.ProcessField(child, "status", "Name"); name == "aromba-warden" {
				var kibibytes float64
				fmt.Sscan(testbed.ProcessField(child, "status", "VmHWM"), &kibibytes)
				peak = max(peak, kibibytes/1024)
			}
		}
	}
}
