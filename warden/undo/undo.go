package undo

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
)

// Left is a file that undoing did not put back.
type Left struct {
	Path []byte
	Why  string
	// Original is where its saved content still is, if anywhere.
	Original string `json:",omitempty"`
}

// An Undoing takes back one run.
type Undoing struct {
	// Closed reports whether a path may no longer be changed or, if it is a folder that would move,
	// holds one that may not.
	Closed func(path string, moving bool) bool
	// Step, if set, is called before each step, with how far the undoing has come, from 0 to 1.
	Step func(done float64)

	run    *Run
	stamps map[id]*stamp
	left   []Left
	vaults map[int]int
	// progress begins with the end of the record being undone. Then come notes, a line each.
	progress *os.File
	end      int64
}

// A note is something that undoing has found, and needs to know again after a crash.
type note struct {
	Stamp *stamp `json:",omitempty"`
	Left  *Left  `json:",omitempty"`
}

const position = "%019d\n"

// Undo plays a run's log backwards, and returns what it left. After an error or a crash it can be
// called again, and goes on where it was.
func (s *Store) Undo(run Run, u Undoing) ([]Left, error) {
	u.run, u.stamps, u.vaults = &run, map[id]*stamp{}, map[int]int{}
	defer u.close()
	if !run.Sealed {
		if err := s.seal(&run); err != nil {
			return nil, err
		}
	}
	log, err := os.Open(s.file(run.Number, logFile))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return nil, err
	}
	at, again, err := u.resume(s, info.Size())
	for ; err == nil && at > 0; again = false {
		if u.Step != nil {
			u.Step(1 - float64(at)/float64(info.Size()))
		}
		var r record
		if r, at, err = lineBefore(log, at); err == nil {
			err = u.step(r, again)
		}
		if err == nil {
			_, err = u.progress.WriteAt(fmt.Appendf(nil, position, at), 0)
		}
	}
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(u.left, func(left Left) bool { return left.Original != "" }) {
		run.Undone, run.Held = true, weigh(&run)
		return u.left, s.save(&run)
	}
	return u.left, s.Free(run)
}

// resume returns the end of the next record to undo, and whether it may have been begun already.
// The first time, it compares each file with its stamp, before any step has changed one.
func (u *Undoing) resume(s *Store, size int64) (at int64, again bool, err error) {
	stamps, err := os.Open(s.file(u.run.Number, stampsFile))
	if err != nil {
		return 0, false, err
	}
	defer stamps.Close()
	path := s.file(u.run.Number, progressFile)
	_, err = os.Stat(path)
	again, notes, shared := err == nil, fmt.Appendf(nil, position, size), s.shared(u.run)
	if _, err := eachValue(stamps, 0, func(stamp stamp) error {
		stamp.Rewritten = stamp.Rewritten || shared[stamp.id]
		u.stamps[stamp.id] = &stamp
		if !again && stamp.compare() {
			notes = appendLine(notes, note{Stamp: &stamp})
		}
		return nil
	}); err != nil {
		return 0, false, err
	}
	if !again {
		if err := layout.Save(path, notes, 0o600); err != nil {
			return 0, false, err
		}
	}
	if u.progress, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return 0, false, err
	}
	first := make([]byte, len(fmt.Sprintf(position, 0)))
	if _, err := u.progress.ReadAt(first, 0); err != nil {
		return 0, false, err
	}
	if u.end, err = eachValue(u.progress, int64(len(first)), func(n note) error { u.learn(n); return nil }); err != nil {
		return 0, false, err
	}
	at, err = strconv.ParseInt(string(bytes.TrimSpace(first)), 10, 64)
	return at, again, errors.Join(err, u.progress.Truncate(u.end))
}

// compare reports whether the file differs at all from how the run left it.
func (s *stamp) compare() (differs bool) {
	h, err := open(string(s.Path))
	if err != nil {
		s.Rewritten, s.Readjusted = true, true
		return true
	}
	defer h.close()
	attributes, _ := h.attributes()
	s.Rewritten = s.Rewritten || !s.sameContent(h) || s.Content != "" && s.Content != h.digest(stamped)
	s.Readjusted = attributes.digest() != s.Attributes
	if isFolder(&h.stat) && !s.Rewritten && !s.Readjusted {
		// Undoing a later run makes a removed folder again, the same in all but its number.
		s.Now = &h.stat.Ino
	} else if h.stat.Ino == s.Inode && h.born() != s.Born {
		s.Now = new(uint64) // its number has gone to another file
	}
	return s.Rewritten || s.Readjusted || s.Now != nil
}

func (u *Undoing) learn(n note) {
	if n.Stamp != nil {
		u.stamps[n.Stamp.id] = n.Stamp
	}
	if n.Left == nil {
		return
	}
	// One file can be several records, but no original may go unnamed.
	recent := u.left[max(0, len(u.left)-8):]
	if known := slices.IndexFunc(recent, func(left Left) bool {
		return bytes.Equal(left.Path, n.Left.Path) && (left.Original == "" || n.Left.Original == "" || left.Original == n.Left.Original)
	}); known < 0 {
		u.left = append(u.left, *n.Left)
	} else if n.Left.Original != "" {
		recent[known].Original = n.Left.Original
	}
}

func (u *Undoing) remember(n note) error {
	u.learn(n)
	length, err := u.progress.WriteAt(appendLine(nil, n), u.end)
	u.end += int64(length)
	return err
}

func (u *Undoing) close() {
	u.progress.Close()
	for _, vault := range u.vaults {
		unix.Close(vault)
	}
}
