package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
)

// A console is a command on a terminal.
type console struct {
	t     *testing.T
	keys  *os.File
	mutex sync.Mutex
	shown string
	read  int
}

func openConsole(t *testing.T, bed *testbed.Bed) *console {
	c := consoleOf(t, bed.Command("chat"))
	c.shows("> ")
	return c
}

func consoleOf(t *testing.T, command *exec.Cmd) *console {
	near, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	testbed.Must(t, err)
	number, err := unix.IoctlGetInt(int(near.Fd()), unix.TIOCGPTN)
	testbed.Must(t, err, unix.IoctlSetPointerInt(int(near.Fd()), unix.TIOCSPTLCK, 0))
	far, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	testbed.Must(t, err)
	command.Stdin, command.Stdout, command.Stderr, command.SysProcAttr = far, far, far, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	testbed.Must(t, command.Start(), far.Close())
	t.Cleanup(func() { command.Process.Kill(); command.Wait(); near.Close() })
	c := &console{t: t, keys: near}
	go io.Copy(c, near)
	return c
}

func (c *console) Write(output []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.shown += string(output)
	return len(output), nil
}

// shows waits for each of the words in turn, and returns all that came since it was last called.
func (c *console) shows(words ...string) (news string) {
	c.t.Helper()
	for _, word := range words {
		testbed.Await(c.t, "the terminal shows "+word, func() bool {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			before, _, found := strings.Cut(c.shown[c.read:], word)
			if found {
				c.read, news = c.read+len(before+word), news+before+word
			}
			return found
		})
	}
	return news
}

func TestTheFlowOfATurn(t *testing.T) {
	t.Parallel()
	const modelKey = "our-own-" + "quince-jelly"
	bed := testbed.New(t)
	keeper := filepath.Join(layout.Release(bed.Folder).Skills(), "keeper")
	testbed.Must(t, testbed.AddSkill(layout.Release(bed.Folder), "keeper", "", "worker/testdata/keeper"))
	for name, script := range map[string]string{"rest": "true", "fail": "echo marmalade; exit 3"} {
		testbed.Write(t, keeper, "chores/"+name+".sh", "#!/bin/sh\n# name: "+name+"\n# summary: Does nothing\n# safety: red\n# touches: none\n"+script+"\n")
	}
	testbed.Must(t, bed.Start().Install(keeper))

	// The model proposes the chores that a question names. After a card it proposes again if that was
	// declined, and then repeats what it was told.
	streams := make(chan chan string)
	model := testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		var asked string
		for _, message := range request.Messages {
			if message.Role == "user" {
				asked = message.Content
			}
		}
		role, content := request.Last()
		propose := func(chore string) string { return fmt.Sprintf(`{"propose":%q}`, chore) }
		switch goesOn := strings.Contains(asked, "from Aromba"); {
		case strings.HasPrefix(asked, "stream"):
			pieces := make(chan string)
			streams <- pieces
			return testbed.Streams(pieces)
		case goesOn && role == "user" && strings.Contains(asked, "declined"):
			return testbed.Calls("keeper_count", propose("rest"))
		case goesOn:
			return testbed.Says("Checked. " + content)
		case role == "tool":
			return testbed.Says("Proposed.")
		case strings.HasPrefix(asked, "both"):
			return testbed.Calls("keeper_count", propose("rest"), "keeper_count", propose("fail"))
		}
		return testbed.Calls("keeper_count", propose(asked[:4]))
	})
	defer model.Close()
	bed.Run(modelKey+"\n", "key", "--url", model.URL)
	inOrder := func(t *testing.T, text string, parts ...string) {
		t.Helper()
		for rest, found := text, true; len(parts) > 0; parts = parts[1:] {
			if _, rest, found = strings.Cut(rest, parts[0]); !found {
				t.Fatalf("%q is not in its place in:\n%s", parts[0], text)
			}
		}
	}

	t.Run("a script hears how it went", func(t *testing.T) {
		inOrder(t, bed.Chat("rest", "yes"), "Proposed.", "Run rest?", "Run 1, rest, is done", "Checked.", "it is done (run 1)")
		inOrder(t, bed.Chat("fail", "yes"), "did not finish", "Checked.", "it failed (run 2)")
		testbed.HasNot(t, lastRequest(model), "marmalade")
		declined := bed.Chat("rest", "no", "/cards")
		inOrder(t, declined, "Nothing was changed", "Checked.", "no other is sent", "No card is waiting")
		if both := bed.Chat("both", "yes", "yes"); strings.Count(both, "Checked.") != 1 || strings.Count(both, "The owner approved") != 2 {
			t.Errorf("two cards led to:\n%s", both)
		}
		inOrder(t, bed.Chat("both", "yes"), "Checked.")
		inOrder(t, bed.Chat("/cards", "no"), "Checked.")
	})

	t.Run("what costs no call", func(t *testing.T) {
		before := len(model.Requests())
		bed.Chat("/run rest", "yes")
		for _, between := range []string{"/new", "/stop", "/run rest"} {
			bed.Chat("rest")
			testbed.HasNot(t, bed.Chat(between, "/cards", "yes"), "Checked.")
		}
		if calls := len(model.Requests()) - before; calls != 3*2 {
			t.Errorf("three questions made %d calls", calls)
		}
	})

	t.Run("a script stops a turn", func(t *testing.T) {
		go func() { <-streams <- "Half an " }()
		if output := bed.Chat("stream", "/stop", "/fence"); !strings.HasPrefix(output, "Stopped.\n\nNothing is fenced") {
			t.Errorf("got %q", output)
		}
	})

	phone := testbed.NewPhone(t, "").Pair(bed)

	// On a terminal.
	c := openConsole(t, bed)
	c.keys.WriteString("stream\r")
	pieces := <-streams
	pieces <- "One \x1b[2J┃ " + modelKey[:12]
	screen := c.shows("One \uFFFD[2J|")
	pieces <- modelKey[12:] + " two\r"
	pieces <- "\nthree"
	close(pieces)
	screen += c.shows("> ")
	testbed.Has(t, screen, "One \uFFFD[2J| [redacted] two\r\nthree\r\n")
	if strings.Count(screen, "One") != 1 {
		t.Errorf("the screen has %q", screen)
	}
	for _, stop := range []string{"\x03", "/stop\n"} {
		c.keys.WriteString("stream\r")
		<-streams <- "Half an "
		c.shows("Half an")
		c.keys.WriteString(stop)
		c.shows("Stopped.", "> ")
	}
	last := phone.Ask("/fence", "fenced")
	c.keys.WriteString("rest\r")
	phone.Press(phone.After(last, "Run rest?"), "Run")
	c.shows("Checked.")

	// On the phone.
	card := phone.Ask("rest", "Run rest?")
	phone.Press(card, "Run")
	phone.After(phone.After(card, "rest, is done"), "Checked.")

	asked := phone.Say(phone.User, "stream")
	pieces = <-streams
	pieces <- "The key is " + modelKey[:12]
	testbed.Must(t, phone.Await(t.Context(), func() bool { return strings.HasSuffix(lastDraft(phone), "The key is") }))
	phone.Ask("/fence", "Nothing is fenced")
	close(pieces)
	phone.After(asked, "The key is")

	asked = phone.Say(phone.User, "stream")
	<-streams
	phone.Say(phone.User, "rest")
	phone.Ask("/stop", "Stopped.")
	if last := phone.Ask("/fence", "Nothing is fenced"); last.ID != asked.ID+5 {
		t.Errorf("the chat has %v", phone.Messages()[asked.ID-1:])
	}
}

func lastDraft(phone testbed.Phone) string {
	drafts := append([]faketelegram.Message{{}}, phone.Drafts()...)
	return drafts[len(drafts)-1].Text
}
