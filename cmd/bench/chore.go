package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// Our figure runs from the owner's yes to the result: the journal, the search for secrets, the
// cage and the saving of originals, but not the rehearsal. Home and files are on disk.
func init() {
	row := func(name, unit string, measure func(choreBed) (float64, float64, error)) benchmark {
		return benchmark{name, unit, func() (float64, float64, error) {
			return onInstance(onDisk, func(instance *testbed.Instance) (float64, float64, error) {
				bed := choreBed{instance, wire.NewClient(instance.Home.WardenForRoot()), filepath.Join(string(instance.Home), "tree")}
				// The first answer also waits out the compiling of skills.
				if err := errors.Join(os.Mkdir(bed.tree, 0o755), instance.Up(), say(wire.NewClient(instance.Home.WorkerForRoot()), "/disk", "% full")); err != nil {
					return 0, 0, err
				}
				return measure(bed)
			})
		}}
	}
	benchmarks = append(benchmarks, row("chore/empty", "ms", choreEmpty), row("chore/fences", "ms", choreFences), row("chore/undoable", "ms", choreUndoable),
		row("chore/many", "ms", choreMany("a line\n")), row("chore/many-empty", "ms", choreMany("")),
		row("chore/many-memory", "MiB", choreManyMemory))
}

type choreBed struct {
	*testbed.Instance
	warden *wire.Client
	tree   string
}

func (b choreBed) add(body string) error {
	_, err := wire.AddChore.Send(context.Background(), b.warden, wire.Script{Script: fmt.Appendf(nil,
		"#!/bin/sh\n# name: bench\n# summary: For timing\n# safety: red\n# touches: %s\n# max_changes: 1000000\n# timeout: 1h\n%s\n", b.tree, body)})
	return err
}

func lastStep[Arguments any](b choreBed, request wire.Request[Arguments, wire.Step], arguments Arguments) (card *wire.Card, err error) {
	err = request.Stream(context.Background(), b.warden, arguments, func(step wire.Step, _ []byte) bool {
		card = step.Card
		return !step.Done
	})
	if err == nil && card.Failed {
		err = errors.New(card.Text)
	}
	return card, err
}

// run times the chore, which must change the given number of files. between runs after the rehearsal.
func (b choreBed) run(files int, between func() error) (time.Duration, error) {
	card, err := lastStep(b, wire.ProposeChore, wire.ChoreRun{Name: "bench"})
	if err == nil && between != nil {
		err = between()
	}
	if err != nil {
		return 0, err
	}
	time.Sleep(20 * time.Millisecond) // for the kernel to finish with the rehearsal's namespaces
	start := time.Now()
	result, err := lastStep(b, wire.AnswerCard, wire.Answer{Pick: wire.Pick{Card: card.ID, Choice: card.Yes()}})
	if err == nil && result.Report.Files != files {
		err = fmt.Errorf("the chore changed %d files, not %d", result.Report.Files, files)
	}
	return time.Since(start), err
}

// plant makes files, a thousand to a folder.
func (b choreBed) plant(files int, content string) error {
	defer unix.Sync()
	for i := range files {
		folder := filepath.Join(b.tree, strconv.Itoa(i/1000))
		if i%1000 == 0 {
			os.Mkdir(folder, 0o755)
		}
		if err := os.WriteFile(fmt.Sprintf("%s/report-%d.txt", folder, i%1000), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// inTurns returns the median milliseconds of two sides that take turns.
func inTurns(rounds int, sides ...func() (time.Duration, error)) (ours, peer float64, err error) {
	var times [2][]float64
	for range rounds {
		for i, side := range sides {
			elapsed, err := side()
			if err != nil {
				return 0, 0, err
			}
			times[i] = append(times[i], milliseconds(elapsed))
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	return times[0][rounds/2], times[1][rounds/2], nil
}

func timed(command ...string) (time.Duration, error) {
	return median(1, exec.Command(command[0], command[1:]...).Run)
}

func choreEmpty(b choreBed) (ours, peer float64, err error) {
	if err := b.add(":"); err != nil {
		return 0, 0, err
	}
	return inTurns(41, func() (time.Duration, error) { return b.run(0, nil) }, func() (time.Duration, error) {
		time.Sleep(20 * time.Millisecond)
		return timed("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-all", "/bin/sh", "-c", ":")
	})
}

// choreFences is choreEmpty with 1,000 fences of 100 files each, against itself with none. Half of them
// lie in what the chore reads, and so need masks.
func choreFences(b choreBed) (ours, peer float64, err error) {
	shown, beside := b.tree+"-shown", b.tree+"-beside"
	run := func() (float64, error) {
		typical, _, err := inTurns(21, func() (time.Duration, error) { return b.run(0, nil) }, func() (time.Duration, error) { return 0, nil })
		return typical, err
	}
	if err := errors.Join(os.Mkdir(shown, 0o755), b.add("# reads: "+shown+"\n:")); err != nil {
		return 0, 0, err
	}
	if peer, err = run(); err != nil {
		return 0, 0, err
	}
	for i := 0; i < 1000 && err == nil; i++ {
		fence := filepath.Join([]string{shown, beside}[i%2], strconv.Itoa(i), "uploads")
		err = os.MkdirAll(fence, 0o755)
		for file := 0; file < 100 && err == nil; file++ {
			err = os.WriteFile(filepath.Join(fence, strconv.Itoa(file)), nil, 0o644)
		}
		if err == nil {
			_, err = wire.AddFence.Send(context.Background(), b.warden, wire.Path{Path: fence})
		}
	}
	unix.Sync()
	if err == nil {
		ours, err = run()
	}
	return ours, peer, err
}

// choreUndoable makes 50 edits and 50 removals in 100,000 files, against copying them all.
func choreUndoable(b choreBed) (ours, peer float64, err error) {
	if err := errors.Join(b.plant(100_000, "a line\n"), b.add("cd "+b.tree+"; for i in $(seq 50); do echo more >> $i/report-1.txt; done; rm $(seq -f %g/report-2.txt 50)")); err != nil {
		return 0, 0, err
	}
	return inTurns(3, func() (time.Duration, error) {
		defer b.Command("undo").Run()
		return b.run(100, nil)
	}, func() (time.Duration, error) {
		defer unix.Sync()
		defer os.RemoveAll(b.tree + "-copy")
		return timed("cp", "-a", b.tree, b.tree+"-copy")
	})
}

func (b choreBed) sweep() string { return "find " + b.tree + " -type f -delete" }

// choreMany removes 50,000 files, against the same script with no cage. Empty files are the worst
// case, since the script then has no blocks to free.
func choreMany(content string) func(choreBed) (float64, float64, error) {
	const files = 50_000
	return func(b choreBed) (ours, peer float64, err error) {
		if err := b.add(b.sweep()); err != nil {
			return 0, 0, err
		}
		return inTurns(3, func() (time.Duration, error) {
			return b.run(files, func() error { return b.plant(files, content) })
		}, func() (time.Duration, error) {
			if err := b.plant(files, content); err != nil {
				return 0, err
			}
			return timed("/bin/sh", "-c", b.sweep())
		})
	}
}

// choreManyMemory is the Warden's peak for 500,000 removals, against that for 50,000.
func choreManyMemory(b choreBed) (ours, peer float64, err error) {
	peak := func(files int) (float64, error) {
		if err := errors.Join(b.Stop(syscall.SIGTERM), b.Up(), b.add(b.sweep())); err != nil {
			return 0, err
		}
		if _, err := b.run(files, func() error { return b.plant(files, "") }); err != nil {
			return 0, err
		}
		kibibytes, err := strconv.Atoi(testbed.ProcessField(b.Warden(), "status", "VmHWM"))
		return float64(kibibytes) / 1024, err
	}
	if peer, err = peak(50_000); err == nil {
		ours, err = peak(500_000)
	}
	return ours, peer, err
}
