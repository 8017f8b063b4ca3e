package relay

import (
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"time"

	"aromba/internal/database"
)

//go:embed migrations/*.sql
var migrations embed.FS

// A record is saved as its exported fields, so their names are part of the database's format.
type record interface {
	number() int64
	kind() string
}

// numbered gives a record its place among all others. Numbers rise, and are never used again.
type numbered struct {
	Number int64 `json:"-"`
}

func (n numbered) number() int64 { return n.Number }

// progress is the one record that belongs to no chat. Its number is 0.
type progress struct {
	numbered
	// Bot is the bot that Offset, and every message's id, belong to.
	Bot    string
	Offset int64
	Heard  time.Time
	Last   int64
}

func (*progress) kind() string { return "progress" }
func (*chat) kind() string     { return "chat" }
func (*server) kind() string   { return "server" }
func (*board) kind() string    { return "board" }
func (*letter) kind() string   { return "letter" }
func (*row) kind() string      { return "row" }

// next follows the clock, so that numbers rise even past what a full disk has lost.
func (r *Relay) next() numbered {
	r.progress.Last = max(r.progress.Last+1, time.Now().UnixMicro())
	return numbered{r.progress.Last}
}

// A store gathers changes to records, and writes them together.
type store struct {
	db                      *sql.DB
	begin, put, remove, end *sql.Stmt
	// changed holds nil for a record that is to go.
	changed map[int64]record
	failed  time.Time
}

func openStore(path string) (*store, error) {
	db, err := database.Open(path, migrations, "secure_delete(on)")
	if err != nil {
		return nil, fmt.Errorf("%w; only one relay at a time can use it", err)
	}
	prepare := func(statement string) *sql.Stmt {
		prepared, failure := db.Prepare(statement)
		err = errors.Join(err, failure)
		return prepared
	}
	s := &store{
		db: db, changed: map[int64]record{}, begin: prepare("BEGIN"), end: prepare("COMMIT"),
		put:    prepare("INSERT OR REPLACE INTO records VALUES (?, ?, ?)"),
		remove: prepare("DELETE FROM records WHERE number = ?"),
	}
	if err != nil {
		db.Close()
	}
	return s, err
}

func (s *store) save(changed record) { s.changed[changed.number()] = changed }
func (s *store) forget(gone record)  { s.changed[gone.number()] = nil }

// commit keeps what it cannot write for a later try, and the relay goes on from memory: a full
// disk is just when the owner must be reached.
func (s *store) commit(logger *log.Logger) {
	if time.Since(s.failed) < time.Second {
		return
	}
	if err := s.write(); err != nil {
		s.db.Exec("ROLLBACK")
		if s.failed.IsZero() {
			logger.Printf("the relay cannot write its database (%v); until there is room, a restart would lose the messages that wait", err)
		}
		s.failed = time.Now()
		return
	}
	s.changed, s.failed = map[int64]record{}, time.Time{}
}

func (s *store) write() error {
	if _, err := s.begin.Exec(); err != nil {
		return err
	}
	for number, changed := range s.changed {
		fields, err := json.Marshal(changed)
		if changed == nil {
			_, err = s.remove.Exec(number)
		} else if err == nil {
			_, err = s.put.Exec(number, changed.kind(), fields)
		}
		if err != nil {
			return err
		}
	}
	_, err := s.end.Exec()
	return err
}

// scrub empties the write-ahead log, which still holds the text of deleted rows.
func (s *store) scrub() { s.db.Exec("PRAGMA wal_checkpoint(truncate); PRAGMA shrink_memory") }
