package redact

import (
	"cmp"
	"crypto/sha256"
	"slices"
)

// A Fingerprint lets one process redact a value that only another holds, without being given it.
type Fingerprint struct {
	Length int `json:"length"`
	// Rolling finds the places worth hashing, in one pass.
	Rolling uint32 `json:"rolling"`
	Sum     []byte `json:"sum"`
	// Also stands for a second value. There is no third.
	Also *Fingerprint `json:"also,omitempty"`
}

const (
	multiplier = 0x01000193
	// longestValue bounds the hashing that a made-up fingerprint can cause.
	longestValue = 4096
)

// FingerprintOf returns a value's fingerprint, or nothing if the rules find the value by its shape.
func FingerprintOf(value string) *Fingerprint {
	if clean, _ := New().String(value); clean == Mark || len(value) < Shortest {
		return nil
	}
	sum := sha256.Sum256([]byte(value))
	print := &Fingerprint{Length: len(value), Sum: sum[:]}
	for i := range len(value) {
		print.Rolling = print.Rolling*multiplier + uint32(value[i])
	}
	return print
}

// And returns a fingerprint for both values. Either may be nil.
func (f *Fingerprint) And(other *Fingerprint) *Fingerprint {
	if f == nil || other == nil {
		return cmp.Or(f, other)
	}
	// The longer is hidden first, since it may hold the other.
	if other.Length > f.Length {
		f, other = other, f
	}
	both := *f
	both.Also = other
	return &both
}

// Hide replaces the value in text, which must be clean already: a fingerprint that someone made up
// could otherwise be used to probe a secret.
func (f *Fingerprint) Hide(text []byte) []byte {
	if f == nil {
		return text
	}
	return f.Also.hide(f.hide(text))
}

func (f *Fingerprint) hide(text []byte) []byte {
	if f == nil || f.Length < Shortest || f.Length > min(len(text), longestValue) {
		return text
	}
	var hidden []byte
	copied := 0
	for at := f.index(text); at >= 0; at = f.index(text[copied:]) {
		hidden = append(hidden, text[copied:copied+at]...)
		hidden = append(hidden, Mark...)
		copied += at + f.Length
	}
	if hidden == nil {
		return text
	}
	return append(hidden, text[copied:]...)
}

// index returns the first place of the value in text, or -1.
func (f *Fingerprint) index(text []byte) int {
	if len(text) < f.Length {
		return -1
	}
	rolling, leaving, entering := uint32(0), uint32(1), text[f.Length:]
	for _, b := range text[:f.Length] {
		rolling, leaving = rolling*multiplier+uint32(b), leaving*multiplier
	}
	for at := 0; ; at++ {
		if rolling == f.Rolling && f.is(text[at:at+f.Length]) {
			return at
		} else if at == len(entering) {
			return -1
		}
		rolling = rolling*multiplier + (uint32(entering[at]) - leaving*uint32(text[at]))
	}
}

func (f *Fingerprint) is(text []byte) bool {
	sum := sha256.Sum256(text)
	return slices.Equal(sum[:], f.Sum)
}
