package journal

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"aromba/internal/wire"
)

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
