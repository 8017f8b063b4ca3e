package wire

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

var lineBreak = regexp.MustCompile(`\r\n|[\n\v\f\r\x{85}\x{2028}\x{2029}]`)

// FromStranger quotes each line of what a stranger's skill says, so that none can pass for Aromba's own.
func FromStranger(skill, text string) string {
	return fmt.Sprintf("From the %s skill:\n> %s", skill, lineBreak.ReplaceAllString(text, "\n> "))
}

// Untrusted wraps, for a model, text that the owner did not write. The text cannot close its
// wrapper, because the wrapper's name is drawn after the text is known.
func Untrusted(text string) string {
	return wrap(strings.ToLower(rand.Text()[:8]), text)
}

// UntrustedSteady wraps the same text the same way each time, for a prompt that a provider is to cache.
// To close this wrapper, a text would have to hold its own hash.
func UntrustedSteady(text string) string {
	return wrap(fmt.Sprintf("%.10x", sha256.Sum256([]byte(text))), text)
}

func wrap(name, text string) string {
	return fmt.Sprintf("<data-%s untrusted>\n%s\n</data-%[1]s>", name, text)
}

// Inert gives a look-alike to each slash that Telegram would make a command of, to be sent by a tap. It makes
// none of a slash within a word, a path or a tag.
func Inert(text string) string {
	const word = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	parts := strings.Split(text, "/")
	inert := parts[0]
	for i, part := range parts[1:] {
		isJoined := inert != "" && strings.Contains(word+"/<", inert[len(inert)-1:])
		isPath := i+2 < len(parts) && strings.Trim(part, word) == ""
		if isJoined || isPath || part == "" || part[0] == ' ' {
			inert += "/" + part
		} else {
			inert += "∕" + part
		}
	}
	return inert
}
