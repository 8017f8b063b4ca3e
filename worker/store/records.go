package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
)

// A Kind is a sort of record. Most have one for each skill, by its id.
type Kind string

const (
	States Kind = "state/"
	Runs   Kind = "runs/"
	Series Kind = "series/"
	Alerts Kind = "alerts/"
	// Costs has what models have cost on the latest day.
	Costs Kind = "cost/"
	// Counters are single numbers, by name.
	Counters Kind = "counter/"
)

var seed = maphash.MakeSeed()

// Keep replaces a record with value, as JSON. One that has not changed is not written again.
func (s *Store) Keep(kind Kind, name string, value any) {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // every record is of a type of ours, and its raw parts have been decoded once
	}
	s.set(string(kind)+name, string(encoded))
}

// Forget removes a record.
func (s *Store) Forget(kind Kind, name string) { s.set(string(kind)+name, "") }

func (s *Store) set(key, value string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if sum := maphash.String(seed, value); s.sums[key] != sum {
		s.sums[key], s.unsaved[key] = sum, value
	}
}

// Recall decodes a record, and leaves into alone if there is none.
func (s *Store) Recall(ctx context.Context, kind Kind, name string, into any) (err error) {
	key := string(kind) + name
	s.mutex.Lock()
	value, waits := s.unsaved[key]
	s.mutex.Unlock()
	if !waits {
		err = s.db.QueryRowContext(ctx, "SELECT value FROM records WHERE key = ?", key).Scan(&value)
		s.mutex.Lock()
		if _, known := s.sums[key]; !known && err == nil {
			s.sums[key] = maphash.String(seed, value)
		}
		s.mutex.Unlock()
	}
	if err == nil && value != "" {
		err = json.Unmarshal([]byte(value), into)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("the record %s cannot be read: %w", key, err)
	}
	return nil
}

// Names lists the records of a kind that have been saved.
func (s *Store) Names(ctx context.Context, kind Kind) ([]string, error) {
	rows, err := s.db.QueryContext(ctx, "SELECT substr(key, length(?1) + 1) FROM records WHERE key GLOB ?1 || '*'", kind)
	return collect(rows, err, func(name *string) error { return rows.Scan(name) })
}

// RecallAll decodes the saved records of a kind, by name.
func RecallAll[Value any](ctx context.Context, s *Store, kind Kind) (map[string]Value, error) {
	all := map[string]Value{}
	names, err := s.Names(ctx, kind)
	for _, name := range names {
		var value Value
		err = errors.Join(err, s.Recall(ctx, kind, name, &value))
		all[name] = value
	}
	return all, err
}

func writeRecords(tx *sql.Tx, records map[string]string) (err error) {
	for key, value := range records {
		if value == "" {
			_, err = tx.Exec("DELETE FROM records WHERE key = ?", key)
		} else {
			_, err = tx.Exec("INSERT INTO records VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value", key, value)
		}
		if err != nil {
			break
		}
	}
	return err
}
