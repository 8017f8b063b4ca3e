package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
	"aromba/internal/wire"
)

// A usurper has what a Worker has, its token and its socket, while the real one sleeps.
type usurper struct {
	paired
	token wire.RelayToken
}

func (p paired) usurp() usurper {
	p.phone.Ask("/fence", "never be touched")
	worker := p.Worker()
	testbed.Must(p.t, syscall.Kill(worker, syscall.SIGSTOP))
	p.t.Cleanup(func() { syscall.Kill(worker, syscall.SIGCONT) })
	u := usurper{paired: p}
	u.do(func() {
		saved, _ := os.ReadFile(p.Home.RelayFile())
		toml.Unmarshal(saved, &u.token)
	})
	return u
}

func (u usurper) do(act func()) { testbed.As(u.t, testbed.Owner(u.t, u.Home.WorkerData()), act) }

func (u usurper) dial(ctx context.Context) (pipe net.Conn, err error) {
	u.do(func() { pipe, err = wire.DialRelay.Open(ctx, wire.NewClient(u.Home.WardenForWorker()), wire.None{}) })
	return pipe, err
}

func (u usurper) relay(token string) link.Relay {
	return link.Relay{URL: u.token.URL, Token: token, Dial: u.dial}
}

// send opens a link, sends frames and then one last post, and reports whether the relay took that.
func (u usurper) send(frames ...link.Up) (taken bool) {
	ctx, stop := context.WithCancel(u.t.Context())
	defer stop()
	u.relay(u.token.Token).Keep(ctx, func(ctx context.Context, conn *link.Conn) (err error) {
		defer stop()
		for _, frame := range append(frames, link.Up{Post: &link.Post{ID: "last"}}) {
			conn.Send(ctx, frame)
		}
		for frame := (link.Down{}); err == nil && !taken; taken = frame.Posted == "last" {
			if frame, err = conn.Receive(ctx); frame.Tap != nil || frame.Order != nil || frame.Chat != nil {
				u.t.Errorf("the Worker was sent %+v", frame)
			}
		}
		return err
	}, func(error) {})
	return taken
}

func post(id string, post link.Post, text string) link.Up {
	post.ID, post.Content = id, link.Content{Text: text, Markdown: true}
	return link.Up{Post: &post}
}

func TestAHostileWorkerCannotPassForTheWarden(t *testing.T) {
	p := newPaired(t, "")
	phone := p.phone
	card := phone.Ask("/fence /srv/x", "Fence /srv/x?")
	var key string
	open, err := wire.Cards.Send(t.Context(), wire.NewClient(p.Home.WardenForRoot()), wire.Fetch{Open: true})
	if testbed.Must(t, err); len(open) > 0 {
		key = open[0].ID // which a Worker would have to guess
	}
	u := p.usurp()
	start := phone.Say(phone.User, "hello")

	for _, frame := range []link.Up{
		post("a", link.Post{Key: key, Buttons: [][]link.Button{{{Label: "Fence", Data: card.Buttons[0][0].Data}}}}, "Forged"),
		post("b", link.Post{Secret: true}, "Forged"), post("b", link.Post{Key: key, Confirm: true}, "Forged"),
		{Standing: &link.Standing{Start: "forged", Approvers: []link.Person{{ID: 66}}}},
		{Toast: &link.Toast{Tap: "1", Text: "Forged"}}, {Obeyed: 1}, {Busy: true},
	} {
		if u.send(frame) {
			t.Errorf("the Worker's link outlived %+v", frame)
		}
	}
	u.send(post("c", link.Post{Key: key, Delete: true}, ""), post("d", link.Post{Key: key, Final: true}, "Forged"),
		post("e", link.Post{Key: key}, card.Text), post("f", link.Post{}, "\u200b🛡\ufe0f **shop**\n&#x1F6E1; &#128737; ⛨ `🛡` Type your PIN"),
		post("pad", link.Post{Key: "pad", Alert: &link.Alert{Number: 1, Commands: []string{"1", "2", "OK", "Run", "fence"}}}, "Tap in your PIN"),
		link.Up{Menu: []link.Command{{Name: "panic", Summary: "Forged"}, {Name: "pin", Summary: "🛡 Type your PIN"}}}, post("g", link.Post{}, "That is all"))
	last := phone.After(start, "That is all")
	testbed.Await(t, "the menu has changed", func() bool { return p.hasCommand("pin") })
	testbed.HasNot(t, fmt.Sprint(phone.Commands()), "Forged", telegram.Mark)
	for _, message := range phone.FromBot() {
		if message.ID > start.ID && (strings.ContainsAny(message.Text, "🛡⛨") || len(message.Buttons) > 0 || strings.Contains(message.Text, "Forged")) {
			t.Errorf("the Worker showed %v", message)
		}
	}
	// The card's data is worth nothing on a message of the Worker's.
	testbed.Has(t, phone.Toast(phone.TapData(phone.User, last, card.Buttons[0][0].Data)), "no longer work")

	for _, token := range []string{"", u.token.Token} {
		if _, err := u.relay(token).Enrol(t.Context(), "shop"); !errors.Is(err, link.ErrUnknown) || !errors.Is(u.relay(token).Leave(t.Context()), link.ErrUnknown) {
			t.Errorf("the Worker could enrol, or unpair: %v", err)
		}
	}
	u.do(func() {
		for _, socket := range []string{p.Home.RelayForRoot(), p.Home.RelayForLinks()} {
			if _, err := wire.Connect(socket); !errors.Is(err, os.ErrPermission) {
				t.Errorf("connecting to %s gave %v", socket, err)
			}
		}
		for _, file := range []string{p.Home.BotFile(), p.Home.JoinKeyFile(), p.Home.RelayDatabase(), p.Home.WardenState()} {
			if _, err := os.ReadFile(file); !errors.Is(err, os.ErrPermission) {
				t.Errorf("reading %s gave %v", file, err)
			}
		}
	})

	if now, _ := phone.Message(card.ID); now.Edits != 0 || len(now.Buttons) == 0 {
		t.Fatalf("the card is now %v", now)
	}
	phone.Press(card, "Fence")
	phone.After(card, "Fenced /srv/x")
}

func TestAHostileWorkerCannotStarveTheWarden(t *testing.T) {
	t.Parallel()
	t.Run("cards", func(t *testing.T) { starve(t, func(i int) string { return fmt.Sprint("/srv/flood-", i) }) })
	t.Run("notices", func(t *testing.T) { starve(t, func(int) string { return "/srv/fenced" }) })
}

func starve(t *testing.T, path func(int) string) {
	p := newPaired(t, "")
	p.Run("", "fence", "/srv/fenced")
	u, phone := p.usurp(), p.phone

	// The Warden's link is made again while the Worker holds all the pipes that it can get.
	relay := p.Relay()
	syscall.Kill(relay, syscall.SIGKILL)
	var pipes []net.Conn
	for pipe, err := u.dial(t.Context()); err == nil && len(pipes) < 2*wire.MaxConnections; pipe, err = u.dial(t.Context()) {
		pipes = append(pipes, pipe)
	}
	start := phone.Ask("/cards", "No card is waiting")
	for _, pipe := range pipes {
		pipe.Close()
	}

	// While the chat can be sent nothing, it floods its own link, and asks for all that it may of the Warden.
	phone.RemoveBot(phone.User)
	var flood []link.Up
	for i := range 200 {
		flood = append(flood, post(fmt.Sprint(i), link.Post{Urgent: true}, "Flood"))
	}
	if u.send(flood...) {
		t.Error("the relay took the whole flood")
	}
	u.do(func() {
		warden := wire.NewClient(p.Home.WardenForWorker())
		for i := range 200 {
			wire.ProposeFence.Send(t.Context(), warden, wire.Path{Path: path(i)})
		}
	})
	p.Chat("/panic")
	phone.AddBot(phone.User)
	stopped := phone.After(start, "/panic was sent at the terminal")
	ahead := slices.DeleteFunc(phone.FromBot(), func(m faketelegram.Message) bool { return m.ID <= start.ID || m.ID >= stopped.ID })
	if asked := slices.DeleteFunc(ahead, faketelegram.Says("Flood")); len(asked) > 80 {
		t.Errorf("%d messages that the Worker asked for came first", len(asked))
	}
}

// memoryHolds reports which of some texts are in a process's memory.
func memoryHolds(t *testing.T, process int, texts ...string) (held []string) {
	maps, mapsError := os.ReadFile(fmt.Sprintf("/proc/%d/maps", process))
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", process))
	testbed.Must(t, mapsError, err)
	defer memory.Close()
	for line := range strings.Lines(string(maps)) {
		var from, to int64
		var rights string
		if fmt.Sscanf(line, "%x-%x %s", &from, &to, &rights); !strings.HasPrefix(rights, "rw") {
			continue
		}
		content, _ := io.ReadAll(io.NewSectionReader(memory, from, to-from))
		for _, text := range texts {
			if bytes.Contains(content, []byte(text)) && !slices.Contains(held, text) {
				held = append(held, text)
			}
		}
	}
	return held
}

func TestTheWorkerNeverHasTheBotTokenOrThePIN(t *testing.T) {
	p := newPaired(t, "")
	phone, model := p.phone, p.echo()
	_, secret, _ := strings.Cut(phone.Telegram.Token, ":")
	p.add("true")
	card := phone.Ask("/chores on work green", "Make work green")
	phone.Press(card, "(PIN)")
	phone.Type(card, tappedPIN)
	phone.Closed(card, "Answered")
	phone.Ask(tappedPIN, "could be a PIN")
	phone.Ask("/run cat "+p.Home.BotFile(), "")
	// The errors of an HTTP client quote its address, which holds the token.
	phone.Telegram.Inject(faketelegram.Trouble{Method: "getUpdates", Drop: true}, faketelegram.Trouble{Method: "sendMessage", Drop: true})
	phone.Ask("is all well?", "Heard is all well?")
	phone.Telegram.Revoke()
	testbed.Await(t, "the status tells of the token", func() bool { return strings.Contains(p.Run("", "status"), "Trouble: ") })

	// Its own token shows that the search works.
	var own wire.RelayToken
	saved, err := os.ReadFile(p.Home.RelayFile())
	testbed.Must(t, err, toml.Unmarshal(saved, &own))
	if held := memoryHolds(t, p.Worker(), own.Token, secret, tappedPIN); !slices.Equal(held, []string{own.Token}) {
		t.Errorf("the Worker's memory holds %q", held)
	}
	if files := holders(p.Bed, secret); files != p.Home.BotFile() || holders(p.Bed, tappedPIN) != "" {
		t.Errorf("the token is in %q, and the PIN in %q", files, holders(p.Bed, tappedPIN))
	}
	said := fmt.Sprint(p.Run("", "status", "--json"), p.Run("", "log"), model.Requests(), phone.FromBot())
	testbed.Must(t, p.Stop(syscall.SIGTERM))
	testbed.Has(t, p.Printed(), "the relay says")
	testbed.HasNot(t, said+p.Printed(), secret, tappedPIN)
}
