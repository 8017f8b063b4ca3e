package store

import (
	"context"
	"slices"
)

// keptTurns bounds the history on disk.
const keptTurns = 1000

// AddTurn keeps a turn's messages, given as JSON.
func (s *Store) AddTurn(ctx context.Context, messages []byte) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO turns (asked, messages) VALUES (unixepoch(), ?1);
		DELETE FROM turns WHERE id <= last_insert_rowid() - ?2`, string(messages), keptTurns)
	return err
}

// RecentTurns returns the newest turns that together fit in the given bytes, oldest first.
func (s *Store) RecentTurns(ctx context.Context, bytes int) (turns [][]byte, err error) {
	rows, err := s.db.QueryContext(ctx, "SELECT messages FROM turns ORDER BY id DESC")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var turn []byte
		if err := rows.Scan(&turn); err != nil {
			return nil, err
		}
		if bytes -= len(turn); bytes < 0 {
			break
		}
		turns = append(turns, turn)
	}
	slices.Reverse(turns)
	return turns, rows.Err()
}
