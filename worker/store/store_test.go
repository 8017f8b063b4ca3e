package store

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"aromba/internal/database"
	"aromba/internal/testbed"
)

func TestEdgesOfTurns(t *testing.T) {
	path := t.TempDir() + "/state.db"
	store, err := Open(path)
	testbed.Must(t, err)
	_, err = store.db.Exec("PRAGMA synchronous = off")
	testbed.Must(t, err)
	for i := range keptTurns + 5 {
		store.AddTurn([]byte(strconv.Itoa(i)))
		store.Save()
	}
	testbed.Must(t, store.Close())
	store, err = Open(path)
	testbed.Must(t, err)
	defer store.Close()
	var mode string
	testbed.Must(t, store.db.QueryRow("PRAGMA journal_mode").Scan(&mode))
	if _, err := os.Stat(path + "-shm"); err == nil || mode != "wal" {
		t.Errorf("want a write-ahead log with no index file, which a full disk would refuse; got %s, %v", mode, err)
	}

	if all, err := store.RecentTurns(t.Context(), 1<<20); err != nil || len(all) != keptTurns || string(all[0]) != "5" {
		t.Errorf("got %d turns, %v", len(all), err)
	}
	for bytes, want := range map[int]string{3: "[]", 8: "[1003 1004]", 11: "[1003 1004]"} {
		if got, err := store.RecentTurns(t.Context(), bytes); err != nil || fmt.Sprintf("%s", got) != want {
			t.Errorf("in %d bytes: got %s, %v", bytes, got, err)
		}
	}
}

func TestTheLogHoldsAWeek(t *testing.T) {
	store, err := Open(t.TempDir() + "/state.db")
	testbed.Must(t, err)
	defer store.Close()
	daysAgo := func(days int) time.Time { return time.Now().Add(-time.Duration(days) * 24 * time.Hour) }
	for _, days := range []int{3, 6, 1, 8} {
		store.LogTurn(daysAgo(days), float64(days), []byte(strconv.Itoa(days)))
	}
	store.Save()
	count, week, weekError := store.LoggedTurns(t.Context(), time.Time{})
	_, lately, latelyError := store.LoggedTurns(t.Context(), daysAgo(4))
	lines, linesError := store.TurnLines(t.Context(), 2, 0)
	testbed.Must(t, weekError, latelyError, linesError)
	if got := fmt.Sprint(count, week, lately, " ", string(lines)); got != "3 10 4 [3,1]" {
		t.Errorf("got %s", got)
	}
}

func TestAWrongClockTakesNothingFromTheLog(t *testing.T) {
	path := t.TempDir() + "/state.db"
	// Each start has the same first day on its clock, and logs a turn on some of the days that follow.
	start := func(want string, days ...int) {
		synctest.Test(t, func(t *testing.T) {
			store, err := Open(path)
			testbed.Must(t, err)
			defer store.Close()
			first := time.Now()
			for _, day := range days {
				time.Sleep(time.Until(first.AddDate(0, 0, day)))
				store.LogTurn(time.Now(), 1, []byte(strconv.Itoa(day)))
				store.Save()
			}
			_, cost, costError := store.LoggedTurns(t.Context(), time.Time{})
			lines, linesError := store.TurnLines(t.Context(), 100, 0)
			var rows int
			testbed.Must(t, costError, linesError, store.db.QueryRow("SELECT count(*) FROM turn_log").Scan(&rows))
			if got := fmt.Sprintf("%s cost %v, %d kept", lines, cost, rows); got != want {
				t.Errorf("after days %v: %s, want %s", days, got, want)
			}
		})
	}
	start("[400] cost 1, 8 kept", 0, 1, 2, 3, 4, 5, 6, 400)
	start("[0,1,2,3,4,5,6,7] cost 8, 9 kept", 7)
	start("[4,5,6,7,8,9,10,11] cost 8, 10 kept", 8, 9, 10, 11)
}

func TestPeaksAreMadeOfWhatWasMeasuredBefore(t *testing.T) {
	path, now := t.TempDir()+"/state.db", time.Now()
	older := fstest.MapFS{}
	names, _ := fs.Glob(migrations, "migrations/00[1-6]*")
	for _, name := range names {
		script, _ := migrations.ReadFile(name)
		older[name] = &fstest.MapFile{Data: script}
	}
	db, err := database.Open(path, older)
	testbed.Must(t, err)
	_, err = db.Exec(`INSERT INTO records VALUES ('series/a', '{"Prefix":"","Series":[{"ID":1,"Name":"disk"},{"ID":2,"Name":"load"}]}'),
		('series/b', '{"Prefix":"b.","Series":[{"ID":3,"Name":"disk"}]}'), ('series/c', '{"Prefix":"","Series":null}');
		INSERT INTO points SELECT 60, ? / 60 * 60, value, 7 FROM json_each('[1, 2, 3]')`, now.Unix())
	testbed.Must(t, err, db.Close())
	store, err := Open(path)
	testbed.Must(t, err)
	defer store.Close()
	for _, over := range wideRanges {
		if slices.ContainsFunc(ages, func(a age) bool { return a.span == int64(over.Width.Seconds()) }) {
			t.Errorf("the %s's columns would pass for thinned points", over.Name)
		}
		if peaks, err := store.Peaks(t.Context(), over.Width, now.Add(-over.Width), now, 1, 2, 3); err != nil || len(peaks) != 1 || peaks[0].Value != 7 {
			t.Errorf("the %s has %v, %v", over.Name, peaks, err)
		}
	}
}
