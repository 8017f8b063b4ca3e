package reports

import (
	"os"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestOnlyTheNewestAndEachChoresLastAreKept(t *testing.T) {
	folder := Folder(t.TempDir() + "/reports")
	keep := func(run int, chore string, changes ...wire.Change) {
		testbed.Must(t, folder.Keep(wire.RunReport{Chore: chore, Report: wire.Report{Run: run, Changes: changes}}))
	}
	keep(1, "rare", slices.Repeat([]wire.Change{{Path: "/short"}}, 1000)...)
	keep(2, "")
	keep(3, "often")
	keep(10, "often", slices.Repeat([]wire.Change{{Path: strings.Repeat("x", 4096)}}, 1000)...)
	keep(3+Kept, "")
	for run, changes := range map[int]int{1: maxChanges, 2: -1, 3: -1, 10: maxNames / 4096, 3 + Kept: 0} {
		if report, found := folder.Find(run); found != (changes >= 0) || found && len(report.Changes) != changes {
			t.Errorf("run %d is kept: %t, with %d changes", run, found, len(report.Changes))
		}
	}
	testbed.Must(t, os.Truncate(string(folder)+"/10.often", 5))
	if last := folder.Last(); len(last) != 1 || last[0].Run != 1 || last[0].Changes != nil {
		t.Errorf("the last are %+v", last)
	}
}
