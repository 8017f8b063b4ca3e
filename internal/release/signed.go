package release

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"aead.dev/minisign"

	"aromba/internal/wire"
)

// Every signed text begins by saying what it is, so that a signature made for one purpose is
// good for no other, even if a publisher has used one key for two.
const (
	manifestTitle = "aromba manifest 1\n"
	rotationTitle = "aromba rotation 1\n"
	freezeTitle   = "aromba freeze 1\n"
)

// Sign returns the signature of a text, as the stock minisign would make it.
func Sign(key minisign.PrivateKey, text []byte) []byte {
	title, _, _ := bytes.Cut(text, []byte("\n"))
	hashed := minisign.NewReader(bytes.NewReader(text))
	hashed.Read(make([]byte, len(text))) // a bytes.Reader gives all at once
	return hashed.SignWithComments(key, string(title), fmt.Sprintf("signature from key %016X", key.ID()))
}

// verify checks that what is signed with the key for a purpose.
func verify(what, purpose, keyText string, text, signature []byte) error {
	key, err := parseKey(keyText)
	var signed minisign.Signature
	switch {
	case err != nil:
		return err
	case len(text) > MaxText || len(signature) > MaxText:
		return tooLong(what)
	case signed.UnmarshalText(signature) != nil:
		return refuse("the %s has no signature of minisign's", what)
	case signed.KeyID != key.ID():
		return refuse("the %s is signed with key %016X, and not with the %s key, %016X", what, signed.KeyID, purpose, key.ID())
	case minisign.Verify(key, text, signature):
		return nil
	case bytes.Contains(text, []byte("\r\n")) || bytes.HasPrefix(text, []byte("\ufeff")):
		return refuse("the %s does not match its signature, since it was saved with Windows line endings or a byte order mark", what)
	}
	return refuse("the %s does not match its signature", what)
}

func refuse(format string, values ...any) error {
	return wire.Errorf(wire.Invalid, format+"; if this lasts, tell the publisher", values...)
}

func tooLong(what string) error {
	return wire.Errorf(wire.Limit, "the %s is over the limit of %d KiB; if this lasts, tell the publisher", what, MaxText>>10)
}

func malformed(what string) error { return refuse("the %s is not in the form of one", what) }

// A scanner reads a text line by line. It notices no mistake: a parser writes out what it has
// read and compares, so that each text has exactly one spelling.
type scanner struct{ rest string }

// line reads the next line into the values, if it begins with the word.
func (s *scanner) line(word string, values ...any) bool {
	line, rest, _ := strings.Cut(s.rest, "\n")
	fields, found := strings.CutPrefix(line, word+" ")
	if found {
		s.rest = rest
		fmt.Sscan(fields, values...)
	}
	return found
}

func scan(text []byte, title string) *scanner {
	return &scanner{strings.TrimPrefix(string(text), title)}
}

// A moment is a time in a text: UTC, to the second.
type moment time.Time

func (m moment) String() string { return time.Time(m).UTC().Format(time.RFC3339) }

func (m *moment) Scan(state fmt.ScanState, _ rune) error {
	word, _ := state.Token(true, nil)
	parsed, err := time.Parse(time.RFC3339, string(word))
	*m = moment(parsed)
	return err
}
