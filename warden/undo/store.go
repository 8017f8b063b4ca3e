// Package undo saves what a run is about to change, and puts it back.
//
// Each change is written to the run's log before it is made. A removed file is moved into a vault
// on its own filesystem, and an edited one is copied there. When the run ends, each file that it
// left behind is stamped. Undoing plays the log backwards, and leaves alone whatever no longer
// matches its stamp.
//
// Every step can be repeated, so a crash during a run, or during its undoing, loses nothing.
package undo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"aromba/internal/layout"
)

// Kept is how long a run can be undone.
const (
	KeptDays = 7
	Kept     = KeptDays * 24 * time.Hour
)

// A Store holds the runs that changed something. Its caller sees to it that a run is not begun,
// undone or freed while another that touches the same paths is.
type Store struct {
	folder string
	uptime uptime
	// Keeping, if set, reports whether runs are kept even when they are overdue.
	Keeping func() bool
}

type Run struct {
	Number  int
	Chore   string
	Started time.Time
	// Uptime is the store's when it started.
	Uptime  time.Duration
	Touches []string
	// Rebuilds is set if it removed only caches that rebuild themselves.
	Rebuilds bool
	// Vaults are the folders of saved files, one for each filesystem.
	Vaults []string

	// Sealed is set once the run has ended and its files are stamped.
	Sealed bool
	// Held is the space that its saved files take.
	Held int64
	// Undone is set once it was undone but for some files, whose originals are still kept.
	Undone bool
}

// Open opens the store, and seals any run that a crash cut short. It returns those.
func Open(folder string) (store *Store, interrupted []Run, err error) {
	store = &Store{folder: folder}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, nil, err
	}
	store.loadUptime()
	folders, _ := os.ReadDir(folder)
	for _, entry := range folders {
		// A crash can leave a run's folder before it holds a run, or after.
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			if _, err := os.Stat(store.file(number, runFile)); errors.Is(err, os.ErrNotExist) {
				os.RemoveAll(store.file(number, ""))
			}
		}
	}
	for _, run := range store.Runs() {
		if !run.Sealed && !store.Spent(run) {
			// A run that cannot be sealed now, as on a full disk, is sealed when it is undone.
			store.seal(&run)
			interrupted = append(interrupted, run)
		}
	}
	return store, interrupted, nil
}

func (s *Store) file(run int, name string) string {
	return filepath.Join(s.folder, strconv.Itoa(run), name)
}

// The files in a run's folder.
const (
	runFile      = "run.json"
	logFile      = "log"
	sharedFile   = "shared"
	stampsFile   = "stamps"
	progressFile = "progress"
)

// Runs returns the runs, oldest first.
func (s *Store) Runs() (runs []Run) {
	entries, _ := os.ReadDir(s.folder)
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			if run, ok := s.Run(number); ok {
				runs = append(runs, run)
			}
		}
	}
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Compare(a.Number, b.Number) })
	return runs
}

// Run returns one run, if it is still kept.
func (s *Store) Run(number int) (run Run, ok bool) {
	content, err := os.ReadFile(s.file(number, runFile))
	return run, err == nil && json.Unmarshal(content, &run) == nil
}

func (s *Store) save(run *Run) error {
	content, err := json.Marshal(run)
	if err != nil {
		return err
	}
	return layout.Save(s.file(run.Number, runFile), content, 0o600)
}

// Free removes a run's saved files, after which it cannot be undone.
func (s *Store) Free(run Run) error {
	// Without its log the run cannot be half undone, and with run.json the rest is not forgotten.
	if err := os.Remove(s.file(run.Number, logFile)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for _, vault := range run.Vaults {
		if err := removeVault(vault); err != nil {
			return fmt.Errorf("freeing %s: %w", vault, err)
		}
	}
	return os.RemoveAll(s.file(run.Number, ""))
}

// Spent reports whether a run's saved files are of no more use: it is too old, or was being freed.
func (s *Store) Spent(run Run) bool {
	_, err := os.Stat(s.file(run.Number, logFile))
	return err != nil || s.Overdue(run) && (s.Keeping == nil || !s.Keeping())
}
