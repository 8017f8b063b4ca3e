package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// addCagedChore adds a chore named caged, which starts in the one folder that it touches.
func addCagedChore(t *testing.T, bed *testbed.Bed, script string) (work string) {
	t.Helper()
	work = filepath.Dir(testbed.Write(t, bed.Folder, "work/file", ""))
	if bed.User != nil {
		testbed.Must(t, os.Chown(work, int(bed.User.Uid), int(bed.User.Gid)))
	}
	header := fmt.Sprintf("#!/bin/sh\n# name: caged\n# summary: Tries the cage\n# safety: red\n# touches: %[1]s\ncd %[1]s\n", work)
	bed.Run("", "chore", "add", testbed.Write(t, bed.Folder, "caged.sh", header+script+"\n"))
	return work
}

func TestAViolationIsJournaled(t *testing.T) {
	for name, newBed := range map[string]func(*testing.T) *testbed.Bed{"root": func(t *testing.T) *testbed.Bed { return testbed.New(t) }, "user": asOrdinaryUser} {
		t.Run(name, func(t *testing.T) {
			bed := newBed(t).Start()
			outside := testbed.Write(t, bed.Folder, "outside", "kept")
			work := addCagedChore(t, bed, "{ echo > ../outside; } 2>/dev/null; echo > after")
			output, status := bed.Try("", "chore", "run", "caged", "--yes")
			if testbed.Has(t, output, "stopped for trying to change "+outside); status != 1 {
				t.Errorf("it ended with %d", status)
			}
			var journal []wire.JournalLine
			testbed.As(t, testbed.Owner(t, work), func() { journal = bed.Journal() })
			counted := map[string]int{}
			for _, line := range journal {
				if strings.Contains(line.Reason, outside) {
					counted[line.Action] += line.Violations
				}
			}
			if got := fmt.Sprint(counted); got != "map[chore.rehearse:0 chore.run:1]" {
				t.Errorf("the journal's lines with that path count these violations: %s", got)
			}
			content, _ := os.ReadFile(outside)
			if _, missing := os.Stat(filepath.Join(work, "after")); string(content) != "kept" || missing == nil {
				t.Errorf("the chore went on, and the file holds %q", content)
			}
		})
	}
}

func TestARefusedCallIsNoViolation(t *testing.T) {
	bed := testbed.New(t).Start()
	addCagedChore(t, bed, `python3 -c "import socket; socket.socket(socket.AF_UNIX)" 2>&1 | tail -1`)
	testbed.Has(t, bed.Run("", "chore", "run", "caged", "--yes"), "Operation not permitted", "is done")
	for _, line := range bed.Journal() {
		if line.Violations > 0 {
			t.Errorf("%+v", line)
		}
	}
}

// A program that a second thread starts has lost the signal that ties a process to its parent.
func TestTheCageDiesWithTheWarden(t *testing.T) {
	bed := testbed.New(t).Start()
	work := addCagedChore(t, bed, `grep -q "$PWD .* - overlay .*/.lower" /proc/self/mountinfo && exit # only the real run waits
exec 3< file; flock 3; setsid sleep 600 &
exec python3 -c "import os, threading
threading.Thread(target=os.execl, args=['/bin/sh', 'sh', '-c', 'echo > started; exec sleep 600']).start()"`)
	run := bed.Command("chore", "run", "caged", "--yes")
	testbed.Must(t, run.Start())
	defer run.Wait()
	file, err := os.Open(filepath.Join(work, "file"))
	testbed.Must(t, err)
	defer file.Close()
	isFree := func() bool { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil }
	testbed.Await(t, "the chore has started", func() bool { return unix.Access(filepath.Join(work, "started"), unix.F_OK) == nil })
	if isFree() {
		t.Error("the chore holds no lock")
	}
	bed.Stop(syscall.SIGKILL)
	testbed.Await(t, "the chore's processes have let go of their lock", isFree)
}

func TestNoChoreRunsWithoutACage(t *testing.T) {
	bed := testbed.New(t).Start()
	work := addCagedChore(t, bed, "rm file")
	testbed.Must(t, bed.Stop(syscall.SIGTERM))
	command := exec.Command("setpriv", "--bounding-set", "-sys_admin", "--inh-caps", "-all", bed.Command().Path, "try", "--home", string(bed.Home))
	command.Stdin = strings.NewReader("/run caged\nyes\n")
	output, _ := command.CombinedOutput()
	testbed.Has(t, string(output), "cage can be made on this machine", "nothing is changed without one")
	testbed.Must(t, unix.Access(filepath.Join(work, "file"), unix.F_OK))
}
