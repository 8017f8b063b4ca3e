package cli

import (
	"fmt"
	"strings"
)

// draft prints what is new of an answer, on a terminal. It is given the whole so far, so nothing
// gets past plain by being cut in two.
func (s *screen) draft(soFar, working string) {
	if !s.interactive() {
		return
	}
	if soFar = strings.TrimSpace(plain(soFar)); !strings.HasPrefix(s.drafted, soFar) {
		if !strings.HasPrefix(soFar, s.drafted) {
			s.endDraft()
		}
		if s.drafted == "" {
			s.working("")
		}
		fmt.Print(soFar[len(s.drafted):])
		s.drafted = soFar
	}
	if working != "" {
		s.endDraft()
		s.working(working)
	}
}

func (s *screen) endDraft() {
	if s.drafted != "" {
		fmt.Print("\n\n")
	}
	s.drafted = ""
}

// answer prints an answer, or the rest of one whose draft is on the screen.
func (s *screen) answer(text string) {
	if s.drafted != "" && strings.HasPrefix(strings.TrimSpace(plain(text)), s.drafted) {
		s.draft(text, "")
		text = ""
	}
	s.endDraft()
	s.working("")
	if text != "" {
		fmt.Fprintf(s, "%s\n\n", plain(strings.TrimRight(text, "\n")))
	}
}
