package journal

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"

	"aromba/internal/wire"
)

// Last returns up to count of the newest lines, oldest first. It passes over a line that is not
// JSON, which Verify reports.
func (j *Journal) Last(count int) ([]wire.JournalLine, error) {
	days, err := j.days()
	var lines []wire.JournalLine
	for i := len(days) - 1; i >= 0 && len(lines) < count && err == nil; i-- {
		var earlier []wire.JournalLine
		earlier, err = lastLines(days[i], count-len(lines))
		lines = slices.Concat(earlier, lines)
	}
	return lines, err
}

func lastLines(path string, count int) ([]wire.JournalLine, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	tail, err := readTail(file, size, count)
	var lines []wire.JournalLine
	for text := range bytes.Lines(tail) {
		var line wire.JournalLine
		if json.Unmarshal(text, &line) == nil {
			lines = append(lines, line)
		}
	}
	return lines[max(0, len(lines)-count):], err
}

// readTail returns enough of a file's end to hold count whole lines.
func readTail(file *os.File, size int64, count int) ([]byte, error) {
	for length := int64(count+1) * 512; ; length *= 2 {
		tail := make([]byte, min(length, size))
		if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
			return nil, err
		}
		if length >= size || bytes.Count(tail, []byte{'\n'}) > count {
			return tail, nil
		}
	}
}
