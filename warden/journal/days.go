package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A day's file is named for its date. Once the clock has been set back, the names begin with the
// number of times that it has, so that their order stays the order of the lines.
const (
	suffix    = ".jsonl"
	resetMark = "reset"
)

func dateOf(moment time.Time) string { return moment.UTC().Format(time.DateOnly) }

func dayName(resets int, date string) string {
	if resets == 0 {
		return date + suffix
	}
	return fmt.Sprintf("%s%05d-%s%s", resetMark, resets, date, suffix)
}

// dayIn undoes dayName. The date is empty for a file that is not the journal's.
func dayIn(path string) (resets int, date string) {
	name := filepath.Base(path)
	fmt.Sscanf(name, resetMark+"%d", &resets)
	date = strings.TrimSuffix(name, suffix)
	date = date[max(0, len(date)-len(time.DateOnly)):]
	if _, err := time.Parse(time.DateOnly, date); err != nil || name != dayName(resets, date) {
		return 0, ""
	}
	return resets, date
}

func (p page) date() string {
	_, date := dayIn(p.Name())
	return date
}

// turnPage starts today's file. A clock that has only gone back into yesterday stays in the newest one.
func (j *Journal) turnPage(now time.Time) error {
	var resets int
	var newest string
	if j.file != nil {
		resets, newest = dayIn(j.file.Name())
	}
	if dateOf(now.AddDate(0, 0, 1)) < newest {
		resets, newest = resets+1, ""
	}
	if today := dateOf(now); newest < today {
		if err := j.openDay(filepath.Join(j.folder, dayName(resets, today))); err != nil {
			return err
		}
		return j.forget(now)
	}
	// If the file was removed or replaced, lines written to the old one would be lost.
	held, err := j.file.Stat()
	if named, _ := os.Stat(j.file.Name()); err == nil && !os.SameFile(held, named) {
		lost := j.file
		j.file = nil
		return errors.Join(lost.Close(), j.openDay(lost.Name()))
	}
	return err
}

// forget removes the files that have had their days, and moves the anchor's start past them. The
// clock's word is not enough, since it may be wrong: as many days must have been written since.
func (j *Journal) forget(now time.Time) error {
	all, err := j.pages()
	defer all.close()
	isNear := func(date string) bool {
		return dateOf(now.AddDate(0, 0, -keptDays)) <= date && date <= dateOf(now.AddDate(0, 0, keptDays))
	}
	for i := 0; i < len(all) && !isNear(all[i].date()) && all[i+1:].dates() > keptDays; i++ {
		last, err := all[i : i+1].last(1)
		if err != nil {
			return err
		}
		// Only a genuine line's age counts, or a file could be done away with by renaming it.
		if end := j.anchor.walk(all[i]).genuine; len(last) == 1 && end == (link{last[0].Number, last[0].Hash}) {
			if isNear(dateOf(last[0].Time)) {
				break
			}
			j.anchor.Forgotten = end
		}
		if err := j.anchor.commit(); err != nil {
			return err
		}
		if err := os.Remove(all[i].Name()); err != nil {
			return err
		}
	}
	return err
}

// dates counts the different ones.
func (p pages) dates() int {
	seen := map[string]bool{}
	for _, page := range p {
		seen[page.date()] = true
	}
	return len(seen)
}
