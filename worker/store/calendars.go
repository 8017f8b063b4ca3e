package store

import (
	"context"
	"database/sql"
)

// A Batch is some of a calendar's events, as JSON, with Unix times between which they all lie.
type Batch struct {
	First, Last int64
	Events      []byte
}

// ReplaceCalendar writes at once, and keeps the old batches if it cannot.
func (s *Store) ReplaceCalendar(name string, batches []Batch) error {
	return s.inTransaction(func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM calendar_events WHERE calendar = ?", name)
		for i := 0; i < len(batches) && err == nil; i++ {
			_, err = tx.Exec("INSERT INTO calendar_events VALUES (?, ?, ?, ?)", name, batches[i].First, batches[i].Last, string(batches[i].Events))
		}
		return err
	})
}

// CalendarBatches returns those that reach into a span, in the order in which they were written.
func (s *Store) CalendarBatches(ctx context.Context, name string, from, to int64) ([][]byte, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT events FROM calendar_events WHERE rowid IN
		(SELECT rowid FROM calendar_events WHERE calendar = ? AND last >= ? AND first <= ?) ORDER BY rowid`, name, from, to)
	return collect(rows, err, func(batch *[]byte) error { return rows.Scan(batch) })
}
