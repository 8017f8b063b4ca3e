package telegram

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

const (
	headingEntities = 10
	smallestPart    = 16
)

// Split cuts text into parts that each fit a message, with room UTF-16 units to spare for a
// heading, and if room is not 0, ten entities too.
//
// Code that fits a part stays whole, and a style that is cut goes on in the next part. Only blank
// space is lost, so a blank text has no parts.
func Split(text Formatted, room int) (parts []Formatted) {
	s := splitter{
		units:    utf16.Encode([]rune(text.Text)),
		entities: slices.SortedStableFunc(slices.Values(text.Entities), outerFirst),
		size:     max(MaxText-max(room, 0), smallestPart),
		most:     MaxEntities,
	}
	if room > 0 {
		s.most -= headingEntities
	}
	for s.start < len(s.units) {
		cut := s.cut()
		if part := s.part(cut); strings.ContainsFunc(part.Text, isVisible) {
			parts = append(parts, part)
		}
		s.advance(cut)
	}
	return parts
}

type splitter struct {
	units      []uint16
	entities   []models.MessageEntity // those that end after start
	start      int
	size, most int // units and entities in a part
}

// cut returns where the part that begins at start should end.
func (s *splitter) cut() int {
	limit := s.start + s.size
	if len(s.entities) > s.most {
		limit = min(limit, max(s.entities[s.most].Offset, s.start+2))
	}
	if limit >= len(s.units) {
		return len(s.units)
	}
	isLine := func(at int) bool { return s.units[at] == '\n' || s.units[at-1] == '\n' }
	isParagraph := func(at int) bool { return at >= 2 && s.units[at-1] == '\n' && s.units[at-2] == '\n' }
	isWord := func(at int) bool { return isLine(at) || s.units[at-1] == ' ' || s.units[at-1] == '\t' }
	isCodeLine := func(at int) bool { return isLine(at) && s.inCode(at, len(s.units)) }
	// A good border is worth at most half a part, or a short first line would travel alone.
	half := (s.start + limit) / 2
	isAnywhere := func(int) bool { return true }
	bestFirst := []struct {
		is    func(int) bool
		after int
	}{{isParagraph, half}, {isLine, half}, {isCodeLine, s.start}, {isWord, half}, {isAnywhere, s.start}}
	for _, border := range bestFirst {
		for at := limit; at > border.after; at-- {
			if border.is(at) && s.betweenCharacters(at) && !s.inCode(at, s.size) {
				return at
			}
		}
	}
	// One character, piled with marks, is longer than a part.
	if isSecondHalf(s.units[limit]) {
		return limit - 1
	}
	return limit
}

func (s *splitter) near() []models.MessageEntity { return s.entities[:min(len(s.entities), s.most)] }

// inCode reports whether at is within code of at most the given length.
func (s *splitter) inCode(at, length int) bool {
	return slices.ContainsFunc(s.near(), func(entity models.MessageEntity) bool {
		return isCode(entity) && entity.Length <= length && entity.Offset < at && at < end(entity)
	})
}

func (s *splitter) betweenCharacters(at int) bool {
	if isSecondHalf(s.units[at]) || s.units[at-1] == joiner || extends(s.runeAt(at)) {
		return false
	}
	// A flag is two letters, and nothing stands between one flag and the next.
	letters := 0
	for ; at >= s.start && unicode.Is(unicode.Regional_Indicator, s.runeAt(at)); at -= 2 {
		letters++
	}
	return letters == 0 || letters%2 == 1
}

func (s *splitter) runeAt(at int) rune {
	if utf16.IsSurrogate(rune(s.units[at])) && at+1 < len(s.units) {
		return utf16.DecodeRune(rune(s.units[at]), rune(s.units[at+1]))
	}
	return rune(s.units[at])
}

// part leaves out empty lines at its start and space at its end, as Telegram would.
func (s *splitter) part(to int) Formatted {
	from := s.start
	for from < to && s.units[from] == '\n' {
		from++
	}
	for to > from && unicode.IsSpace(rune(s.units[to-1])) {
		to--
	}
	part := Formatted{Text: string(utf16.Decode(s.units[from:to]))}
	for _, entity := range s.near() {
		if first, last := max(entity.Offset, from), min(end(entity), to); first < last {
			entity.Offset, entity.Length = first-from, last-first
			part.Entities = append(part.Entities, entity)
		}
	}
	slices.SortStableFunc(part.Entities, outerFirst)
	return part
}

// advance drops the entities that have ended, without moving the many that are yet to begin.
func (s *splitter) advance(to int) {
	begun, _ := slices.BinarySearchFunc(s.entities, to, func(entity models.MessageEntity, at int) int { return entity.Offset - at })
	open := slices.DeleteFunc(s.entities[:begun], func(entity models.MessageEntity) bool { return end(entity) <= to })
	s.start, s.entities = to, s.entities[begun-len(open):]
	copy(s.entities, open)
}

func isSecondHalf(unit uint16) bool { return 0xDC00 <= unit && unit <= 0xDFFF }

// isVisible is false for all that Telegram may find a message empty with.
func isVisible(r rune) bool {
	const emptyBraille, objectReplacement = '\u2800', '\uFFFC'
	return !unicode.IsSpace(r) && !isHidden(r) && !unicode.Is(unicode.Mn, r) && r != emptyBraille && r != objectReplacement
}
