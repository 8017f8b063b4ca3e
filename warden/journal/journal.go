// Package journal keeps the record of all that the Warden was asked and did: a line of JSON for
// each action, a file for each day.
//
// Each line's hash covers the line before it, so an edit or a gap breaks the chain. A chain
// cannot show that its own ends were cut off, so both ends are also kept in an anchor file that
// only root can read.
package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

const (
	keptDays = 30
	// reserve is kept allocated past the end of the newest file, so that a full disk can still
	// be looked into. It is some 15,000 lines.
	reserve = 4 << 20
	// maxField bounds what a caller can put into a line.
	maxField = 400
)

// A Journal is open for adding lines. It is safe for concurrent use.
type Journal struct {
	folder string
	group  int

	mutex    sync.Mutex
	file     *os.File // the newest day
	size     int64
	reserved int64
	anchor   *anchor
}

// Open opens the journal in folder, whose files the given group may read.
func Open(folder, anchorPath string, group int) (*Journal, error) {
	anchor, err := openAnchor(anchorPath)
	if err != nil {
		return nil, err
	}
	journal := &Journal{folder: folder, group: group, anchor: anchor}
	if err := journal.resume(); err != nil {
		journal.Close()
		return nil, fmt.Errorf("opening the journal: %w", err)
	}
	return journal, nil
}

// resume finds where the chain ends after a stop, a crash or a power cut.
func (j *Journal) resume() error {
	days, err := j.days()
	if err != nil || len(days) == 0 {
		return err
	}
	if err := j.openDay(days[len(days)-1]); err != nil {
		return err
	}
	tail, err := readTail(j.file, j.size, 1)
	if err != nil {
		return err
	}
	// A line without its end was never acknowledged, so nothing was done on its word.
	if torn := len(tail) - (bytes.LastIndexByte(tail, '\n') + 1); torn > 0 {
		if err := j.cutTo(j.size - int64(torn)); err != nil {
			return err
		}
	}
	// The anchor is not synced, so it may lag. If it is ahead, lines were cut, and it stays to prove it.
	last, err := j.Last(1)
	if len(last) == 1 && last[0].Number > j.anchor.Last.Number {
		j.anchor.Last = link{last[0].Number, last[0].Hash}
	}
	return err
}

// Add gives the line its number, time and hash, and returns once it is on disk.
func (j *Journal) Add(line wire.JournalLine) error {
	for _, field := range []*string{&line.Actor, &line.Action, &line.Subject, &line.Reason} {
		if len(*field) > maxField {
			*field = strings.ToValidUTF8((*field)[:maxField], "") + "…"
		}
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	line.Number, line.Time, line.Hash = j.anchor.Last.Number+1, time.Now().UTC().Truncate(time.Millisecond), ""
	// A new day that cannot get its file and reserve goes on in the old one.
	if err := j.turnPage(line.Time); j.file == nil {
		return err
	}
	encoded, err := json.Marshal(line)
	if err != nil {
		return err
	}
	body := encoded[:len(encoded)-1]
	hash := chain(j.anchor.Last.Hash, body)
	encoded = fmt.Appendf(body, "%s%s\"}\n", hashKey, hash)
	j.keepReserve()
	if _, err = j.file.Write(encoded); err == nil {
		err = unix.Fdatasync(int(j.file.Fd()))
	}
	if err != nil {
		return errors.Join(err, j.cutTo(j.size))
	}
	j.size += int64(len(encoded))
	j.anchor.Last = link{line.Number, hash}
	return j.anchor.save()
}

const hashKey = `,"hash":"`

// chain returns the hash of a line whose text before hashKey is body.
func chain(previous string, body []byte) string {
	sum := sha256.Sum256(append([]byte(previous), body...))
	return hex.EncodeToString(sum[:])
}

func (j *Journal) dayFile(moment time.Time) string {
	return filepath.Join(j.folder, moment.Format(time.DateOnly)+".jsonl")
}

// days returns the journal's files, oldest first.
func (j *Journal) days() ([]string, error) {
	entries, err := os.ReadDir(j.folder)
	var days []string
	for _, entry := range entries {
		if _, err := time.Parse(time.DateOnly+".jsonl", entry.Name()); err == nil {
			days = append(days, filepath.Join(j.folder, entry.Name()))
		}
	}
	return days, err
}

// turnPage starts today's file. After the clock is set back it stays in the newest one, so that
// the order of the files is the order of the lines.
func (j *Journal) turnPage(now time.Time) error {
	today := j.dayFile(now)
	if j.file != nil && j.file.Name() >= today {
		return nil
	}
	if err := j.openDay(today); err != nil {
		return err
	}
	return j.forget(j.dayFile(now.AddDate(0, 0, -keptDays)))
}

func (j *Journal) openDay(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err = errors.Join(err, file.Chown(-1, j.group), file.Chmod(0o640), layout.SyncFolder(j.folder)); err != nil {
		file.Close()
		return err
	}
	if j.file != nil {
		if err := allocate(file, 0); errors.Is(err, unix.ENOSPC) {
			return errors.Join(err, file.Close(), os.Remove(path))
		}
		j.cutTo(j.size) // gives back the old reserve
		j.file.Close()
	}
	j.file, j.size, j.reserved = file, info.Size(), 0
	return nil
}

func (j *Journal) keepReserve() {
	// Where this fails, the disk is full or keeps no reserves, and the write itself will tell.
	if j.reserved < j.size+reserve/2 && allocate(j.file, j.size) == nil {
		j.reserved = j.size + reserve
	}
}

func allocate(file *os.File, from int64) error {
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, from, reserve)
}

func (j *Journal) cutTo(size int64) error {
	j.size, j.reserved = size, 0
	return j.file.Truncate(size)
}

// forget removes the files that sort before oldest, and moves the anchor's start past them.
func (j *Journal) forget(oldest string) error {
	days, err := j.days()
	for _, day := range days {
		if day >= oldest {
			break
		}
		last, err := lastLines(day, 1)
		if err != nil {
			return err
		}
		if len(last) == 1 {
			j.anchor.Forgotten = link{last[0].Number, last[0].Hash}
		}
		if err := errors.Join(j.anchor.save(), j.anchor.file.Sync()); err != nil {
			return err
		}
		if err := os.Remove(day); err != nil {
			return err
		}
	}
	return err
}

// Close closes the journal's files.
func (j *Journal) Close() {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.file.Close()
	j.anchor.file.Close()
}
