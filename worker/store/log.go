package store

import (
	"context"
	"time"

	"aromba/internal/wire"
)

const (
	// shownFor is how long the log of turns shows one.
	shownFor = 7 * 24 * time.Hour
	// keptDays is as many dates as that can reach into.
	keptDays = 8
)

// dropOldLines keeps the day of ?1, and the ?2 latest before it that have a line. Days without one do
// not count, or a clock that is set ahead would take the log away.
const dropOldLines = `WITH RECURSIVE days(back, begins) AS (
		SELECT 0, ?1 / 86400000 * 86400000 UNION ALL
		SELECT back + 1, (SELECT max(time) FROM turn_log WHERE time < begins) / 86400000 * 86400000
		FROM days WHERE back < ?2 AND begins NOT NULL)
	DELETE FROM turn_log WHERE time < (SELECT begins FROM days WHERE back = ?2);`

// shownWeek returns its ends in Unix milliseconds. A line that is over a day ahead is from a clock that was wrong.
func shownWeek() (from, until int64) {
	now := time.Now()
	return now.Add(-shownFor).UnixMilli(), now.Add(24 * time.Hour).UnixMilli()
}

// LogTurn adds a line, given as JSON, to the log of turns. It replaces the one that the turn had while unfinished.
func (s *Store) LogTurn(at time.Time, cost float64, line []byte) {
	now := time.Now()
	if today := now.Unix() / 86400; s.logDay.Swap(today) != today {
		s.queue(dropOldLines, now.UnixMilli(), keptDays)
	}
	s.queue(`DELETE FROM turn_log WHERE time = ?1 AND line ->> 'end' = ?4; INSERT INTO turn_log VALUES (?1, ?2, ?3)`,
		at.UnixMilli(), cost, string(line), wire.Unfinished)
}

// LoggedTurns counts the week's saved lines from a time on, and sums their costs.
func (s *Store) LoggedTurns(ctx context.Context, since time.Time) (count int, cost float64, err error) {
	from, until := shownWeek()
	err = s.db.QueryRowContext(ctx, "SELECT count(*), total(cost) FROM turn_log WHERE time BETWEEN ? AND ?",
		max(from, since.UnixMilli()), until).Scan(&count, &cost)
	return count, cost, err
}

// TurnLines returns the week's newest saved lines but for the first few, as a JSON list, oldest first.
func (s *Store) TurnLines(ctx context.Context, most, skip int) (list []byte, err error) {
	from, until := shownWeek()
	err = s.db.QueryRowContext(ctx, `SELECT json_group_array(json(line) ORDER BY time)
		FROM (SELECT time, line FROM turn_log WHERE time BETWEEN ? AND ? ORDER BY time DESC LIMIT ? OFFSET ?)`,
		from, until, most, skip).Scan(&list)
	return list, err
}
