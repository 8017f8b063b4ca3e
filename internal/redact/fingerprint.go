package redact

import (
	"crypto/sha256"
	"slices"
)

// A Fingerprint lets one process redact a value that only another holds, without being given it.
type Fingerprint struct {
	Length int `json:"length"`
	// Rolling finds the places worth hashing, in one pass.
	Rolling uint32 `json:"rolling"`
	Sum     []byte `json:"sum"`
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

// Hide replaces the value in text, which must be clean already: a fingerprint that someone made up
// could otherwise be used to probe a secret.
func (f *Fingerprint) Hide(text []byte) []byte {
	if f == nil || f.Length < Shortest || f.Length > min(len(text), longestValue) {
		return text
	}
	leaving := uint32(1)
	for range f.Length {
		leaving *= multiplier
	}
	var hidden []byte
	var rolling uint32
	copied := 0
	for i, b := range text {
		start := i + 1 - f.Length
		if rolling = rolling*multiplier + uint32(b); start > 0 {
			rolling -= leaving * uint32(text[start-1])
		}
		if start >= copied && rolling == f.Rolling {
			if sum := sha256.Sum256(text[start : i+1]); slices.Equal(sum[:], f.Sum) {
				hidden, copied = append(append(hidden, text[copied:start]...), Mark...), i+1
			}
		}
	}
	if hidden == nil {
		return text
	}
	return append(hidden, text[copied:]...)
}
