package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"aromba/internal/wire"
)

const maxFaults = 20

// Verify follows the chain from end to end, and names each place where it breaks.
// Lines may be added meanwhile.
func (j *Journal) Verify() (wire.JournalVerdict, error) {
	j.mutex.Lock()
	anchor := *j.anchor
	pages, err := j.pages()
	j.mutex.Unlock()
	if err != nil {
		return wire.JournalVerdict{}, err
	}
	defer pages.close()
	walk := anchor.walk(pages...)
	if walk.highest < anchor.Last.Number {
		walk.fault("%s missing from the end", span(walk.highest+1, anchor.Last.Number))
	}
	return walk.JournalVerdict, nil
}

type walk struct {
	wire.JournalVerdict
	anchor  *anchor
	chain   func(previous string, body []byte) string
	at      link
	highest int64
	// genuine is the highest line that only the key could have made.
	genuine link
}

// walk follows the chain from its start through the given pages.
func (a *anchor) walk(pages ...page) *walk {
	w := &walk{anchor: a, chain: a.chainer(), at: a.Forgotten, highest: a.Forgotten.Number}
	if a.Unkeyed > a.Forgotten.Number {
		w.fault("the journal's key was lost, so an edit up to line %d would not show; this passes when those lines are %d days old", a.Unkeyed, keptDays)
	}
	for _, page := range pages {
		name, lines := filepath.Base(page.Name()), bufio.NewScanner(io.NewSectionReader(page, 0, page.size))
		lines.Buffer(make([]byte, blockSize), blockSize)
		for row := 1; lines.Scan(); row++ {
			if fault := w.step(lines.Bytes()); fault != "" {
				w.fault("%s, row %d: %s", name, row, fault)
			}
		}
		if err := lines.Err(); err != nil {
			w.fault("%s cannot be read to its end: %v", name, err)
		}
	}
	return w
}

// step takes each line's own word for where the chain stands, so that one fault is named once.
func (w *walk) step(text []byte) (fault string) {
	body, hash, _ := bytes.Cut(text, []byte(hashKey))
	hash, closed := bytes.CutSuffix(hash, []byte(`"}`))
	digits, _, _ := bytes.Cut(bytes.TrimPrefix(body, []byte(`{"number":`)), []byte{','})
	number, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil || !closed {
		return "this is not a line that the Warden wrote"
	}
	w.Lines++
	before := w.at
	w.at, w.highest = link{number, string(hash)}, max(w.highest, number)
	sealed := number <= w.anchor.Unkeyed || w.chain(before.Hash, body) == w.at.Hash
	switch {
	case number <= before.Number:
		return fmt.Sprintf("line %d is repeated or out of order", number)
	case !sealed && number > w.anchor.Last.Number:
		return fmt.Sprintf("line %d was not written by the Warden", number)
	case number > before.Number+1:
		return span(before.Number+1, number-1) + " missing before it"
	case !sealed:
		return fmt.Sprintf("line %d was edited", number)
	case number > w.genuine.Number:
		w.genuine = w.at
	}
	return ""
}

func (w *walk) fault(format string, values ...any) {
	if len(w.Faults) < maxFaults {
		w.Faults = append(w.Faults, fmt.Sprintf(format, values...))
	}
}

func span(first, last int64) string {
	if first == last {
		return fmt.Sprintf("line %d is", first)
	}
	return fmt.Sprintf("lines %d to %d are", first, last)
}

// Examine is [Journal.Verify] for a journal that another process may have open. It changes nothing,
// so it finds fault with a line that is being written.
func Examine(folder, anchorPath string) (wire.JournalVerdict, error) {
	journal := &Journal{folder: folder, anchor: &anchor{}}
	content, err := os.ReadFile(anchorPath)
	if len(content) > 0 {
		err = json.Unmarshal(content, journal.anchor)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return wire.JournalVerdict{}, err
	} else if _, absent := os.Stat(folder); absent != nil && journal.anchor.Last.Number == 0 {
		return wire.JournalVerdict{}, nil
	}
	return journal.Verify()
}

// Newest returns the time of a journal's last line, which is zero if it has none.
func Newest(folder string) (time.Time, error) {
	lines, err := (&Journal{folder: folder}).Last(1)
	if len(lines) == 0 {
		return time.Time{}, err
	}
	return lines[0].Time, err
}
