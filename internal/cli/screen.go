package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"
)

// A screen is where the chat happens: a terminal with line editing, or else plain lines.
type screen struct {
	io.Writer
	terminal *term.Terminal
	input    *input
	lines    *bufio.Reader
	// drafted is what is on the screen of an answer that is still coming.
	drafted string
	// reported is when progress was last printed as a line.
	reported time.Time
	// left is set once Ctrl-C or Ctrl-D has answered a prompt.
	left bool
}

func openScreen() *screen {
	input := &standardInput
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return &screen{Writer: os.Stdout, input: input, lines: bufio.NewReader(input)}
	}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&keys{input: input}, os.Stdout}, "> ")
	return &screen{Writer: terminal, terminal: terminal, input: input}
}

// screenFor keeps standard output for the JSON, if that is asked for.
func screenFor(command *cli.Command) *screen {
	screen := openScreen()
	if command.Bool("json") {
		screen.Writer = os.Stderr
	}
	return screen
}

// keys makes Ctrl-C clear what has been typed. On an empty line it leaves, as Ctrl-D does.
type keys struct {
	*input
	typed bool
}

func (k *keys) Read(into []byte) (int, error) {
	const controlC, controlE, controlU = 3, 5, 21
	length, err := k.input.Read(into)
	if length == 0 {
		return 0, err
	}
	last, typed := into[length-1], k.typed
	k.typed = last != controlC && last != '\r' && last != '\n'
	if length == 1 && last == controlC && typed {
		return copy(into, []byte{controlE, controlU}), err
	}
	return length, err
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
		s.left = true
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
	fmt.Print(clearLine)
	if what != "" {
		fmt.Printf("\x1b[2m%.70s…\x1b[0m", what)
	}
}

// progress is working for what may take long. Without a terminal it prints a line now and then.
func (s *screen) progress(how string) {
	s.working(how)
	switch {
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
	text = plain(text)
	if s.interactive() {
		mark = clearLine + "\x1b[1;33m" + mark + "\x1b[0m"
		if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 20 {
			text = wrap(text, width-3)
		}
	}
	fmt.Fprintf(s, "%s %s\n\n", mark, strings.ReplaceAll(text, "\n", "\n"+mark+" "))
}

// wrap breaks long lines, at a space where it can. What is quoted or indented stays so on every row.
func wrap(text string, width int) string {
	var rows []string
	for line := range strings.SplitSeq(text, "\n") {
		lead := ""
		if strings.HasPrefix(line, "> ") || strings.HasPrefix(line, "  ") {
			lead = line[:2]
		}
		for runes := []rune(line); len(runes) > width; runes = []rune(line) {
			end := len(string(runes[:width]))
			if space := strings.LastIndexByte(line[:end], ' '); space > end/2 {
				end = space + 1
			}
			rows = append(rows, line[:end])
			line = lead + line[end:]
		}
		rows = append(rows, line)
	}
	return strings.Join(rows, "\n")
}
