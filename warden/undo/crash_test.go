package undo_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"aromba/cage"
	"aromba/internal/testbed"
	"aromba/warden/undo"
)

const (
	crashTree = `mkdir -p full/inner empty; seq 3000 > edited; truncate -s 1M edited; echo end >> edited
		for name in gone old new full/inner/file; do echo $name > $name; done; chmod 4755 edited; chown 7:7 empty
		find . -exec touch -d 2020-01-01 {} +`
	// One change of each kind. The lock is held for as long as any of the chore lives.
	crashScript = `exec 9< .; flock 9; echo more >> edited; echo made > made; ln old link; rm gone; mv new old
		chmod 700 full; mv -T full empty; exchange made link`
)

// TestMain lets the test binary stand in for a Warden that is to be killed.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "warden" {
		os.Exit(m.Run())
	}
	if err := standIn(os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func standIn(task, top string) error {
	store, _, err := undo.Open(top + "/store")
	if err != nil {
		return err
	}
	if run, _ := store.Run(1); task == "undo" {
		_, err := store.Undo(run, undo.Undoing{Closed: neverClosed})
		return err
	}
	release, _ := testbed.Built()
	tree, err := cage.Open(top + "/tree")
	if err != nil {
		return err
	}
	keeper := store.Begin(1, "test", []string{tree.Path})
	report, err := cage.Cage{Shim: release.Shim(), Command: []string{"/bin/bash", "-ec", prelude + "cd " + tree.Path + "; " + crashScript},
		Environment: []string{"PATH=/usr/bin:/bin"}, Output: io.Discard, Touches: []cage.Place{tree}, Keeper: keeper,
		Hidden: func() ([]string, error) { return nil, nil }, Protected: neverClosed,
		Limits: cage.Limits{Time: time.Minute, Files: 100, Bytes: 1 << 30}}.Run(context.Background())
	if err != nil || report.Status != 0 {
		return fmt.Errorf("%+v: %v", report, err)
	}
	_, _, err = keeper.Finish(true)
	return err
}

// killAt traces a stand-in, and kills it just before its step'th change. It reports whether there
// were that many.
func (b *bed) killAt(task string, step int) (killed bool) {
	command := exec.Command(os.Args[0], "warden", task, b.top)
	command.Env, command.Stderr = append(os.Environ(), "AROMBA_BIN="+string(b.runner.Release)), os.Stderr
	status, err := testbed.Trace(command, func(process int, _ string) {
		if step--; step == 0 {
			killed = unix.Kill(process, unix.SIGKILL) == nil
		}
	})
	if err != nil || status.Exited() && status.ExitStatus() != 0 {
		b.Fatalf("the stand-in ended with %d: %v", status.ExitStatus(), err)
	}
	b.shell("flock . true")
	return killed
}

// eachStep tries one step after another, until a task has no more.
func eachStep(t *testing.T, try func(b *bed, before snapshot, step int) (killed bool)) {
	t.Parallel()
	top, step := tmpfs(t, testbed.Folder(t)), 0
	for killed := true; killed && !t.Failed(); {
		step++
		b := newBedIn(t, fmt.Sprint(top, "/", step))
		b.shell(crashTree)
		killed = try(b, take(t, b.tree), step)
	}
	if t.Logf("it came to step %d", step); step < 30 {
		t.Error("that is too few")
	}
}

func TestKilledAtEachStepOfARun(t *testing.T) {
	eachStep(t, func(b *bed, before snapshot, step int) bool {
		killed := b.killAt("run", step)
		b.restart()
		if run, ok := b.store.Run(1); ok {
			b.undoWhole(run, before)
		}
		before.check(b.T, b.tree, "in the end")
		b.expect("find ../store -mindepth 1 ! -name saved", "")
		return killed
	})
}

func TestKilledAtEachStepOfAnUndo(t *testing.T) {
	eachStep(t, func(b *bed, before snapshot, step int) bool {
		testbed.Must(b, standIn("run", b.top))
		killed := b.killAt("undo", step)
		b.restart()
		if run, ok := b.store.Run(1); ok && b.store.Spent(run) {
			testbed.Must(b, b.store.Free(run))
		} else if ok {
			b.undoWhole(run, before)
		}
		before.check(b.T, b.tree, "in the end")
		b.expect("find ../store -mindepth 1 ! -name saved", "")
		return killed
	})
}

func TestAnEditAfterACrashInUndoingIsKept(t *testing.T) {
	b := newBed(t)
	b.shell("echo one > log")
	run := b.run("echo two > log").kept
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		b.store.Undo(run, undo.Undoing{Closed: neverClosed, Step: func(float64) { runtime.Goexit() }})
	}()
	<-ended
	b.shell("echo three >> log")
	b.leaves(run, "log", "changed since", "one")
	b.expect("cat log", "two three")
}
