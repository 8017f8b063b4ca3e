package journal

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"aromba/internal/wire"
)

const maxFaults = 20

// Verify follows the chain from end to end, and names each place where it breaks.
// Lines may be added meanwhile.
func (j *Journal) Verify() (wire.JournalVerdict, error) {
	j.mutex.Lock()
	walk := walk{at: j.anchor.Forgotten, start: j.anchor.Forgotten, end: j.anchor.Last}
	days, err := j.days()
	j.mutex.Unlock()
	if err != nil {
		return wire.JournalVerdict{}, err
	}
	for _, day := range days {
		if err := walk.day(day); err != nil {
			return wire.JournalVerdict{}, err
		}
	}
	switch {
	case walk.at.Number < walk.end.Number:
		walk.fault("%s missing from the end", span(walk.at.Number+1, walk.end.Number))
	case walk.at != walk.end:
		walk.fault("the last line is not the one that the Warden wrote: the chain was rewritten")
	}
	return walk.JournalVerdict, nil
}

type walk struct {
	wire.JournalVerdict
	at, start, end link
}

func (w *walk) day(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for row := 1; w.at.Number < w.end.Number && lines.Scan(); row++ {
		if fault := w.step(lines.Bytes()); fault != "" {
			w.fault("%s, row %d: %s", filepath.Base(path), row, fault)
		}
	}
	if err := lines.Err(); err != nil {
		w.fault("%s cannot be read to its end: %v", filepath.Base(path), err)
	}
	return nil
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
	// A crash may leave a file that was about to be forgotten.
	if w.Lines == 0 && number <= w.start.Number {
		return ""
	}
	w.Lines++
	before := w.at
	w.at = link{number, string(hash)}
	switch {
	case number > before.Number+1:
		return span(before.Number+1, number-1) + " missing before it"
	case number <= before.Number:
		return fmt.Sprintf("line %d is repeated or out of order", number)
	case chain(before.Hash, body) != w.at.Hash:
		return fmt.Sprintf("line %d was edited", number)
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
