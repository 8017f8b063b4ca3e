package excerpt

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// longestShortcut is the most instructions for which tables are worth making.
	longestShortcut = 500
	// effort is how many steps a line gets for each of its bytes.
	effort = 8
	// mostChoices bounds the memory that a long line takes.
	mostChoices = 4096
)

// A shortcut runs a pattern's program as package regexp's backtracker does, and so finds the same
// match. It is many times faster, because it takes a run such as [^"]* in one step, and of where
// it has been remembers only each run's last stretch. That could take exponential time, so it gives
// up on a line that takes more than linear effort.
type shortcut struct {
	start    int
	anchored bool
	steps    []step
	runs     int
}

type byteSet [256]bool

type step struct {
	syntax.Inst
	// repeats is the character of a greedy run, and number counts the runs before it.
	repeats *step
	number  int
	// whole is set for a run that is of no use cut short, since nothing that it takes can follow it.
	whole bool
	// stop is the only character that a character's step does not match, or else -1.
	stop int
	// opens has every byte at which the rest of the pattern could match from here.
	opens byteSet
	// takes has the ASCII that a character's step matches.
	takes byteSet
}

// A choice is a way not yet tried: a step at each place from last down to first. If its step is
// negative, it puts last back into a group's border.
type choice struct{ step, first, last int }

// A trail is the state of the search in one line.
type trail struct {
	borders []int
	choices []choice
	// taken has, for each run, the places from which it is known to lead nowhere.
	taken []choice
	left  int
}

// newShortcut returns nil for a pattern that is too long, or that repeats what can be empty.
func newShortcut(pattern *syntax.Regexp) *shortcut {
	program, err := syntax.Compile(pattern.Simplify())
	if err != nil || len(program.Inst) > longestShortcut {
		return nil
	}
	s := &shortcut{start: program.Start, anchored: program.StartCond()&syntax.EmptyBeginText != 0, steps: make([]step, len(program.Inst))}
	for i := range s.steps {
		step := &s.steps[i]
		step.Inst, step.stop = program.Inst[i], -1
		if step.isCharacter() {
			for b := range utf8.RuneSelf {
				step.takes[b] = step.MatchRune(rune(b))
			}
			// The ranges of a class that lacks just one character.
			if r := step.Rune; len(r) == 4 && r[0] == 0 && r[2] == r[1]+2 && r[2] <= utf8.RuneSelf && r[3] == unicode.MaxRune {
				step.stop = int(r[1] + 1)
			}
		}
	}
	for i := range s.steps {
		step := &s.steps[i]
		if s.addOpenings(&step.opens, uint32(i), make([]visit, len(s.steps))) {
			return nil
		}
		if body := &s.steps[step.Out]; step.Op == syntax.InstAlt && body.isCharacter() && int(body.Out) == i {
			step.repeats, step.number = body, s.runs
			s.runs++
		}
	}
	// An anchored search begins only where ^ holds.
	if first := &s.steps[s.start]; first.Op == syntax.InstEmptyWidth && syntax.EmptyOp(first.Arg) == syntax.EmptyBeginText {
		s.start = int(first.Out)
	}
	for i := range s.steps {
		step := &s.steps[i]
		step.whole = step.repeats != nil
		for b := 0; step.whole && b < len(step.opens); b++ {
			step.whole = !step.repeats.opens[b] || !s.steps[step.Arg].opens[b]
		}
	}
	return s
}

func (s *step) isCharacter() bool { return s.Op >= syntax.InstRune }

// onlyASCII reports whether a character's step surely matches nothing else.
func (s *step) onlyASCII() bool {
	return s.Op <= syntax.InstRune1 && len(s.Rune) > 0 && slices.Max(s.Rune) < utf8.RuneSelf && syntax.Flags(s.Arg)&syntax.FoldCase == 0
}

type visit struct{ begun, ended bool }

// addOpenings reports whether the steps go round without taking a character.
func (s *shortcut) addOpenings(opens *byteSet, at uint32, visits []visit) (circle bool) {
	step := &s.steps[at]
	if visits[at].begun {
		return !visits[at].ended
	}
	visits[at].begun = true
	if step.isCharacter() || step.Op == syntax.InstMatch {
		wide := !step.onlyASCII()
		for b := range opens {
			if utf8.RuneStart(byte(b)) && (step.takes[b] || wide && b >= utf8.RuneSelf || step.Op == syntax.InstMatch) {
				opens[b] = true
			}
		}
	} else if step.Op != syntax.InstFail {
		circle = s.addOpenings(opens, step.Out, visits) || step.Op == syntax.InstAlt && s.addOpenings(opens, step.Arg, visits)
	}
	visits[at].ended = true
	return circle
}

// find fills in the borders of the groups as FindSubmatchIndex would, but for those of the whole match.
// If it is not sure, it has given up.
func (s *shortcut) find(line []byte, t *trail) (matched, sure bool) {
	if s == nil || !utf8.Valid(line) {
		return false, false
	}
	for i := range t.borders {
		t.borders[i] = -1
	}
	t.choices, t.taken, t.left = t.choices[:0], slices.Grow(t.taken[:0], s.runs)[:s.runs], effort*len(line)+len(s.steps)
	for i := range t.taken {
		t.taken[i].last = -1
	}
	opens := &s.steps[s.start].opens
	for at := 0; at <= len(line) && (at == 0 || !s.anchored) && t.left > 0; at++ {
		if (at == len(line) || opens[line[at]]) && s.try(line, at, t) {
			return true, true
		}
	}
	return false, t.left > 0
}

// try looks for a match that begins at one place.
func (s *shortcut) try(line []byte, at int, t *trail) bool {
	for next := s.start; t.left > 0; t.left-- {
		step, fits := &s.steps[next], true
		for ; at < len(line) && step.takes[line[at]]; step = &s.steps[step.Out] {
			at, t.left = at+1, t.left-1
		}
		next = int(step.Out)
		switch {
		case len(t.choices) > mostChoices:
			t.left = 0
		case step.isCharacter():
			width := step.width(line[at:])
			at, fits = at+width, width > 0
		case step.repeats != nil:
			next = int(step.Arg)
			at, fits = t.run(step, line, at)
		case step.Op == syntax.InstAlt && at < len(line) && !s.steps[next].opens[line[at]]:
			next = int(step.Arg)
		case step.Op == syntax.InstAlt:
			if at == len(line) || s.steps[step.Arg].opens[line[at]] {
				t.choices = append(t.choices, choice{int(step.Arg), at, at})
			}
		case step.Op == syntax.InstCapture:
			t.choices = append(t.choices, choice{step: ^int(step.Arg), last: t.borders[step.Arg]})
			t.borders[step.Arg] = at
		case step.Op == syntax.InstEmptyWidth:
			fits = step.MatchEmptyWidth(byteAt(line, at-1), byteAt(line, at))
		case step.Op == syntax.InstMatch:
			return true
		default:
			fits = step.Op == syntax.InstNop
		}
		if !fits {
			if next, at, fits = s.back(line, t); !fits {
				return false
			}
		}
	}
	return false
}

// run goes to the end of a run, and leaves its shorter forms as a choice. If it meets its last
// stretch, only those are new.
func (t *trail) run(step *step, line []byte, at int) (end int, fits bool) {
	taken, limit := &t.taken[step.number], len(line)
	if at <= taken.last {
		limit = max(at, taken.first)
	}
	end = at + step.repeats.run(line[at:limit])
	t.left -= (end - at) / 4
	if end > at && !step.whole {
		t.choices = append(t.choices, choice{int(step.Arg), at, end - 1})
	}
	if at <= taken.last && end == limit {
		taken.first = min(at, taken.first)
		return end, false
	}
	taken.first, taken.last = at, end
	return end, true
}

// back takes up the latest choice that could lead on.
func (s *shortcut) back(line []byte, t *trail) (next, at int, fits bool) {
	for !fits && len(t.choices) > 0 {
		c := &t.choices[len(t.choices)-1]
		if c.step < 0 {
			t.borders[^c.step] = c.last
		} else {
			opens := &s.steps[c.step].opens
			for next, at = c.step, c.last; at >= c.first && at < len(line) && !opens[line[at]]; {
				at--
			}
			fits, c.last = at >= c.first, at-1
		}
		if !fits || c.last < c.first {
			t.choices = t.choices[:len(t.choices)-1]
		}
	}
	return next, at, fits
}

// width returns the length of text's first character if the step takes it, and otherwise zero.
func (s *step) width(text []byte) int {
	switch {
	case len(text) > 0 && s.takes[text[0]]:
		return 1
	case len(text) == 0 || text[0] < utf8.RuneSelf:
		return 0
	}
	if r, width := utf8.DecodeRune(text); s.MatchRune(r) {
		return width
	}
	return 0
}

// run returns the length of all the characters at the start of text that the step takes.
func (s *step) run(text []byte) (length int) {
	if s.stop >= 0 {
		if length = bytes.IndexByte(text, byte(s.stop)); length < 0 {
			return len(text)
		}
		return length
	}
	for width := 1; width > 0; length += width {
		for length < len(text) && s.takes[text[length]] {
			length++
		}
		width = s.width(text[length:])
	}
	return length
}

// byteAt does for the character there: \b and its kin know only ASCII, and -1 for either end.
func byteAt(line []byte, at int) rune {
	if at < 0 || at >= len(line) {
		return -1
	}
	return rune(line[at])
}
