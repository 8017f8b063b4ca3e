package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/disk"
	"aromba/warden/undo"
)

// A workshop is an instance with one chore, "work", which changes one folder.
type workshop struct {
	*testbed.Bed
	t    *testing.T
	tree string
}

func newWorkshop(t *testing.T) workshop {
	t.Parallel()
	bed := testbed.New(t)
	testbed.Must(t, os.Mkdir(bed.Folder+"/tree", 0o755))
	return workshop{bed, t, bed.Folder + "/tree"}
}

func (w workshop) add(script string) {
	header := fmt.Sprintf("#!/bin/bash\n# name: work\n# summary: Works\n# safety: red\n# touches: %s\ncd %[1]s || exit\n", w.tree)
	w.Run("", "chore", "add", testbed.Write(w.t, w.Folder, "work.sh", header+script+"\n"))
}

func (w workshop) shell(script string) string {
	w.t.Helper()
	output, err := exec.Command("bash", "-ec", "cd "+w.tree+"; "+script).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// sum stands for the tree's names, contents, owners, modes and times.
func (w workshop) sum() string {
	return w.shell("tar -c --sort=name --format=posix --pax-option=delete=atime,delete=ctime . | sha256sum")
}

func (w workshop) has(name string) bool {
	_, err := os.Lstat(filepath.Join(w.tree, name))
	return err == nil
}

// realRun is a condition that fails in a rehearsal, whose tree is on an overlay.
func (w workshop) realRun() string {
	return fmt.Sprintf("[ $(stat -c %%d .) = %s ]", w.shell("stat -c %d ."))
}

func (w workshop) report(input string, arguments ...string) wire.Report {
	w.t.Helper()
	command := w.Command(append(arguments, "--json")...)
	command.Stdin = strings.NewReader(input)
	output, _ := command.Output()
	var card wire.Card
	if err := json.Unmarshal(output, &card); err != nil || card.Report == nil {
		w.t.Fatalf("aromba %q gave no report: %s", arguments, output)
	}
	return *card.Report
}

func (w workshop) journaled(action string, changes int) {
	w.t.Helper()
	if !slices.ContainsFunc(w.Journal(), func(line wire.JournalLine) bool { return line.Action == action && line.Changes == changes }) {
		w.t.Errorf("the journal has no %s with %d changes: %+v", action, changes, w.Journal())
	}
}

func TestUndoAfterTheWardenIsKilled(t *testing.T) {
	w := newWorkshop(t)
	w.shell("for name in a b c; do echo $name > $name; done")
	before := w.sum()
	w.Start()
	w.add("rm a; echo more >> b; mv c d; mkdir waiting; if " + w.realRun() + "; then sleep 100; fi")
	run := w.Command("chore", "run", "work", "--yes")
	testbed.Must(t, run.Start())
	testbed.Await(t, "the run is halfway", func() bool { return w.has("waiting") })
	w.Stop(syscall.SIGKILL)
	run.Wait()
	w.Start()
	testbed.Has(t, w.Run("", "log"), "cut short")

	// The kernel holds up whoever opens the saved copy of b, until the gate is closed.
	gate, err := unix.FanotifyInit(unix.FAN_CLASS_CONTENT|unix.FAN_CLOEXEC, unix.O_RDONLY)
	testbed.Must(t, err)
	saved, _ := filepath.Glob(w.Home.Undo() + "/saved/*/2_*")
	testbed.Must(t, unix.FanotifyMark(gate, unix.FAN_MARK_ADD, unix.FAN_OPEN_PERM, unix.AT_FDCWD, saved[0]))
	undoing := w.Command("undo")
	testbed.Must(t, undoing.Start())
	testbed.Await(t, "the undoing is halfway", func() bool { return w.has("c") })
	w.Stop(syscall.SIGKILL)
	unix.Close(gate)
	if undoing.Wait() == nil || w.has("a") {
		t.Fatal("the undoing was not cut short")
	}
	testbed.Has(t, w.Start().Run("", "undo"), "back as they were")
	if w.sum() != before {
		t.Errorf("the tree is not as it was:\n%s", w.shell("ls -lR"))
	}
}

func TestUndoLeavesWhatIsFencedOrChangedSince(t *testing.T) {
	w := newWorkshop(t)
	w.shell("mkdir open kept from; for name in open/a open/b kept/c from/d; do echo old > $name; done")
	w.Start()
	w.add("rm open/a kept/c; echo new > open/b; mv from to")
	w.Run("", "chore", "run", "work", "--yes")
	w.shell("echo newer >> open/b")
	w.Run("", "fence", w.tree+"/kept")
	w.Run("", "fence", w.tree+"/to/d")
	said := w.Run("", "undo")
	testbed.Has(t, said, "kept/c: it has been fenced since", "to: it has been fenced since")
	_, original, _ := strings.Cut(said, "open/b: it has been changed since; the original is ")
	if got := w.shell("echo */* $(cat open/b " + strings.Fields(original + " missing")[0] + ")"); got != "open/a open/b to/d new newer old" {
		t.Errorf("the tree and the original hold %q", got)
	}
	w.journaled("undo.left", 3)
}

func TestAnOrdinaryUsersUndoKeepsAnOpenLog(t *testing.T) {
	w := newWorkshop(t)
	w.User = &syscall.Credential{Uid: 65534, Gid: 65534}
	w.shell("echo old > log; install -d -m 700 " + string(w.Home) + "; chown -R 65534:65534 . " + string(w.Home))
	log, err := os.OpenFile(w.tree+"/log", os.O_WRONLY|os.O_APPEND, 0)
	testbed.Must(t, err)
	defer log.Close()
	w.Start()
	w.add(": > log; mkdir waiting; while " + w.realRun() + " && [ ! -s log ]; do sleep 0.01; done")
	run := w.Command("chore", "run", "work", "--yes")
	testbed.Must(t, run.Start())
	testbed.Await(t, "the log is emptied", func() bool { return w.has("waiting") })
	log.WriteString("during\n")
	testbed.Must(t, run.Wait())
	testbed.Has(t, w.Run("", "undo"), "log: it has been changed since")
	testbed.Has(t, w.shell("cat log"), "during")
}

func TestOldRunsAreFreed(t *testing.T) {
	w := newWorkshop(t)
	w.shell("echo a > a; echo b > b")
	w.Start()
	for _, script := range []string{"rm a", "rm b"} {
		w.add(script)
		w.Run("", "chore", "run", "work", "--yes")
	}
	testbed.Must(t, w.Stop(syscall.SIGTERM))
	var run undo.Run
	path := filepath.Join(w.Home.Undo(), "1", "run.json")
	content, err := os.ReadFile(path)
	testbed.Must(t, err, json.Unmarshal(content, &run))
	run.Uptime -= 7*24*time.Hour + time.Minute
	content, err = json.Marshal(run)
	testbed.Must(t, err, os.WriteFile(path, content, 0o600))

	w.Start()
	testbed.Await(t, "its saved files are gone", func() bool { return errors.Is(unix.Access(run.Vaults[0], 0), os.ErrNotExist) })
	said, _ := w.Try("", "undo", "1")
	testbed.Has(t, said, "nothing to undo")
	if w.Run("", "undo", "2"); w.has("a") || !w.has("b") {
		t.Error("only the newer run should have been undone")
	}
}

func TestARunIsStoppedAtItsCapAndUndone(t *testing.T) {
	w := newWorkshop(t)
	w.shell("touch {1..1100}")
	before := w.sum()
	w.Start()
	w.add("rm 1; if " + w.realRun() + "; then rm *; fi")
	if report := w.report("", "chore", "run", "work", "--yes"); report.Files != 1000 || report.Stopped != "files" || w.shell("ls | wc -l") != "100" {
		t.Errorf("%d were counted, %s are left, and it was stopped by %q", report.Files, w.shell("ls | wc -l"), report.Stopped)
	}
	w.journaled("chore.run", 1000)
	if w.Run("", "undo"); w.sum() != before {
		t.Error("the tree is not as it was")
	}
}

func TestFreedAndHeldAreTrue(t *testing.T) {
	w := newWorkshop(t)
	smallDisk(t, "tmpfs", w.tree)
	w.shell("for name in a c e; do head -c 1M /dev/urandom > $name; done; ln a b; ln c d")
	w.Start().Run("1234\n", "pin")
	w.add("rm a b c; cp e temporary; rm temporary")
	start, _ := disk.Room(w.tree)
	report := w.report("", "chore", "run", "work", "--yes")
	holding, _ := disk.Room(w.tree)
	testbed.Has(t, w.Run("1234\n", "undo", "--free"), "Freed 1.0 MB")
	if end, _ := disk.Room(w.tree); report.Freed != holding-start || report.Held != end-holding || report.Held != 1<<20 {
		t.Errorf("%d were freed and %d held, but the disk says %d and %d", report.Freed, report.Held, holding-start, end-holding)
	}
}

// smallDisk mounts a new filesystem, which is just large enough for a home.
func smallDisk(t *testing.T, kind, folder string) {
	if kind == "tmpfs" {
		mountSmallDisk(t, folder, "size=64m,nr_inodes=512,mode=755")
		return
	}
	if output, err := exec.Command("sh", "-c", `mkfs.ext4 -q -N 512 "$0" 80M && mount -o loop "$0" "$1"`, t.TempDir()+"/image", folder).CombinedOutput(); err != nil {
		t.Skipf("an image cannot be mounted here: %s", output)
	}
	t.Cleanup(func() { unix.Unmount(folder, unix.MNT_DETACH) })
}

func TestAFullDiskDoesNotStopItsCleanup(t *testing.T) {
	fillers := map[string]string{
		"bytes":  "for size in 1M 1k; do while dd if=/dev/zero of=filler bs=$size oflag=append conv=notrunc,fsync; [ $(stat -c %s filler) != \"$last\" ]; do last=$(stat -c %s filler); done; last=; done",
		"inodes": "while : > filler$((n += 1)); do :; done",
	}
	for _, kind := range []string{"tmpfs", "ext4"} {
		for lacking, fill := range fillers {
			for _, home := range []string{"elsewhere", "too"} {
				t.Run(fmt.Sprintf("%s out of %s, home %s", kind, lacking, home), func(t *testing.T) {
					w := newWorkshop(t)
					smallDisk(t, kind, w.tree)
					if home == "too" {
						w.Home = layout.Home(w.tree + "/home")
					}
					w.tree += "/logs"
					testbed.Must(t, os.Mkdir(w.tree, 0o755))
					w.shell("for name in {1..30}; do head -c 100k /dev/urandom > $name.old; done")
					w.Start().Run("1234\n", "pin")
					w.add("rm *.old")

					w.shell(fill)
					// Whatever fills the disk also takes what a restart gives back.
					if home == "too" && kind == "tmpfs" {
						testbed.Must(t, w.Stop(syscall.SIGTERM))
						w.shell(fill)
						w.Start()
						w.shell(fill)
					}
					if os.WriteFile(w.tree+"/more", make([]byte, 4096), 0o600) == nil {
						t.Fatal("the disk is not full")
					}
					said := w.Run("1234\n", "chore", "run", "work", "--yes", "--free")
					if testbed.Has(t, said, "removed 30 files", "There is no Undo"); home == "elsewhere" {
						testbed.Has(t, said, "no room to save")
					}
					w.journaled("chore.run", 30)
					w.Run("", "log", "verify")
					w.shell("! ls *.old; head -c 1M /dev/zero > more")
				})
			}
		}
	}
}
