package database

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	db, err := Open(path, files)
	if err != nil {
		return "", err
	}
	defer db.Close()
	err = db.QueryRow("SELECT group_concat(step, '' ORDER BY rowid) FROM steps").Scan(&steps)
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
	expect("abc", scripts[:2]...) // as after a rollback
	expect("abc", scripts...)
	_, err = os.Stat(path)
	testbed.Must(t, err)
}

func TestARelativePath(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := openWith("./state.db", "CREATE TABLE steps (step); INSERT INTO steps VALUES ('a');")
	_, absent := os.Stat("state.db")
	testbed.Must(t, err, absent)
}

// After a rollback, the version before must find its tables as it knows them.
func TestMigrationsOnlyAdd(t *testing.T) {
	// Each has the number of its migrations that came before any release.
	for folder, unreleased := range map[string]int{"worker/store": 4, "internal/relay": 1} {
		files, sofar := os.DirFS(filepath.Join(testbed.Repository(), folder)), fstest.MapFS{}
		names, _ := fs.Glob(files, "migrations/*.sql")
		if len(names) < unreleased {
			t.Fatalf("%s has only %q", folder, names)
		}
		var before map[string]string
		for i, name := range names {
			script, err := fs.ReadFile(files, name)
			sofar[name] = &fstest.MapFile{Data: script}
			db, unopened := Open(t.TempDir()+"/db", sofar, "main.synchronous(off)")
			testbed.Must(t, err, unopened)
			var listed string
			testbed.Must(t, db.QueryRow(`SELECT json_group_object(tbl_name, shape) FROM (SELECT tbl_name, group_concat(sql, ';' ORDER BY name) AS shape
				FROM sqlite_schema WHERE sql NOT LIKE 'CREATE INDEX%' GROUP BY tbl_name)`).Scan(&listed), db.Close())
			var now map[string]string
			testbed.Must(t, json.Unmarshal([]byte(listed), &now))
			for table, shape := range before {
				if i >= unreleased && now[table] != shape {
					t.Errorf("%s/%s changes the table %s; leave that as it is, and add another", folder, name, table)
				}
			}
			before = now
		}
	}
}
