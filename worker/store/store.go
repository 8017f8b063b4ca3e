// Package store is the Worker's SQLite database.
package store

import (
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"net/url"

	_ "modernc.org/sqlite"
)

// A migration is never edited once it is released. The database's user_version counts those applied.
//
//go:embed migrations/*.sql
var migrations embed.FS

// A Store is safe for concurrent use.
type Store struct{ db *sql.DB }

// Open opens the database at path, and brings it up to date.
func Open(path string) (*Store, error) {
	return open(path, migrations)
}

func open(path string, migrations fs.FS) (*Store, error) {
	// The Worker has no folder for temporary files, and is the database's only user.
	// The lock must come first, or the log needs an index file that a full disk would refuse.
	// The driver sorts these by name, and "main." keeps the others behind it.
	options := url.Values{"_pragma": {"locking_mode(exclusive)", "main.journal_mode(wal)", "main.cache_size(-256)", "temp_store(memory)"}}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := migrate(db, migrations); err != nil {
		db.Close()
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return &Store{db}, nil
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
	if applied < 0 || applied > len(names) {
		return fmt.Errorf("it has had %d migrations, and this Aromba knows %d; use the newer Aromba that wrote it", applied, len(names))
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

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }
