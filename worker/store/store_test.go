package store

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"testing/fstest"

	"aromba/internal/testbed"
)

// openWith brings the database at path through the given migrations, and returns its steps table.
func openWith(path string, scripts ...string) (steps string, err error) {
	files := fstest.MapFS{}
	for i, script := range scripts {
		files[fmt.Sprintf("migrations/%03d-step.sql", i+1)] = &fstest.MapFile{Data: []byte(script)}
	}
	store, err := open(path, files)
	if err != nil {
		return "", err
	}
	defer store.Close()
	err = store.db.QueryRow("SELECT group_concat(step, '' ORDER BY rowid) FROM steps").Scan(&steps)
	return steps, err
}

func TestMigrations(t *testing.T) {
	path := t.TempDir() + "/odd name?#%.db"
	scripts := []string{"CREATE TABLE steps (step); INSERT INTO steps VALUES ('a');", "INSERT INTO steps VALUES ('b') -- with no semicolon", "INSERT INTO steps VALUES ('c');"}
	expect := func(want string, scripts ...string) {
		t.Helper()
		if got, err := openWith(path, scripts...); got != want || err != nil {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
	expect("ab", scripts[:2]...)
	expect("ab", scripts[:2]...)

	_, err := openWith(path, scripts[0], scripts[1], "DELETE FROM steps; INSERT INTO absent VALUES (1);")
	testbed.Has(t, fmt.Sprint(err), path, "003-step.sql failed and was undone")
	expect("ab", scripts[:2]...)

	expect("abc", scripts...)
	_, err = openWith(path, scripts[:2]...)
	testbed.Has(t, fmt.Sprint(err), "use the newer Aromba")
	expect("abc", scripts...)
	_, err = os.Stat(path)
	testbed.Must(t, err)
}

func TestTurns(t *testing.T) {
	path := t.TempDir() + "/state.db"
	store, err := Open(path)
	testbed.Must(t, err)
	_, err = store.db.Exec("PRAGMA synchronous = off")
	testbed.Must(t, err)
	for i := range keptTurns + 5 {
		testbed.Must(t, store.AddTurn(t.Context(), []byte(strconv.Itoa(i))))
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
