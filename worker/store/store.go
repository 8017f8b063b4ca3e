// Package store is what the Worker keeps on disk: its SQLite database and, apart from that, its files of secrets.
//
// Records, points and turns are taken into memory first. [Store.Save] writes all that
// waits in one transaction. So a round of watchers costs one sync, and a full disk stops nothing.
package store

import (
	"database/sql"
	"embed"
	"errors"
	"log"
	"maps"
	"sync"
	"sync/atomic"

	"aromba/internal/database"
	"aromba/internal/watchdog"
)

//go:embed migrations/*.sql
var migrations embed.FS

// A Store is safe for concurrent use.
type Store struct {
	db *sql.DB
	// logDay is when the log of turns last lost its old lines.
	logDay atomic.Int64

	// saving is held while what waits is on its way into the database, and so in neither or both.
	saving  sync.Mutex
	failing bool

	mutex sync.Mutex
	// unsaved has each record that has changed. One that is forgotten is empty.
	unsaved map[string]string
	// sums has a hash of each record as it was last kept.
	sums       map[string]uint64
	points     []unsavedPoint
	statements []statement
}

func last[Item any](most int, items []Item) []Item { return items[max(0, len(items)-most):] }

// Open opens the database at path, and brings it up to date.
func Open(path string) (*Store, error) {
	db, err := database.Open(path, migrations)
	if err != nil {
		return nil, err
	}
	return &Store{db: db, unsaved: map[string]string{}, sums: map[string]uint64{}}, nil
}

// Probe returns unless the store is stuck.
func (s *Store) Probe() { watchdog.Pass(&s.saving, &s.mutex) }

// Save writes what waits. What cannot be written goes on waiting, so no caller has a failure to handle.
func (s *Store) Save() {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mutex.Lock()
	records, points, statements := maps.Clone(s.unsaved), s.points, s.statements
	s.points, s.statements = nil, nil
	s.mutex.Unlock()
	if len(records)+len(points)+len(statements) == 0 {
		return
	}
	err := s.inTransaction(func(tx *sql.Tx) error {
		if err := writeRecords(tx, records); err != nil {
			return err
		}
		for _, statement := range statements {
			if _, err := tx.Exec(statement.query, statement.arguments...); err != nil {
				return err
			}
		}
		return writePoints(tx, points)
	})
	if err != nil && !s.failing {
		log.Printf("the Worker's database cannot be written (%v), so it goes on in memory; check that the disk has room", err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.failing = err != nil; s.failing {
		s.points = last(maxUnsaved, append(points, s.points...))
		s.statements = last(maxStatements, append(statements, s.statements...))
	} else {
		maps.DeleteFunc(s.unsaved, func(key, value string) bool { saved, was := records[key]; return was && saved == value })
	}
}

// Together saves all the records that change keeps in one transaction, so that a crash leaves all of them or none.
func (s *Store) Together(change func()) {
	defer s.Save()
	s.saving.Lock()
	defer s.saving.Unlock()
	change()
}

func (s *Store) inTransaction(work func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// collect scans each row of what a query has returned.
func collect[Row any](rows *sql.Rows, err error, scan func(*Row) error) (all []Row, _ error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var row Row
		if err := scan(&row); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// Close saves what it can, and closes the database.
func (s *Store) Close() error {
	s.Save()
	return s.db.Close()
}

// Failing reports whether the last save left its changes in memory.
func (s *Store) Failing() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.failing
}
