package undo_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"aromba/cage"
	"aromba/internal/testbed"
	"aromba/warden/undo"
)

// runAround runs a chore that stops halfway, while another program acts.
func (b *bed) runAround(first string, meanwhile func(), second string) undo.Run {
	var r result
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		r, err = b.try(first + "\n: > waiting; until [ -e ../signals/go ]; do sleep 0.01; done; rm waiting\n" + second)
	}()
	testbed.Await(b, "the chore is halfway", func() bool { return exists(b.tree + "/waiting") })
	meanwhile()
	testbed.Write(b, b.top, "signals/go", "")
	if <-ended; err != nil || !r.Clean() {
		b.Fatalf("it ended with %v, %+v", err, r.Outcome)
	}
	return r.kept
}

// leaves undoes a run, and checks that a file is named as left, and what its saved original holds.
func (b *bed) leaves(run undo.Run, name, why, original string) {
	b.Helper()
	left := b.undo(run)
	at := slices.IndexFunc(left, func(left undo.Left) bool { return string(left.Path) == b.tree+"/"+name })
	if at < 0 || !strings.Contains(left[at].Why, why) {
		b.Fatalf("undoing left %q, want %s because %q", left, name, why)
	}
	b.expect("cat "+cmp.Or(left[at].Original, "/dev/null"), original)
}

func TestAnotherProgramsLinesAreNeverLost(t *testing.T) {
	for _, c := range []struct {
		chore, then string
		// What the logs hold after undoing, if the program keeps its log open, and if it opens it for each line.
		held, reopened string
	}{
		{"rm other", "", "old during after", "old during after"},
		{"chmod 600 log", "", "old during after", "old during after"},
		{"touch -d 2001-01-01 log", "", "old during after", "old during after"},
		{"mv log log.1", "", "old during after", "during after old"},
		{"mv log log.1; : > log", "", "old during after", "during after old"},
		{"rm log", "", "old during after", "during after"},
		{": > log", "", "during after", "during after"},
		{"echo chore >> log", "echo again >> log", "old chore during again after", "old chore during again after"},
		{"sed -i s/old/new/ log", "", "old during after", "new during after"},
		{"sed -i s/old/new/ log", "sed -i s/new/newer/ log", "old during after", "newer during after"},
		{"rm log; : > log", "rm log", "old during after", "after"},
	} {
		for way, want := range map[string]string{"held": c.held, "reopened": c.reopened} {
			// With no later line, nothing but the watch during the run can tell who wrote.
			for _, last := range []string{"after", ""} {
				t.Run(strings.Join([]string{c.chore, c.then, way, last}, ","), func(t *testing.T) {
					t.Parallel()
					b := newBed(t)
					b.shell("echo old > log; echo other > other")
					log, err := os.OpenFile(b.tree+"/log", os.O_WRONLY|os.O_APPEND, 0)
					testbed.Must(t, err)
					defer log.Close()
					write := func(line string) {
						if way == "held" {
							log.WriteString(line + "\n")
						} else {
							b.shell("echo " + line + " >> log")
						}
					}
					run := b.runAround(c.chore, func() { write("during") }, c.then)
					if last != "" {
						write(last)
					}
					kept := "cat log*"
					for _, left := range b.undo(run) {
						kept += " " + left.Original
					}
					if testbed.Has(t, b.shell(kept), "old", "during", last); last != "" {
						b.expect("cat log*", want)
					}
					b.expect("cat other", "other")
				})
			}
		}
	}
}

func TestWhatHasChangedSinceIsLeft(t *testing.T) {
	for _, c := range []struct{ chore, since, why, is, original string }{
		{"echo two > file", "echo three >> file", "changed since", "two three", "one"},
		{"echo two > file", "touch -r file time; echo owt > file; touch -r time file", "changed since", "owt", "one"},
		{"echo two > file", "sed -i s/two/three/ file", "replaced since", "three", "one"},
		{"echo two > file", "rm file; echo three > file", "since", "three", "one"},
		{"sed -i s/one/two/ file", "echo three >> file", "changed since", "two three", "one"},
		{"sed -i s/one/two/ file", "sed -i s/two/three/ file", "replaced since", "three", "one"},
		{"sed -i s/one/two/ file; sed -i s/two/three/ file", "echo four >> file", "changed since", "three four", "one"},
		{"rm file", "echo three > file", "has its name", "three", "one"},
		{"mv file aside; mv third file", "echo three > third", "has its old name", "third", ""},
		{"chmod 600 file", "chmod 640 file", "changed since", "one", ""},
		{"mv file aside; echo two > file", "echo three >> file", "changed since", "two three", ""},
		{"mv file aside; echo two > file", "sed -i s/two/three/ file", "replaced since", "three", ""},
	} {
		t.Run(c.chore+","+c.since, func(t *testing.T) {
			t.Parallel()
			b := newBed(t)
			b.shell("echo one > file; echo other > other; echo third > third")
			run := b.run(c.chore + "; rm other").kept
			b.shell(c.since)
			b.leaves(run, "file", c.why, c.original)
			b.expect("cat file other", c.is+" other")
		})
	}
}

func TestANewFileWithAnOldNumberIsNotTheRuns(t *testing.T) {
	b := newBed(t)
	b.shell("echo one > file")
	run := b.run("mv file moved").kept
	b.shell("rm moved; echo new > moved") // ext4 gives it the same inode
	b.leaves(run, "moved", "replaced since", "")
	b.expect("ls; cat moved", "moved new")
}

func TestAFolderThatOthersHaveFilledIsLeft(t *testing.T) {
	b := newBed(t)
	run := b.run("mkdir made; touch made/ours").kept
	b.shell("touch made/theirs")
	b.leaves(run, "made", "other files", "")
	b.expect("ls made", "theirs")
}

func TestALinkPlantedSinceCarriesNothing(t *testing.T) {
	for name, plant := range map[string]string{
		// The very folder or file is behind the link, so that only refusing the link can protect it.
		"parent":    "mv folder ../outside/; ln -s ../outside/folder folder",
		"top":       "mv folder ../outside/; cd ..; rmdir tree; ln -s outside tree",
		"each file": "for name in edited adjusted made moved; do mv folder/$name ../outside/; done; for name in edited adjusted made moved removed; do ln -s ../../outside/$name folder/; done",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t)
			b.shell("mkdir -p ../outside folder/empty; cd folder; for name in edited adjusted removed unmoved; do echo one > $name; done")
			run := b.run("cd folder; echo two > edited; chmod 600 adjusted; rm removed; mv unmoved moved; touch made; rmdir empty").kept
			b.shell(plant)
			outside := take(t, b.top+"/outside")
			b.leaves(run, "folder/edited", "since", "one")
			outside.check(t, b.top+"/outside", "behind the link")
		})
	}
}

func TestAFileIsNotPutIntoAnotherUsersFolder(t *testing.T) {
	b := newBed(t)
	b.shell("mkdir folder; echo one > folder/file")
	run := b.run("rm folder/file").kept
	b.shell("rmdir folder; install -d -o 1234 folder")
	b.leaves(run, "folder/file", "not the same one", "one")
	b.expect("ls folder", "")
}

func TestSpecialRightsGoBackOnlyToTheSameProgram(t *testing.T) {
	for name, since := range map[string]func(*bed){
		"rewritten": func(b *bed) { b.shell("touch -r program time; echo two > program; touch -r time program") },
		"held open": func(b *bed) {
			file, err := os.OpenFile(b.tree+"/program", os.O_RDWR, 0)
			testbed.Must(b, err)
			b.Cleanup(func() { file.Close() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t)
			b.shell("echo one > program; chmod 4755 program")
			run := b.run("chown 1234 program").kept
			since(b)
			b.leaves(run, "program", "special rights", "")
			b.expect("stat -c '%a %u' program", "755 0")
		})
	}
}

func TestLongPathsComeBack(t *testing.T) {
	b := newBed(t)
	long := "long=" + strings.Repeat("n", 255) + "; "
	b.shell(long + "mkdir -p $long/$long/$long; echo one > $long/$long/$long/$long")
	before := take(t, b.tree)
	b.undoWhole(b.run(long+"mv $long/$long short; rm -r short $long").kept, before)
}

func TestAnOpenFileIsRestoredInPlace(t *testing.T) {
	b := newBed(t)
	file, err := os.Open(testbed.Write(t, b.tree, "file", "one"))
	testbed.Must(t, err)
	defer file.Close()
	before := take(t, b.tree)
	b.undoWhole(b.run("echo longer > file").kept, before)
	seen := make([]byte, 16)
	if length, _ := file.Read(seen); string(seen[:length]) != "one" {
		t.Errorf("its reader sees %q", seen)
	}
}

func TestAForeignFolderOfVaultsIsNotTrusted(t *testing.T) {
	for _, plant := range []string{"install -d -m 700 -o 1234 .aromba-undo", "mkdir -m 755 .aromba-undo", "mkdir -m 700 trap; ln -s trap .aromba-undo"} {
		t.Run(plant, func(t *testing.T) {
			b := newBed(t)
			tmpfs(t, b.tree)
			b.shell("echo one > file; " + plant)
			before := take(t, b.tree)
			if err := b.store.CanSave(b.chore.Touches, 0); err == nil {
				t.Error("a card would promise Undo")
			}
			if r, err := b.try("rm file"); err != nil || r.Stopped != cage.Unsaved {
				t.Errorf("it ended with %v, %+v", err, r.Outcome)
			}
			before.check(t, b.tree, "after the run")
		})
	}
	t.Run("swapped since", func(t *testing.T) {
		b := newBed(t)
		tmpfs(t, b.tree)
		b.shell("echo one > file")
		run := b.run("rm file").kept
		b.shell("mv .aromba-undo real; cp -a real .aromba-undo; chown 1234 .aromba-undo")
		if _, err := b.store.Undo(run, undo.Undoing{Closed: neverClosed}); err == nil || exists(b.tree+"/file") {
			t.Error("a file came back from another user's folder")
		}
		b.shell("rm -r .aromba-undo; mv real .aromba-undo")
		b.undo(run)
		b.expect("ls -A; cat file", "file one")
	})
}

func TestAChoreDoesNotMeetItsOwnVault(t *testing.T) {
	b := newBed(t)
	tmpfs(t, b.tree)
	b.shell("echo one > first; echo two > second")
	before := take(t, b.tree)
	b.undoWhole(b.run("rm first; find . -type f -exec truncate -s 0 {} +").kept, before)
}

func TestARunIsSpentAfterSevenDays(t *testing.T) {
	b := newBed(t)
	run := b.run("touch made").kept
	for age, want := range map[time.Duration]bool{167 * time.Hour: false, 169 * time.Hour: true} {
		if aged := (undo.Run{Number: run.Number, Uptime: run.Uptime - age}); b.store.Spent(aged) != want {
			t.Errorf("after %s, spent should be %v", age, want)
		}
	}
}

func TestARunAgesByUptimeAlone(t *testing.T) {
	b := newBed(t)
	run := b.run("touch made").kept
	if run.Started = run.Started.AddDate(-1, 0, 0); b.store.Spent(run) {
		t.Error("a date has freed it")
	}
	for total, spent := range map[time.Duration]bool{167 * time.Hour: false, 169 * time.Hour: true} {
		testbed.Write(t, b.top+"/store", "uptime.json", fmt.Sprintf(`{"Boot": "an earlier one", "Total": %d}`, total))
		for range 2 {
			store, _, err := undo.Open(b.top + "/store")
			if testbed.Must(t, err); store.Spent(run) != spent {
				t.Errorf("after %s in earlier boots, spent should be %v", total, spent)
			}
			store.SaveUptime()
		}
	}
}
