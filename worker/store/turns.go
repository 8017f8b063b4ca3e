package store

import (
	"context"
	"slices"
	"time"

	"aromba/internal/wire"
)

const (
	// keptTurns bounds the history on disk.
	keptTurns = 1000
	// logLife is how long a turn stays in the log.
	logLife = 7 * 24 * time.Hour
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

const dropOldLines = "DELETE FROM turn_log WHERE time < ?1"

func logBegins() int64 { return time.Now().Add(-logLife).UnixMilli() }

// LogTurn adds a line, given as JSON, to the log of turns. It replaces the one that the turn had while unfinished.
func (s *Store) LogTurn(at time.Time, cost float64, line []byte) {
	s.queue(dropOldLines+`; DELETE FROM turn_log WHERE time = ?2 AND line ->> 'end' = ?5;
		INSERT INTO turn_log VALUES (?2, ?3, ?4)`, logBegins(), at.UnixMilli(), cost, string(line), wire.Unfinished)
}

// LoggedTurns counts the saved lines from a time on, and sums their costs. It deletes those that are too old.
func (s *Store) LoggedTurns(ctx context.Context, since time.Time) (count int, cost float64, err error) {
	s.db.ExecContext(ctx, dropOldLines, logBegins()) // a full disk must not hide the log
	err = s.db.QueryRowContext(ctx, "SELECT count(*), total(cost) FROM turn_log WHERE time >= max(?, ?)", since.UnixMilli(), logBegins()).Scan(&count, &cost)
	return count, cost, err
}

// TurnLines returns the newest saved lines but for the first few, as a JSON list, oldest first.
func (s *Store) TurnLines(ctx context.Context, most, skip int) (list []byte, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT json_group_array(json(line) ORDER BY time)
		FROM (SELECT time, line FROM turn_log WHERE time >= ? ORDER BY time DESC LIMIT ? OFFSET ?)`, logBegins(), most, skip).Scan(&list)
	return list, err
}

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
		if bytes -= len(turn); bytes < 0 {
			break
		}
		turns = append(turns, turn)
	}
	slices.Reverse(turns)
	return turns, rows.Err()
}
