package store

import "context"

// A Shelved is a page of the library, as JSON.
type Shelved struct {
	Number int
	Page   []byte
}

// Library returns its pages, oldest first.
func (s *Store) Library(ctx context.Context) ([]Shelved, error) {
	rows, err := s.db.QueryContext(ctx, "SELECT number, page FROM library ORDER BY number")
	return collect(rows, err, func(page *Shelved) error { return rows.Scan(&page.Number, &page.Page) })
}

// Shelve adds a page to the library, under a number that no other has had.
func (s *Store) Shelve(ctx context.Context, page []byte) (number int, err error) {
	err = s.db.QueryRowContext(ctx, "INSERT INTO library (page) VALUES (?) RETURNING number", string(page)).Scan(&number)
	return number, err
}

// Unshelve takes a page out of the library.
func (s *Store) Unshelve(ctx context.Context, number int) error {
	_, err := s.db.ExecContext(ctx, "DELETE FROM library WHERE number = ?", number)
	return err
}
