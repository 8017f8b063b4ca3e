package undo

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
)

// A stamp is how the run left a file, and then what undoing found of it.
type stamp struct {
	id
	Path       []byte
	Born, Size int64
	Modified   unix.Timespec
	// Attributes and Content are digests. A file has Content only if undoing could destroy that.
	Attributes string
	Content    string `json:",omitempty"`
	RunsOwn    bool   `json:",omitempty"`

	// Rewritten and Readjusted say that another program has changed its content or its attributes.
	Rewritten  bool `json:",omitempty"`
	Readjusted bool `json:",omitempty"`
	// Now is the inode of a folder that has been made again, or zero for a file that is no more.
	Now *uint64 `json:",omitempty"`
}

// stamped is how much of a file's content its stamp covers, for an edit that keeps size and time.
const stamped = 16 << 20

func (s *stamp) sameContent(h *handle) bool {
	return h.stat.Mtim == s.Modified && (h.stat.Size == s.Size || isFolder(&h.stat))
}

// seal stamps what a run has left behind, whether it ended or was cut short.
func (s *Store) seal(run *Run) error {
	log, err := os.OpenFile(s.file(run.Number, logFile), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return err
	}
	// The log is touched each second, so whatever changed much later was not the run's doing.
	ended := info.ModTime().Add(3 * time.Second)
	if err := errors.Join(settle(log, run), os.Chtimes(log.Name(), time.Time{}, info.ModTime())); err != nil {
		return err
	}
	places, own, written, shared := &place{}, map[id]bool{}, map[id]bool{}, s.shared(run)
	mentioned := map[uint64]bool{}
	if _, err := eachLine(log, 0, func(_ int64, line []byte) error {
		// Most of a cleanup's log is files that were only removed, which need no stamp.
		if inode, ok := removedInode(line); ok && !mentioned[inode] {
			return nil
		}
		var r record
		if err := json.Unmarshal(line, &r); err != nil {
			return err
		}
		mentioned[r.Inode], mentioned[r.Other] = true, true
		path := string(r.Path)
		switch r.Kind {
		case noted:
			places.at(path).file = r.id
		case created:
			if !r.Link {
				places.at(path).file, own[r.id] = r.id, true
			}
		case edited:
			written[r.id] = true
		case moved, exchanged:
			places.at(path).file, places.at(string(r.To)).file = r.id, id{r.Vault, r.Other}
			from, to := places.take(path), places.take(string(r.To))
			places.put(string(r.To), from)
			if r.Kind == exchanged {
				places.put(path, to)
			}
		case removed:
			gone := places.take(path)
			if r.Slot == 0 {
				delete(own, r.id)
				break
			}
			// Through another of its names, or an open descriptor, it can still change there.
			places.put(slotPath(run, r), gone)
			// The run's temporary files are kept only as names.
			if own[r.id] && !shared[r.id] {
				empty(slotPath(run, r), r.Inode)
			}
		}
		return nil
	}); err != nil {
		return err
	}
	var stamps []byte
	places.each("", func(path string, file id) {
		stamp := stamp{id: file, Path: []byte(path), RunsOwn: own[file], Rewritten: true}
		if h, err := open(path); err == nil {
			defer h.close()
			attributes, _ := h.attributes()
			stamp.Born, stamp.Size, stamp.Modified, stamp.Attributes = h.born(), h.stat.Size, h.stat.Mtim, attributes.digest()
			if own[file] || written[file] {
				stamp.Content = h.digest(stamped)
			}
			inVault := strings.HasPrefix(path, run.Vaults[file.Vault])
			stamp.Rewritten = h.stat.Ino != file.Inode || !inVault && time.Unix(h.stat.Ctim.Unix()).After(ended)
		}
		stamps = appendLine(stamps, stamp)
	})
	if err := layout.Save(s.file(run.Number, stampsFile), stamps, 0o600); err != nil {
		return err
	}
	run.Sealed, run.Held = true, weigh(run)
	return s.save(run)
}

func slotPath(run *Run, r record) string {
	return filepath.Join(run.Vaults[r.Vault], r.slotName())
}

func empty(path string, inode uint64) {
	h, err := open(path)
	if err == nil && h.stat.Ino == inode && h.stat.Nlink == 1 && isFile(&h.stat) {
		unix.Truncate(h.path(), 0)
	}
	h.close()
}

// settle makes the log's end agree with what happened. A crash can fall between a record and its
// change, or between a creation and its record.
func settle(log *os.File, run *Run) error {
	end, err := eachLine(log, 0, func(int64, []byte) error { return nil })
	if err != nil {
		return err
	}
	var missing []byte
	// A rename over a file is two records, so two may be undone.
	for range 2 {
		if end == 0 {
			break
		}
		last, start, err := lineBefore(log, end)
		if err != nil {
			return err
		}
		path := string(last.Path)
		if last.Kind == creating {
			// The chore never got to write, so a new file with anything in it is another program's.
			h, err := open(path)
			if err == nil && (!isFile(&h.stat) || h.stat.Size == 0 || h.stat.Nlink > 1) {
				missing = appendLine(nil, creation(path, last.Vault, h))
			}
			h.close()
		}
		if last.Kind != removed && last.Kind != moved && last.Kind != exchanged || inodeAt(path) != last.Inode {
			break
		}
		if last.Slot > 0 {
			os.Remove(slotPath(run, last))
		}
		end = start
	}
	if err := log.Truncate(end); err != nil {
		return err
	}
	_, err = log.Write(missing)
	return err
}

// A place follows files through renames, to where each ends up. Moving a folder moves one place.
type place struct {
	file   id
	inside map[string]*place
}

func (p *place) at(path string) *place {
	for name := range strings.SplitSeq(path[1:], "/") {
		if p.inside == nil {
			p.inside = map[string]*place{}
		}
		if p.inside[name] == nil {
			p.inside[name] = &place{}
		}
		p = p.inside[name]
	}
	return p
}

func (p *place) take(path string) *place {
	folder, name := filepath.Split(path)
	for name := range strings.SplitSeq(folder, "/") {
		if name != "" && p != nil {
			p = p.inside[name]
		}
	}
	if p == nil {
		return nil
	}
	defer delete(p.inside, name)
	return p.inside[name]
}

func (p *place) put(path string, taken *place) {
	if taken != nil {
		*p.at(path) = *taken
	}
}

func (p *place) each(path string, visit func(path string, file id)) {
	if p.file.Inode != 0 {
		visit(path, p.file)
	}
	for name, inner := range p.inside {
		inner.each(path+"/"+name, visit)
	}
}
