package store

import (
	"context"
	"time"
)

// A Job is a product's. Unlike a record, each change of one is on disk when its call returns.
type Job struct {
	Number      int
	Product, ID string
	Taken       time.Time
	Stage       string
	// Record is JSON.
	Record []byte
}

// AddJob returns the number of a new job. It fails for an id that the product has used.
func (s *Store) AddJob(ctx context.Context, job Job) (number int, err error) {
	err = s.db.QueryRowContext(ctx, "INSERT INTO jobs (product, id, taken, stage, record) VALUES (?, ?, ?, ?, ?) RETURNING number",
		job.Product, job.ID, job.Taken.Unix(), job.Stage, string(job.Record)).Scan(&number)
	return number, err
}

// MoveJob saves a job's stage and record if it is still at the stage from, and reports whether it was.
func (s *Store) MoveJob(ctx context.Context, job Job, from string) (bool, error) {
	result, err := s.db.ExecContext(ctx, "UPDATE jobs SET stage = ?, record = ? WHERE number = ? AND stage = ?", job.Stage, string(job.Record), job.Number, from)
	if err != nil {
		return false, err
	}
	moved, err := result.RowsAffected()
	return moved > 0, err
}

// Jobs returns the newest jobs that agree with like's Number, Product, ID and Stage, where those are set. The oldest comes first.
func (s *Store) Jobs(ctx context.Context, like Job, most int) ([]Job, error) {
	where, values := "true", []any{}
	for column, value := range map[string]any{"number": like.Number, "product": like.Product, "id": like.ID, "stage": like.Stage} {
		if value != "" && value != 0 {
			where += " AND " + column + " = ?"
			values = append(values, value)
		}
	}
	rows, err := s.db.QueryContext(ctx, "SELECT * FROM (SELECT number, product, id, taken, stage, record FROM jobs WHERE "+where+
		" ORDER BY number DESC LIMIT ?) ORDER BY number", append(values, most)...)
	return collect(rows, err, func(job *Job) error {
		var taken int64
		err := rows.Scan(&job.Number, &job.Product, &job.ID, &taken, &job.Stage, &job.Record)
		job.Taken = time.Unix(taken, 0)
		return err
	})
}

// CountJobs counts those that were taken from a product in a span that ends now.
func (s *Store) CountJobs(ctx context.Context, product string, span time.Duration) (count int, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT count(*) FROM jobs WHERE product = ?1 AND taken > ?2 - ?3 AND taken <= ?2 + ?3",
		product, time.Now().Unix(), int64(span.Seconds())).Scan(&count)
	return count, err
}

// DropOldJobs deletes a product's jobs that were taken before a time.
func (s *Store) DropOldJobs(ctx context.Context, product string, before time.Time) error {
	_, err := s.db.ExecContext(ctx, "DELETE FROM jobs WHERE product = ? AND taken < ?", product, before.Unix())
	return err
}

// DropJobs deletes all of a product's jobs.
func (s *Store) DropJobs(ctx context.Context, product string) error {
	_, err := s.db.ExecContext(ctx, "DELETE FROM jobs WHERE product = ?", product)
	return err
}
