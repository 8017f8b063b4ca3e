// Package journal keeps the record of all that the Warden was asked and did: a line of JSON for
// each action, a file for each day.
//
// Each line's hash covers the line before it, so an edit or a gap breaks the chain. The hash is
// keyed, so that a forger can neither mend the chain nor extend it. A chain cannot show that its
// own ends were cut off, so both are kept, with the key, in an anchor file that only root can read.
package journal

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/watchdog"
	"aromba/internal/wire"
)

const (
	keptDays = 30
	// reserve is kept allocated past the end of the newest file, so that a full disk can still
	// be looked into. It is some 15,000 lines.
	reserve     = 4 << 20
	lastReserve = reserve / 8
	// maxField bounds what a caller can put into a line. The subject has room for a whole address,
	// since that is where a skill could send something away.
	maxField   = 400
	maxSubject = 2 << 10
)

// A Journal is open for adding lines. It is safe for concurrent use.
type Journal struct {
	folder string
	group  int
	index  index

	mutex    sync.Mutex
	file     *os.File // the newest day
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
	pages, err := j.pages()
	if err != nil {
		return err
	}
	defer pages.close()
	if len(pages) > 0 {
		if err := j.reopen(&pages[len(pages)-1]); err != nil {
			return err
		}
	}
	last, err := pages.last(1)
	if err != nil {
		return err
	}
	var end link
	if len(last) == 1 {
		end = link{last[0].Number, last[0].Hash}
	}
	if j.anchor.Key == nil {
		j.anchor.Key, j.anchor.Unkeyed, j.anchor.Last = []byte(rand.Text()), end.Number, end
		if err := errors.Join(j.anchor.commit(), layout.SyncFolder(filepath.Dir(j.anchor.file.Name()))); err != nil {
			return err
		}
	}
	// The anchor is not synced, so it may lag. If it is ahead, lines were cut, and it stays to prove it.
	if end.Number > j.anchor.Last.Number {
		if genuine := j.anchor.walk(pages...).genuine; genuine.Number > j.anchor.Last.Number {
			j.anchor.Last = genuine
		}
	}
	return j.forget(time.Now().UTC()) // a crash may have left a file that was being forgotten
}

// reopen goes on in the newest page. A line without its end is dropped: it was never acknowledged,
// so nothing was done on its word.
func (j *Journal) reopen(newest *page) error {
	var whole int64
	_, err := newest.backward(stretch{0, newest.size}, make([]byte, blockSize), func(b block) bool {
		whole = b.offset + int64(bytes.LastIndexByte(b.text, '\n')+1)
		return whole == b.offset
	})
	if err := errors.Join(err, j.openDay(newest.Name())); err != nil || whole == newest.size {
		return err
	}
	newest.size = whole
	return j.cutTo(whole)
}

// Probe returns unless a line is stuck on its way to the disk.
func (j *Journal) Probe() { watchdog.Pass(&j.mutex) }

// Add gives the line its number, time and hash, and returns once it is on disk.
func (j *Journal) Add(line wire.JournalLine) error {
	for field, most := range map[*string]int{&line.Actor: maxField, &line.Action: maxField, &line.Subject: maxSubject, &line.Reason: maxField} {
		if len(*field) > most {
			*field = strings.ToValidUTF8((*field)[:most], "") + "…"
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
	size, err := j.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	body := encoded[:len(encoded)-1]
	hash := j.anchor.chain(j.anchor.Last.Hash, body)
	// The watchers go on through a full disk, but must leave its cleanup room to be journaled.
	j.keepReserve(size)
	if line.Routine && j.reserved < size+lastReserve {
		if err := unix.Fallocate(int(j.file.Fd()), unix.FALLOC_FL_KEEP_SIZE, size, lastReserve); errors.Is(err, unix.ENOSPC) {
			return err
		}
	}
	if _, err = j.file.Write(fmt.Appendf(body, "%s%s\"}\n", hashKey, hash)); err == nil {
		err = unix.Fdatasync(int(j.file.Fd()))
	}
	if err != nil {
		return errors.Join(err, j.cutTo(size))
	}
	j.anchor.Last = link{line.Number, hash}
	return j.anchor.save()
}

const hashKey = `,"hash":"`

func (j *Journal) openDay(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	if err = errors.Join(file.Chown(-1, j.group), file.Chmod(0o640), layout.SyncFolder(j.folder)); err != nil {
		file.Close()
		return err
	}
	if j.file != nil {
		if err := allocate(file, 0); errors.Is(err, unix.ENOSPC) {
			return errors.Join(err, file.Close(), os.Remove(path))
		}
		if size, err := j.file.Seek(0, io.SeekEnd); err == nil {
			j.cutTo(size) // gives back the old reserve
		}
		j.file.Close()
	}
	j.file, j.reserved = file, 0
	return nil
}

func (j *Journal) keepReserve(size int64) {
	// Where this fails, the disk is full or keeps no reserves, and the write itself will tell.
	if j.reserved < size+reserve/2 && allocate(j.file, size) == nil {
		j.reserved = size + reserve
	}
}

func allocate(file *os.File, from int64) error {
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, from, reserve)
}

func (j *Journal) cutTo(size int64) error {
	j.reserved = 0
	return j.file.Truncate(size)
}

func (j *Journal) Close() {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.file.Close()
	j.anchor.file.Close()
}
