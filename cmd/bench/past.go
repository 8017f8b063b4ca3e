package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/store"
)

// A past is what an install has gathered: 25 days of journal, a week of turns, and a year of four disks and some sites.
type past struct{ journalLines, turns, sites int }

// givePast replaces an install's journal and its Worker's database.
func givePast(t testing.TB, root *testbed.Booted, p past) {
	home, database := layout.Installed, filepath.Join(t.TempDir(), "state.db")
	root.Shell(fmt.Sprintf("systemctl stop %s; rm -f %s/* %s-wal", layout.WardenUnit, home.Journal(), home.WorkerDatabase()))
	testbed.Must(t, p.writeJournal(layout.Home(root.Path("/"))), p.writeDatabase(database))
	content, err := os.ReadFile(database)
	testbed.Must(t, err, os.WriteFile(root.Path(home.WorkerDatabase()), content, 0o600))
	root.Shell(fmt.Sprintf("chgrp --reference=%s %[1]s/*; systemctl start %s", home.Journal(), layout.WardenUnit))
}

// writeJournal fills the days before today with a chain that verifies. One line in fifty is not a watcher's read.
func (p past) writeJournal(home layout.Home) (err error) {
	const days = 25
	daily, key, hash := p.journalLines/days, []byte("for timing"), ""
	seal := hmac.New(sha256.New, key)
	for day := range days {
		var content bytes.Buffer
		begins := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, day-days)
		for i := range daily {
			line := wire.JournalLine{Number: int64(day*daily + i + 1), Time: begins.Add(24 * time.Hour / time.Duration(daily) * time.Duration(i)).Truncate(time.Millisecond),
				Actor: "skill:system", Action: "read", Subject: "/var/log/nginx/access.log", Result: "ok", Routine: i%50 > 0}
			if i%5000 == 0 {
				line.Actor, line.Action, line.Subject, line.Changes = "root", "chore.run", fmt.Sprintf("run %d: old-logs days=30", i), 12
			}
			body, _ := json.Marshal(line)
			body = body[:len(body)-1]
			seal.Reset()
			seal.Write(append([]byte(hash), body...))
			hash = hex.EncodeToString(seal.Sum(nil))
			fmt.Fprintf(&content, "%s,\"hash\":\"%s\"}\n", body, hash)
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(home.Journal(), begins.Format(time.DateOnly)+".jsonl"), content.Bytes(), 0o640))
	}
	anchor, _ := json.Marshal(map[string]any{"key": key, "last": map[string]any{"number": days * daily, "hash": hash}})
	return errors.Join(err, os.WriteFile(home.JournalAnchor(), anchor, 0o600))
}

func (p past) writeDatabase(path string) error {
	database, err := store.Open(path)
	if err != nil {
		return err
	}
	for turn := range p.turns {
		line := wire.TurnLine{Time: time.Now().Add(-167 * time.Hour / time.Duration(p.turns) * time.Duration(turn)), Models: []string{"a-model"}, Steps: 6, End: "answered", Cost: 0.001,
			Tools: slices.Repeat([]wire.ToolLine{{Name: "system_read", Arguments: []byte(`{"path":"/var/log/syslog"}`)}}, 5)}
		encoded, _ := json.Marshal(line)
		database.AddTurn(fmt.Appendf(nil, `[{"role":"user","content":"How is it today?"},{"role":"assistant","content":%q}]`, strings.Repeat("All is well. ", 1+turn%90)))
		database.LogTurn(line.Time, float64(line.Cost), encoded)
		if turn%50 == 49 {
			database.Save()
		}
	}
	kept := map[string]int{"disk": 4, "inodes": 4, "response": p.sites, "errors": p.sites}
	return errors.Join(measureForAYear(database, func(run int) (wire.Skill, []wire.Metric) {
		skill, metrics := bundledMetrics(run)
		return skill, slices.DeleteFunc(metrics, func(metric wire.Metric) bool {
			number, _ := strconv.Atoi(metric.Subject)
			return number >= max(1, kept[metric.Name])
		})
	}), database.Close())
}
