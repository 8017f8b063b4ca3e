package release

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"time"
)

// A Rotation names both keys in force, so the newest alone brings any server up to date.
type Rotation struct {
	Number                int
	ReleaseKey, FreezeKey string
}

// Text returns what is signed.
func (r Rotation) Text() []byte {
	return fmt.Appendf(nil, "%snumber %d\nrelease-key %s\nfreeze-key %s\n", rotationTitle, r.Number, r.ReleaseKey, r.FreezeKey)
}

func parseRotation(text []byte) (r Rotation, err error) {
	lines := scan(text, rotationTitle)
	lines.line("number", &r.Number)
	lines.line("release-key", &r.ReleaseKey)
	lines.line("freeze-key", &r.FreezeKey)
	_, badRelease := parseKey(r.ReleaseKey)
	_, badFreeze := parseKey(r.FreezeKey)
	if r.Number < 1 || badRelease != nil || badFreeze != nil || !bytes.Equal(r.Text(), text) {
		return Rotation{}, malformed("rotation")
	}
	return r, nil
}

// A Freeze is the publisher's one signal. It carries no words, so it can tell an owner to do nothing.
type Freeze struct {
	Number int
	Issued time.Time
}

// Text returns what is signed.
func (f Freeze) Text() []byte {
	return fmt.Appendf(nil, "%snumber %d\nissued %s\n", freezeTitle, f.Number, moment(f.Issued))
}

func parseFreeze(text []byte) (f Freeze, err error) {
	lines := scan(text, freezeTitle)
	lines.line("number", &f.Number)
	lines.line("issued", (*moment)(&f.Issued))
	if f.Number < 1 || !bytes.Equal(f.Text(), text) {
		return Freeze{}, malformed("freeze")
	}
	return f, nil
}

// A Signed is a text and its signature, or neither.
type Signed struct{ Text, Signature []byte }

// Notices share a file, so that a freeze never arrives without the rotation that names its key.
type Notices struct{ Rotation, Freeze Signed }

// Text returns the content of [NoticesFile].
func (n Notices) Text() []byte {
	return bytes.Join([][]byte{n.Rotation.Text, n.Rotation.Signature, n.Freeze.Text, n.Freeze.Signature}, nil)
}

const (
	signatureLines = `(untrusted comment: (?:.*\n){4})`
	signedRotation = `(` + rotationTitle + `(?:.*\n){3})` + signatureLines
	signedFreeze   = `(` + freezeTitle + `(?:.*\n){2})` + signatureLines
)

var noticesPattern = regexp.MustCompile(`^(?:` + signedRotation + `)?(?:` + signedFreeze + `)?$`)

// SplitNotices takes the file apart without asking who signed it. A server calls [Settings.ReadNotices].
func SplitNotices(text []byte) (Notices, error) {
	if len(text) > MaxText {
		return Notices{}, tooLong("file of notices")
	}
	parts := noticesPattern.FindSubmatch(text)
	if parts == nil {
		return Notices{}, malformed("file of notices")
	}
	return Notices{Signed{parts[1], parts[2]}, Signed{parts[3], parts[4]}}, nil
}

// LongPoll is the longest that a host holds back its answer about notices.
const LongPoll = 5 * time.Minute

// NoticesURL returns the address to poll, given the last answer, if any. "aromba-release serve"
// answers when it has another, or after [LongPoll]. A plain web server answers at once, so after an
// unchanged answer the caller waits out the rest of that time. A 404 is an empty answer.
func (s Settings) NoticesURL(last []byte) string { return s.URL(NoticesFile) + "?seen=" + Mark(last) }

// Mark names an answer about notices. Every server that has had the answer sends the same.
func Mark(notices []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(notices)) }

// ReadNotices follows a rotation, and reports whether the server must freeze now. That is so once
// for each freeze issued in the server's lifetime. A freeze that is not new is no error, since
// the host goes on showing it.
func (s Settings) ReadNotices(memory *Memory, text []byte, now time.Time) (freeze bool, err error) {
	memory.meet(s)
	notices, err := SplitNotices(text)
	if err == nil && notices.Rotation.Text != nil {
		err = memory.readRotation(notices.Rotation)
	}
	if err == nil && notices.Freeze.Text != nil {
		freeze, err = memory.readFreeze(notices.Freeze, s.Freezes, now)
	}
	memory.Listening = memory.Listening || err == nil
	return freeze, err
}

func (m *Memory) readRotation(signed Signed) error {
	if err := verify("rotation", "rotation", m.RotationKey, signed.Text, signed.Signature); err != nil {
		return err
	}
	rotation, err := parseRotation(signed.Text)
	switch {
	case err != nil:
		return err
	case rotation.Number < m.Rotation:
		return refuse("the rotation is older (number %d) than the one in force (number %d)", rotation.Number, m.Rotation)
	case rotation.Number > m.Rotation:
		m.rotate(rotation)
	}
	return nil
}

func (m *Memory) readFreeze(signed Signed, beforeBuild int, now time.Time) (bool, error) {
	if err := verify("freeze", "freeze", m.FreezeKey, signed.Text, signed.Signature); err != nil {
		return false, err
	}
	freeze, err := parseFreeze(signed.Text)
	if err != nil || freeze.Number <= max(m.Freeze, beforeBuild) {
		return false, err
	}
	m.Freeze = freeze.Number
	// Two witnesses can say that a freeze came before the install. The host's first answer needs no
	// clock, and the clock needs no honest host. A date of install that is yet to come was wrong.
	early := freeze.Issued.Before(m.Installed) && !m.Installed.After(now)
	return m.Listening && !early, nil
}
