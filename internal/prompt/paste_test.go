package prompt

import (
	"testing"

	"golang.org/x/term"

	"aromba/internal/testbed"
)

func TestNothingOfAPasteIsLeftForTheShell(t *testing.T) {
	keyboard, file := testbed.Keyboard(t)
	terminal := int(file.Fd())
	keyboard.WriteString("Use this token:\n12:ab\nKeep it safe")
	first, err := term.ReadPassword(terminal)
	if rest := RestOfPaste(terminal); err != nil || string(first) != "Use this token:" || rest != "12:ab\nKeep it safe" {
		t.Errorf("the prompt read %q (%v), and the rest was %q", first, err, rest)
	}
	if again := RestOfPaste(terminal); again != "" {
		t.Errorf("%q was left", again)
	}
}
