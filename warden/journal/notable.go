package journal

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"sync"

	"aromba/internal/wire"
)

// routineMark cannot be inside a field, where a quote is escaped.
var routineMark = []byte(`,"routine":true`)

// isRoutine looks only at a line's end, where the mark stands just before the hash.
func isRoutine(text []byte) bool {
	const afterMark = len(hashKey) + 2*sha256.Size + len("\"}\n")
	return bytes.Contains(text[max(0, len(text)-afterMark-len(routineMark)):], routineMark)
}

// Notable is Last without the routine lines.
func (j *Journal) Notable(ctx context.Context, count int) (found []wire.JournalLine, err error) {
	err = j.backward(ctx, place{}, false, func(b block) bool {
		for _, text := range b.lines() {
			var line wire.JournalLine
			if len(found) < count && !isRoutine(text) && json.Unmarshal(text, &line) == nil {
				found = append(found, line)
			}
		}
		return len(found) < count
	})
	slices.Reverse(found)
	return found, err
}

// A stretch is some whole lines of a page.
type stretch struct{ from, to int64 }

// nearby lines share a stretch, so that an index is at most a 256th of its page.
const nearby = 4 << 10

// An index knows where the lines are that are not routine. They are few, so finding them anew would take reading all.
type index struct {
	mutex sync.Mutex
	pages map[string]indexed
}

type indexed struct {
	notable []stretch
	upTo    int64
}

// of reads only what has been added to a page since it was last asked.
func (x *index) of(p page, all pages) ([]stretch, error) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.pages == nil {
		x.pages = map[string]indexed{}
	}
	known := x.pages[p.Name()]
	if known.upTo == p.size {
		return known.notable, nil
	} else if known.upTo > p.size {
		known = indexed{}
	}
	known.notable = slices.Clone(known.notable)
	lines := bufio.NewReaderSize(io.NewSectionReader(p, known.upTo, p.size-known.upTo), blockSize)
	for known.upTo < p.size {
		text, err := lines.ReadSlice('\n')
		if len(text) == 0 {
			return nil, err
		}
		line, last := stretch{known.upTo, known.upTo + int64(len(text))}, len(known.notable)-1
		known.upTo = line.to
		switch {
		case isRoutine(text):
		case last >= 0 && line.from-known.notable[last].to < nearby:
			known.notable[last].to = line.to
		default:
			known.notable = append(known.notable, line)
		}
	}
	maps.DeleteFunc(x.pages, func(name string, _ indexed) bool { return name < all[0].Name() })
	x.pages[p.Name()] = known
	return known.notable, nil
}
