package journal

import (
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
	buffer := make([]byte, blockSize)
	for i := len(p) - 1; i >= 0 && len(lines) < count && err == nil; i-- {
		_, err = p[i].backward(stretch{0, p[i].size}, buffer, func(b block) bool {
			for _, text := range b.lines() {
				var line wire.JournalLine
				if len(lines) < count && json.Unmarshal(text, &line) == nil {
					lines = append(lines, line)
				}
			}
			return len(lines) < count
		})
	}
	slices.Reverse(lines)
	return lines, err
}
