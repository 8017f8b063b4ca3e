package undo

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
)

const uptimeFile = "uptime.json"

// An uptime is how long the machine has been up, over all of its boots. Runs age by it, since a wall
// clock that is set ahead would free them all.
type uptime struct {
	Boot string
	// Before is the total when that boot began, and Total the last that was saved.
	Before, Total time.Duration
}

func sinceBoot() time.Duration {
	var now unix.Timespec
	unix.ClockGettime(unix.CLOCK_BOOTTIME, &now)
	return time.Duration(now.Nano())
}

// loadUptime goes on from the saved total after a boot, so what cannot be known is never counted.
func (s *Store) loadUptime() {
	content, _ := os.ReadFile(filepath.Join(s.folder, uptimeFile))
	json.Unmarshal(content, &s.uptime)
	if boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id"); err != nil || string(boot) != s.uptime.Boot {
		s.uptime.Boot, s.uptime.Before = string(boot), s.uptime.Total-sinceBoot()
	}
}

func (s *Store) up() time.Duration { return s.uptime.Before + sinceBoot() }

// SaveUptime has the time so far count after the next boot too.
func (s *Store) SaveUptime() {
	content, _ := json.Marshal(uptime{s.uptime.Boot, s.uptime.Before, s.up()})
	layout.Save(filepath.Join(s.folder, uptimeFile), content, 0o600) // on a full disk, runs are kept that much longer
}

// Overdue reports whether the time for which a run is always kept has passed.
func (s *Store) Overdue(run Run) bool { return s.up()-run.Uptime > Kept }
