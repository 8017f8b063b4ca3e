package testbed

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed/faketelegram"
)

var startLine = regexp.MustCompile(`/start \S+`)

// Pair runs "aromba pair" with a line of input, and sends its code to a chat. It returns the bot's
// welcome once the Warden knows its owner.
func (i *Instance) Pair(ctx context.Context, chat *faketelegram.Chat, owner faketelegram.User, input string, flags ...string) (welcome faketelegram.Message, err error) {
	return pair(ctx, i.Command, chat, owner, input, flags...)
}

func pair(ctx context.Context, aromba func(...string) *exec.Cmd, chat *faketelegram.Chat, owner faketelegram.User, input string, flags ...string) (welcome faketelegram.Message, err error) {
	command := aromba(append([]string{"pair"}, flags...)...)
	command.Stdin = strings.NewReader(input + "\n")
	output, err := command.CombinedOutput()
	if err != nil {
		return welcome, fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	welcome, err = chat.AwaitBot(ctx, chat.Say(owner, string(startLine.Find(output))).ID, faketelegram.Says("is paired"))
	for ; err == nil && !strings.HasPrefix(string(output), "Paired"); err = ctx.Err() {
		output, _ = aromba("pair").Output()
	}
	return welcome, err
}

// A Phone is one person's view of one chat. It fails its test when what it waits for does not come.
type Phone struct {
	*faketelegram.Chat
	Telegram *faketelegram.Server
	User     faketelegram.User
	t        testing.TB
}

// NewPhone returns a person's private chat with a new bot or, given a title, a group that both are in.
func NewPhone(t testing.TB, group string) Phone {
	telegram := faketelegram.New(t)
	telegram.StopClock()
	p := Phone{Telegram: telegram, User: telegram.User("Ada"), t: t}
	p.Chat = telegram.Private(p.User)
	if group != "" {
		p.Chat = telegram.Group(group)
	}
	return p
}

// As returns a new person's view of the same chat.
func (p Phone) As(name string) Phone {
	p.User = p.Telegram.User(name)
	return p
}

func patience(t testing.TB) context.Context {
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(stop)
	return ctx
}

// Pair pairs a running bed by its own relay.
func (p Phone) Pair(bed *Bed) Phone {
	p.t.Helper()
	return p.PairWith(bed, p.Telegram.Token, "--telegram", "--telegram-url", p.Telegram.URL, "--name", "shop")
}

// PairWith pairs a running bed by any flags of "aromba pair".
func (p Phone) PairWith(bed *Bed, input string, flags ...string) Phone {
	p.t.Helper()
	_, err := bed.Pair(patience(p.t), p.Chat, p.User, input, flags...)
	Must(p.t, err)
	return p
}

// PairBooted pairs the Aromba that runs in a booted root, by its own relay.
func (p Phone) PairBooted(root *Booted) Phone {
	p.t.Helper()
	aromba := func(arguments ...string) *exec.Cmd { return root.command(append([]string{"aromba"}, arguments...)...) }
	_, err := pair(patience(p.t), aromba, p.Chat, p.User, p.Telegram.Token, "--telegram", "--telegram-url", root.Serve(p.Telegram), "--name", "shop")
	Must(p.t, err)
	return p
}

// Ask says something, and returns the bot's first message after it that holds the words.
func (p Phone) Ask(text, words string, options ...faketelegram.Option) faketelegram.Message {
	p.t.Helper()
	return p.After(p.Say(p.User, text, options...), words)
}

// After returns the bot's first message after another that holds the words.
func (p Phone) After(earlier faketelegram.Message, words string) faketelegram.Message {
	p.t.Helper()
	message, err := p.AwaitBot(patience(p.t), earlier.ID, faketelegram.Says(words))
	Must(p.t, err)
	return message
}

// Until returns a message once it matches. One that is deleted is the zero Message.
func (p Phone) Until(message faketelegram.Message, matches func(faketelegram.Message) bool) (now faketelegram.Message) {
	p.t.Helper()
	Must(p.t, p.Await(patience(p.t), func() bool {
		now, _ = p.Message(message.ID)
		return matches(now)
	}))
	return now
}

// Closed returns a card once it has lost its buttons and holds the words.
func (p Phone) Closed(card faketelegram.Message, words string) faketelegram.Message {
	p.t.Helper()
	return p.Until(card, func(now faketelegram.Message) bool { return len(now.Buttons) == 0 && strings.Contains(now.Text, words) })
}

// Press waits for a button, taps it, and returns the toast.
func (p Phone) Press(card faketelegram.Message, label string) string {
	p.t.Helper()
	tap, err := p.Tap(p.User, p.Until(card, faketelegram.Offers(label)), label)
	Must(p.t, err)
	return p.Toast(tap)
}

// Toast waits for the answer to a tap.
func (p Phone) Toast(tap *faketelegram.Tap) string {
	p.t.Helper()
	answer, err := tap.Await(patience(p.t))
	Must(p.t, err)
	return answer.Text
}

// Type waits for a card's keypad, taps digits and OK, and returns the last toast.
func (p Phone) Type(card faketelegram.Message, digits string) string {
	p.t.Helper()
	p.Until(card, faketelegram.Offers("OK"))
	for _, digit := range strings.TrimSpace(digits) {
		p.Press(card, string(digit))
	}
	return p.Press(card, "OK")
}

// A Relay is one that runs apart from any instance, on loopback.
type Relay struct {
	URL, JoinKey string
	*exec.Cmd
}

// StartRelay starts a relay for a bot, with its files in a folder, and waits until it is ready.
func StartRelay(release layout.Release, folder string, telegram *faketelegram.Server, address string) (Relay, error) {
	relay := Relay{Cmd: exec.Command(release.Relay(), "serve", "--data", folder, "--listen", address, "--telegram-url", telegram.URL)}
	relay.Stdin, relay.Stderr, relay.SysProcAttr = strings.NewReader(telegram.Token+"\n"), os.Stderr, &syscall.SysProcAttr{}
	output, err := relay.StdoutPipe()
	if err == nil {
		err = startTied(relay.Cmd)
	}
	if err != nil {
		return relay, err
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if key, ok := strings.CutPrefix(lines.Text(), "join key: "); ok {
			relay.JoinKey = key
		} else if address, ok := strings.CutPrefix(lines.Text(), "listening at "); ok {
			relay.URL = "http://" + address
		} else if lines.Text() == "ready" {
			return relay, nil
		}
	}
	return relay, fmt.Errorf("the relay did not start: %v", relay.Wait())
}

// Kill ends the relay at once.
func (r Relay) Kill() {
	r.Process.Kill()
	r.Wait()
}
