package credential

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"
)

// The length of a password, in characters.
const ShortestPassword, LongestPassword = 12, 256

// A Password is what leaves the process that it was typed into. The Warden keeps only a digest of the
// hash. So it can check a password without doing a stranger's hard work, and nobody else can.
type Password struct {
	Salt string `json:"salt"`
	Hash []byte `json:"hash"`
}

// NewPassword refuses one that is too easy to guess.
func NewPassword(typed string) (Password, error) {
	typed = strings.TrimSpace(typed)
	different := map[rune]bool{}
	for _, character := range typed {
		different[character] = true
	}
	if length := utf8.RuneCountInString(typed); length < ShortestPassword || length > LongestPassword || len(different) < 5 {
		return Password{}, fmt.Errorf("a password has %d to %d characters, five or more of them different; a few unrelated words make a good one", ShortestPassword, LongestPassword)
	}
	salt := hex.EncodeToString(Random(16))
	return Password{salt, HashPassword(typed, salt)}, nil
}

// HashPassword leaves out the space at either end, which comes with pasting.
func HashPassword(typed, salt string) []byte { return Hash(strings.TrimSpace(typed), []byte(salt)) }
