// Package database opens an SQLite database that has one user, and keeps its schema up to date.
package database

import (
	"database/sql"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"

	_ "modernc.org/sqlite"
)

// Open opens the database at path, and applies those of migrations/*.sql that it has not had.
// A migration is never edited once it is released. The database's user_version counts those applied.
// A migration only adds tables and plain indexes, so after a rollback those of a later version do no harm.
func Open(path string, migrations fs.FS, pragmas ...string) (*sql.DB, error) {
	// A process in a cell has no folder for temporary files.
	// The lock must come first, or the log needs an index file that a full disk would refuse.
	// The driver sorts these by name, and "main." keeps the others behind it.
	usual := []string{"locking_mode(exclusive)", "main.journal_mode(wal)", "main.cache_size(-256)", "temp_store(memory)"}
	options := url.Values{"_pragma": append(usual, pragmas...)}
	whole, err := filepath.Abs(path) // or its first folder would be read as a host
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: whole, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := migrate(db, migrations); err != nil {
		db.Close()
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return db, nil
}

func migrate(db *sql.DB, migrations fs.FS) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	var applied int
	if err := db.QueryRow("PRAGMA user_version").Scan(&applied); err != nil {
		return err
	}
	if applied < 0 {
		return fmt.Errorf("it says that it has had %d migrations, so it is not Aromba's; move it away", applied)
	}
	for ; applied < len(names); applied++ {
		script, err := fs.ReadFile(migrations, names[applied])
		if err != nil {
			return err
		}
		if _, err := db.Exec(fmt.Sprintf("BEGIN; %s\n; PRAGMA user_version = %d; COMMIT;", script, applied+1)); err != nil {
			return fmt.Errorf("%s failed and was undone (%w); the Aromba before this one can still use the database", names[applied], err)
		}
	}
	return nil
}
