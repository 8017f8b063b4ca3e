// Package redact replaces the secrets in a text with [Mark].
package redact

import (
	"bufio"
	"io"
	"regexp"
	"strings"
)

// Mark stands in the place of each secret.
const Mark = "[redacted]"

// Context is how far back a reader starts, in bytes, when it wants the middle of a file.
const Context = 32 << 10

var secret = regexp.MustCompile(`\b(?:sk-|ghp_|AKIA)[\w-]{16,}|(?i:((?:password|secret|token) ?[=:] ?))[^\s\[]\S*`)

// A Redactor is immutable, and safe for concurrent use.
type Redactor struct{ exact []string }

// New returns a Redactor that also replaces the given values. It ignores those under 6 bytes.
func New(exact ...string) *Redactor {
	r := &Redactor{}
	for _, value := range exact {
		if len(value) >= 6 {
			r.exact = append(r.exact, value)
		}
	}
	return r
}

// String returns text without its secrets, and how many there were.
func (r *Redactor) String(text string) (clean string, count int) {
	for _, value := range r.exact {
		count += strings.Count(text, value)
		text = strings.ReplaceAll(text, value, Mark)
	}
	count += len(secret.FindAllStringIndex(text, -1))
	return secret.ReplaceAllString(text, "${1}"+Mark), count
}

// A Reader yields its source without the secrets.
type Reader struct {
	redactor *Redactor
	source   *bufio.Reader
	pending  string
	count    int
	err      error
}

// Reader returns a Reader of source.
func (r *Redactor) Reader(source io.Reader) *Reader {
	return &Reader{redactor: r, source: bufio.NewReader(source)}
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.pending == "" && r.err == nil {
		var found int
		r.pending, r.err = r.source.ReadString('\n')
		r.pending, found = r.redactor.String(r.pending)
		r.count += found
	}
	if r.pending == "" {
		return 0, r.err
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

// WriteTo writes the rest of the text to w.
func (r *Reader) WriteTo(w io.Writer) (int64, error) { return io.Copy(w, struct{ io.Reader }{r}) }

// Count returns how many secrets were replaced so far.
func (r *Reader) Count() int { return r.count }
