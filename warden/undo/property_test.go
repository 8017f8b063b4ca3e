package undo_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"aromba/cage"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

var thorough = flag.Int("times", 1, "try this many times as many seeds")

// eachSeed gives each case a random tree, and an author of scripts for it.
func eachSeed(t *testing.T, first, count int, prepare func(*bed), check func(*bed, *author)) {
	for seed := first; seed < first+count**thorough; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			b, a := newBed(t), newAuthor(seed)
			prepare(b)
			b.shell(a.tree())
			check(b, a)
		})
	}
}

func onTheStoresDisk(*bed) {}

func TestRandomScripts(t *testing.T) {
	eachSeed(t, 0, 24, onTheStoresDisk, func(b *bed, a *author) { b.roundTrip(a.chore()) })
}

func TestRandomScriptsOnAnotherFilesystem(t *testing.T) {
	t.Run("at its top", func(t *testing.T) {
		eachSeed(t, 100_000, 6, func(b *bed) { tmpfs(b.T, b.tree) }, func(b *bed, a *author) { b.roundTrip(a.chore()) })
	})
	// Here space can be measured exactly: a tmpfs gives no blocks to folders or attributes.
	t.Run("freed and held", func(t *testing.T) {
		eachSeed(t, 200_000, 10, func(b *bed) {
			b.tree = tmpfs(b.T, b.tree) + "/inner"
			b.chore.Touches = []string{b.tree}
			testbed.Must(b, os.Mkdir(b.tree, 0o755))
		}, func(b *bed, a *author) {
			used := func() int64 {
				var room unix.Statfs_t
				testbed.Must(b, unix.Statfs(b.tree, &room))
				return int64(room.Blocks-room.Bfree) * room.Bsize
			}
			before, script := used(), a.chore()
			r := b.run(script)
			holding := used()
			if r.undoable {
				testbed.Must(b, b.store.Free(r.kept))
			}
			if released := r.Changes.Released - r.Changes.Written; r.kept.Held != holding-used() || released != before-used() {
				b.Errorf("%d held and %d released, but the disk says %d and %d, after:\n%s", r.kept.Held, released, holding-used(), before-used(), script)
			}
		})
	})
}

func TestRandomScriptsOnOneFile(t *testing.T) {
	eachSeed(t, 300_000, 4, onTheStoresDisk, func(b *bed, a *author) {
		b.shell("seq 3000 > alone; touch -d 2020-01-01 alone")
		// The cage has no other name for it, nor the folder that holds it.
		b.chore.Touches, a.paths = []string{b.tree + "/alone"}, map[string]byte{"./alone": 'f'}
		b.roundTrip("echo first >> alone\n" + a.script(12, slices.DeleteFunc(a.commands(), func(command string) bool {
			return strings.Count(command, "@") > 1 || strings.HasPrefix(command, "sed") || strings.HasPrefix(command, "rm")
		})))
	})
}

func TestTwoRandomRunsUndoneInReverse(t *testing.T) {
	eachSeed(t, 400_000, 10, onTheStoresDisk, func(b *bed, a *author) {
		// Each makes a file, since a run that changes none is not kept.
		start, script := take(b.T, b.tree), a.chore()+"touch first"
		first := b.run(script)
		middle, later := take(b.T, b.tree), a.chore()+"touch second"
		defer b.explain(script + "\nand then:\n" + later)
		b.undoWhole(b.run(later).kept, middle)
		b.undoWhole(first.kept, start)
	})
}

func (b *bed) explain(script string) {
	if b.Failed() {
		b.Logf("the script was:\n%s", strings.ReplaceAll(script, " || true", ""))
	}
}

// roundTrip rehearses a script, runs it and undoes it.
func (b *bed) roundTrip(script string) {
	defer b.explain(script)
	before := take(b.T, b.tree)
	rehearsal, err := b.runner.Rehearse(b.Context(), b.job(script))
	testbed.Must(b, err)
	before.check(b.T, b.tree, "after the rehearsal")

	r := b.run(script)
	if difference := cmp.Diff(listed(rehearsal.Changes), listed(r.Changes)); difference != "" || r.Changes.Files != len(r.Changes.Largest) {
		b.Errorf("%d files are counted and %d listed (-rehearsed +real):\n%s", r.Changes.Files, len(r.Changes.Largest), difference)
	}
	after := take(b.T, b.tree)
	maps.DeleteFunc(after, func(path string, _ facts) bool { return strings.Contains(path, "/.aromba-undo") })
	b.checkList(r.Changes.Largest, before, after)
	if r.undoable {
		b.undoWhole(r.kept, before)
	}
}

func listed(changes cage.Changes) (lines []string) {
	for _, change := range changes.Largest {
		lines = append(lines, fmt.Sprintf("%s %q from %q", change.Kind, change.Path, change.From))
	}
	return slices.Sorted(slices.Values(lines))
}

// checkList compares a run's list with what two snapshots show.
func (b *bed) checkList(changes []cage.Change, before, after snapshot) {
	named := map[string]bool{}
	for _, change := range changes {
		named[change.Path], named[change.From] = true, true
		if _, was := before[change.Path]; change.Kind == cage.Removed && !was {
			b.Errorf("%q is listed as removed, but never was there", change.Path)
		} else if _, is := after[change.Path]; change.Kind != cage.Removed && !is {
			b.Errorf("%q is listed as %s, but is not there", change.Path, change.Kind)
		}
	}
	for _, path := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		was, is := before[path], after[path]
		// A file is listed under one of its names, and a folder is not listed for what happens in it.
		names := []string{path}
		if was.Inode == is.Inode {
			names = append(names, was.Names...)
		}
		if was.Names, is.Names = nil, nil; is.Mode&unix.S_IFMT == unix.S_IFDIR {
			is.Modified = was.Modified
		}
		if !cmp.Equal(was, is) && !slices.ContainsFunc(names, func(name string) bool { return named[name] }) {
			b.Errorf("%q is not listed, though it changed:\n%s", path, cmp.Diff(was, is))
		}
	}
}

func TestRandomScriptsOfAnOrdinaryUser(t *testing.T) {
	const nobody = 65534
	instance := testbed.New(t)
	instance.User = &syscall.Credential{Uid: nobody, Gid: nobody}
	testbed.Must(t, os.Mkdir(string(instance.Home), 0o700), os.Chown(string(instance.Home), nobody, nobody))
	instance.Start()
	for seed := 500_000; seed < 500_000+4**thorough; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, a := newBed(t), newAuthor(seed)
			a.ordinary = true
			b.shell(a.tree() + "chown -hR 65534:65534 .")
			before, script := take(t, b.tree), a.chore()+"touch made"
			defer b.explain(script)
			header := "#!/bin/bash\n# name: random\n# summary: Random\n# safety: red\n# touches: " + b.tree + "\n"
			// A chore is text, so the odd names come from a file.
			testbed.Write(t, b.top, "signals/script", string(b.job(script).Script))
			instance.Run("", "chore", "add", testbed.Write(t, b.top, "random.sh", header+"# reads: "+b.top+"/signals\n. "+b.top+"/signals/script\n"))
			instance.Run("", "chore", "run", "random", "--dry-run")
			before.check(t, b.tree, "after the rehearsal")
			instance.Run("", "chore", "run", "random", "--yes")
			if !exists(b.tree + "/made") {
				t.Error("the script did not run")
			}
			output, err := instance.Command("undo", "--json").Output()
			var card wire.Card
			if testbed.Must(t, err, json.Unmarshal(output, &card)); len(card.Report.Left) > 0 {
				t.Errorf("undoing left %q", card.Report.Left)
			}
			before.check(t, b.tree, "after undoing")
		})
	}
}
