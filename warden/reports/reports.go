// Package reports remembers what each run changed, for the owner to look up. Nothing is decided by a
// report, so none is synced, and one that is lost or damaged is only missing.
package reports

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"aromba/internal/wire"
)

const (
	// Kept is how many of the newest runs have a report. So has the last run of each chore.
	Kept = 1000
	// maxChanges is how many of the biggest changes a report names, and maxNames the bytes of their paths.
	maxChanges = 200
	maxNames   = 32 << 10
)

// A Folder has a file for each run, named NUMBER.CHORE. The changes follow the rest, which can be read alone.
type Folder string

// Keep adds a report, and forgets those that are too old.
func (f Folder) Keep(report wire.RunReport) error {
	var changes []wire.Change
	names := 0
	for _, change := range report.Changes {
		names += len(change.Path) + len(change.From)
		if names > maxNames || len(changes) == maxChanges {
			break
		}
		changes = append(changes, change)
	}
	report.Changes = nil
	head, headError := json.Marshal(report)
	list, listError := json.Marshal(changes)
	if err := errors.Join(headError, listError, os.MkdirAll(string(f), 0o700)); err != nil {
		return err
	}
	for _, old := range f.files() {
		if old.run <= report.Run-Kept && !old.last {
			os.Remove(old.path)
		}
	}
	return os.WriteFile(filepath.Join(string(f), fmt.Sprintf("%d.%s", report.Run, report.Chore)), fmt.Appendf(nil, "%s\n%s\n", head, list), 0o600)
}

func (f Folder) Find(run int) (_ wire.RunReport, found bool) {
	for _, file := range f.files() {
		if file.run == run {
			return file.read(true)
		}
	}
	return wire.RunReport{}, false
}

// Last returns the newest report of each chore, without its changes.
func (f Folder) Last() (reports []wire.RunReport) {
	for _, file := range f.files() {
		if !file.last {
			continue
		}
		if report, sound := file.read(false); sound {
			reports = append(reports, report)
		}
	}
	return reports
}

type file struct {
	path, chore string
	run         int
	// last is set on a chore's newest.
	last bool
}

// files has the newest first.
func (f Folder) files() (files []file) {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		number, chore, _ := strings.Cut(entry.Name(), ".")
		if run, err := strconv.Atoi(number); err == nil {
			files = append(files, file{path: filepath.Join(string(f), entry.Name()), chore: chore, run: run})
		}
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Compare(b.run, a.run) })
	seen := map[string]bool{"": true}
	for i, file := range files {
		files[i].last, seen[file.chore] = !seen[file.chore], true
	}
	return files
}

func (f file) read(withChanges bool) (report wire.RunReport, sound bool) {
	content, err := os.Open(f.path)
	if err != nil {
		return report, false
	}
	defer content.Close()
	decoder := json.NewDecoder(content)
	if err = decoder.Decode(&report); err == nil && withChanges {
		err = decoder.Decode(&report.Changes)
	}
	return report, err == nil
}
