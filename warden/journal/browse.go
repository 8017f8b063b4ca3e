package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"aromba/internal/wire"
)

const (
	// An answer ends at so many lines, or bytes of them.
	maxBrowsed      = 50
	maxBrowsedBytes = 24 << 10
	// So does a search that has cost this much: a byte costs one if words are looked for in it, and all else by its time.
	browseBudget         = 2 << 20
	readCost, decodeCost = 1 << 10, 2 << 10
)

// Browse answers a wish in a few milliseconds, whatever it matches. Words are looked for in what
// clean makes of a text, so that a search cannot probe what has become a secret since.
func (j *Journal) Browse(ctx context.Context, wish wire.JournalWish, clean func(string) string) (found wire.JournalPage, err error) {
	var start place
	if _, err := fmt.Sscanf(wish.Before, "%d@%s", &start.offset, &start.day); wish.Before != "" && err != nil {
		return found, wire.Errorf(wire.Invalid, "%.40q is no place in the journal; begin again at its newest line", wish.Before)
	}
	wish.Words = strings.ToLower(wish.Words)
	likely, spent, size := likelyFor(wish), 0, 0
	err = j.backward(ctx, start, wish.All, func(b block) bool {
		spent += readCost + len(b.text)/4
		if wish.Words != "" {
			spent += len(b.text)
		}
		for at, text := range b.lines() {
			var line wire.JournalLine
			if likely(text) && json.Unmarshal(text, &line) == nil {
				spent += decodeCost
				if fits(line, wish, clean) {
					found.Lines, size = append(found.Lines, line), size+len(text)
				}
			}
			if len(found.Lines) == maxBrowsed || size > maxBrowsedBytes || spent > browseBudget {
				json.Unmarshal(text, &line)
				found.Older, found.Reached = fmt.Sprintf("%d@%s", at.offset, at.day), line.Time
				return false
			}
		}
		return true
	})
	return found, err
}

// likelyFor spares decoding most lines that do not fit.
func likelyFor(wish wire.JournalWish) func(text []byte) bool {
	encoded := func(text string) []byte {
		quoted, _ := json.Marshal(text)
		return quoted[1 : len(quoted)-1]
	}
	actor, action, words := encoded(wish.Actor), encoded(wish.Action), encoded(wish.Words)
	return func(text []byte) bool {
		return (wish.All || !isRoutine(text)) && !(wish.Failed && bytes.Contains(text, []byte(`"result":"ok"`))) &&
			bytes.Contains(text, actor) && bytes.Contains(text, action) && (len(words) == 0 || bytes.Contains(bytes.ToLower(text), words))
	}
}

func fits(line wire.JournalLine, wish wire.JournalWish, clean func(string) string) bool {
	actor, _, _ := strings.Cut(line.Actor, ":")
	return (wish.Actor == "" || actor == wish.Actor) && strings.HasPrefix(line.Action, wish.Action) &&
		slices.ContainsFunc([]string{line.Actor, line.Action, line.Subject, line.Result, line.Reason}, func(text string) bool {
			return strings.Contains(strings.ToLower(text), wish.Words) && strings.Contains(strings.ToLower(clean(text)), wish.Words)
		})
}
