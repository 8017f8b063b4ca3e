// Package redact replaces the secrets in a text with [Mark], and changes nothing else.
//
// Text is cleaned a line at a time (lines.go). One pass over a line finds the anchors of the rules
// (anchors.go, filter.go), and each rule then looks around its anchor. The rules are tables: keys known by
// their shape (shapes.go), names whose value is secret (names.go), and programs that take a
// password as an argument (programs.go). Private keys (pem*.go) and values that go on below their
// name (blocks.go) are the only things remembered from one line to the next, and a key's
// lines that come before its border (waiting.go) the only ones judged by what follows.
//
// Newlines are neither added nor removed, and cleaning a clean text changes nothing. The exception is
// a line long enough to be cleaned in pieces: where broken syntax lies across a border, a second
// cleaning may replace a little more.
package redact

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Mark stands in the place of each secret, whatever its length.
const Mark = "[redacted]"

// Context is how many bytes a secret that spans lines is expected to take at most. Whoever wants the
// middle of a file starts this far back, at the start of a line, and drops that part of the output.
const Context = 32 << 10

// Shortest is the length in bytes below which [New] ignores a value. Anything shorter turns up in
// ordinary text, where the marks would give it away.
const Shortest = 6

// A Redactor is immutable, and safe for concurrent use.
type Redactor struct {
	exact  []keyed[string]
	filter *filter
}

// New returns a Redactor that, beside what its rules find, replaces the given values: as they are,
// percent-encoded, and escaped as in a quoted string. Each line of a value is a value of its own.
func New(exact ...string) *Redactor {
	var forms []string
	for _, value := range exact {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) < Shortest {
				continue
			}
			quoted := strconv.Quote(line)
			quoted = quoted[1 : len(quoted)-1]
			for _, form := range []string{line, url.QueryEscape(line), quoted, strings.ReplaceAll(quoted, "/", `\/`)} {
				// An endless line is seen in pieces, so a long value is sought in parts that overlap.
				for ; len(form) > reach; form = form[reach/2:] {
					forms = append(forms, form[:reach])
				}
				forms = append(forms, form)
			}
		}
	}
	if len(forms) == 0 {
		return &Redactor{filter: ruleFilter}
	}
	r := &Redactor{filter: new(*ruleFilter)}
	slices.Sort(forms)
	for _, form := range slices.Compact(forms) {
		offset, slot := r.filter.add(form)
		*slot = max(*slot, exactOnly)
		r.exact = append(r.exact, keyed[string]{form, offset})
	}
	return r
}

// String returns text without its secrets, and how many marks took their place.
func (r *Redactor) String(text string) (clean string, count int) {
	// Most fields of a journal or a reply are too short for a key's line, and hold no anchor.
	if len(text) < narrowest && r.filter.next(text, 0) == len(text) && indexDashes(text) == len(text) && !strings.Contains(text, "\n") {
		return text, 0
	}
	s := r.stream()
	clean, _ = s.clean(text, true)
	return clean, s.count
}
