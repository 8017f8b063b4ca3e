package store

import (
	"context"
	"slices"
)

const (
	// keptTurns bounds the history on disk.
	keptTurns = 1000
	// maxStatements bounds the memory that a full disk costs: those of the last 50 turns or so.
	maxStatements = 200
)

// A statement is a change that waits to be saved.
type statement struct {
	query     string
	arguments []any
}

func (s *Store) queue(query string, arguments ...any) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.statements = last(maxStatements, append(s.statements, statement{query, arguments}))
}

// AddTurn keeps a turn's messages, given as JSON.
func (s *Store) AddTurn(messages []byte) {
	s.queue(`INSERT INTO turns (asked, messages) VALUES (unixepoch(), ?1);
		DELETE FROM turns WHERE id <= last_insert_rowid() - ?2`, string(messages), keptTurns)
}

// ForgetTurns deletes the history.
func (s *Store) ForgetTurns() { s.queue("DELETE FROM turns") }

// RecentTurns returns the newest saved turns that together fit in the given bytes, oldest first.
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
		bytes -= len(turn)
		if bytes < 0 {
			break
		}
		turns = append(turns, turn)
	}
	slices.Reverse(turns)
	return turns, rows.Err()
}
