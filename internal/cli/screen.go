package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// A screen is where the chat happens: a terminal with line editing, or else plain lines.
type screen struct {
	io.Writer
	terminal *term.Terminal
	lines    *bufio.Reader
	// reported is when progress was last printed as a line.
	reported time.Time
}

func openScreen() *screen {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return &screen{Writer: os.Stdout, lines: bufio.NewReader(os.Stdin)}
	}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, "> ")
	return &screen{Writer: terminal, terminal: terminal}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (s *screen) interactive() bool { return s.terminal != nil }

func (s *screen) readLine() (string, error) {
	if !s.interactive() {
		return readLine(s.lines)
	}
	// Raw only while typing, so that Ctrl-C can stop an answer.
	fd := int(os.Stdin.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, cooked)
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		s.terminal.SetSize(width, height)
	}
	line, err := s.terminal.ReadLine()
	if err == io.EOF {
		fmt.Print("\r\n")
	}
	return line, err
}

const clearLine = "\r\x1b[K"

// working shows what the owner is waiting for, until it is called with nothing.
func (s *screen) working(what string) {
	if !s.interactive() {
		return
	}
	if fmt.Print(clearLine); what != "" {
		fmt.Printf("\x1b[2m%.70s…\x1b[0m", what)
	}
}

// progress is working for what may take long. Without a terminal it prints a line now and then.
func (s *screen) progress(how string) {
	switch s.working(how); {
	case s.interactive() || how == "":
	case s.reported.IsZero():
		s.reported = time.Now()
	case time.Since(s.reported) > 2*time.Second:
		s.reported = time.Now()
		fmt.Fprintln(os.Stderr, how)
	}
}

// fromWarden prints with a mark, and in a terminal a colour, that no other text can have.
func (s *screen) fromWarden(text string) {
	mark := string(wardenMark)
	if s.interactive() {
		mark = clearLine + "\x1b[1;33m" + mark + "\x1b[0m"
	}
	fmt.Fprintf(s, "%s %s\n\n", mark, strings.ReplaceAll(plain(text), "\n", "\n"+mark+" "))
}

// maxLine is more than any reader of a line accepts, so a line that was cut to it is still refused.
const maxLine = 100 << 10

// readLine returns the next line without its ending, or a mark of byte order.
func readLine(reader *bufio.Reader) (string, error) {
	var line []byte
	for more := true; more; {
		part, isPrefix, err := reader.ReadLine()
		if err != nil && len(line) == 0 {
			return "", err
		}
		line, more = append(line, part[:min(len(part), maxLine-len(line))]...), isPrefix
	}
	return strings.TrimPrefix(string(line), "\ufeff"), nil
}

// readSecret prompts for a secret without showing it, or reads it as a line of standard input.
func (s *screen) readSecret(prompt string) (string, error) {
	if !isTerminal(os.Stdin) {
		line, err := readLine(s.lines)
		if err == io.EOF {
			err = nil
		}
		return strings.TrimSpace(line), err
	}
	fmt.Fprint(os.Stderr, prompt)
	defer fmt.Fprintln(os.Stderr)
	secret, err := term.ReadPassword(int(os.Stdin.Fd()))
	return strings.TrimSpace(string(secret)), err
}
