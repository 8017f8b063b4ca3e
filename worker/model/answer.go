package model

import "strings"

// Local models write their reasoning into the answer, between these.
const thinkOpen, thinkClose = "<think>", "</think>"

// An answer holds the words that are for the owner. It is the same however they are cut into pieces.
type answer struct {
	strings.Builder
	// held may yet become a tag.
	held     string
	thinking bool
}

func (a *answer) add(piece string) {
	for a.held += piece; a.held != ""; {
		taken := 0
		switch {
		case strings.HasPrefix(a.held, thinkOpen):
			a.thinking, taken = true, len(thinkOpen)
		case strings.HasPrefix(a.held, thinkClose):
			if !a.thinking {
				// The server's template wrote the opening tag, so all until now was reasoning.
				a.Reset()
			}
			a.thinking, taken = false, len(thinkClose)
		case strings.HasPrefix(thinkOpen, a.held) || strings.HasPrefix(thinkClose, a.held):
			return
		default:
			if taken = 1 + strings.IndexByte(a.held[1:], '<'); taken == 0 {
				taken = len(a.held)
			}
			a.keep(a.held[:taken])
		}
		a.held = a.held[taken:]
	}
}

func (a *answer) keep(words string) {
	if a.Len() == 0 {
		words = strings.TrimLeft(words, "\r\n")
	}
	if !a.thinking {
		a.WriteString(words)
	}
}

func (a *answer) whole() string {
	a.keep(a.held)
	a.held = ""
	return a.String()
}
