package journal

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"aromba/internal/wire"
)

// Last returns up to count of the newest lines, oldest first. It passes over a line that is not
// JSON, which Verify reports.
func (j *Journal) Last(count int) ([]wire.JournalLine, error) {
	pages, err := j.wholePages()
	if err != nil {
		return nil, err
	}
	defer pages.close()
	return pages.last(count)
}

// A page is a day's file, up to where it ended when it was opened.
type page struct {
	*os.File
	size int64
}

type pages []page

// pages opens the journal's files, oldest first. Under the mutex, they match the anchor.
func (j *Journal) pages() (pages, error) {
	entries, err := os.ReadDir(j.folder)
	if err != nil {
		return nil, err
	}
	var all pages
	for _, entry := range entries {
		if _, date := dayIn(entry.Name()); date == "" {
			continue
		}
		file, err := os.Open(filepath.Join(j.folder, entry.Name()))
		var info os.FileInfo
		if err == nil {
			info, err = file.Stat()
		}
		if err != nil {
			append(all, page{File: file}).close()
			return nil, err
		}
		all = append(all, page{file, info.Size()})
	}
	return all, nil
}

// wholePages waits for a line that is being written.
func (j *Journal) wholePages() (pages, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.pages()
}

func (p pages) close() {
	for _, page := range p {
		page.Close()
	}
}

func (p pages) last(count int) (lines []wire.JournalLine, err error) {
	for i := len(p) - 1; i >= 0 && len(lines) < count; i-- {
		tail, err := p[i].tail(count - len(lines))
		if err != nil {
			return nil, err
		}
		var earlier []wire.JournalLine
		for text := range bytes.Lines(tail) {
			var line wire.JournalLine
			if json.Unmarshal(text, &line) == nil {
				earlier = append(earlier, line)
			}
		}
		lines = slices.Concat(earlier, lines)
	}
	return lines[max(0, len(lines)-count):], nil
}

// tail returns enough of a page's end to hold count whole lines.
func (p page) tail(count int) ([]byte, error) {
	for length := int64(count+1) * 512; ; length *= 2 {
		tail := make([]byte, min(length, p.size))
		if _, err := p.ReadAt(tail, p.size-int64(len(tail))); err != nil {
			return nil, err
		}
		if length >= p.size || bytes.Count(tail, []byte{'\n'}) > count {
			return tail, nil
		}
	}
}
