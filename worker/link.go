package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"log"
	"slices"
	"strings"
	"sync"

	"aromba/internal/link"
	"aromba/internal/wire"
	"aromba/worker/chat"
	"aromba/worker/fates"
)

const (
	// maxInHand is far more than a relay sends ahead of their answers.
	maxInHand = 256
	// remembered is how many messages are still known again once the relay has taken their answers.
	remembered = 256
)

// A relayLink is the Worker's end of one pairing. It outlasts each connection, so that an answer
// waits for the next, and a message that comes again is not done twice.
type relayLink struct {
	// name tells this pairing's questions from any other's.
	name     string
	converse func(context.Context, chat.Message, place) chat.Reply
	hear     hearer
	posts    *posts
	line     *line
	// wake tells the connection that there may be something to send.
	wake chan struct{}

	mutex   sync.Mutex
	known   []int64
	answers []link.Answer
	quotes  []link.Quote
	wanted  *wanted
	draft   *link.Draft
	menu    []link.Command
	talk    chat.Talk
}

func newRelayLink(converse func(context.Context, chat.Message, place) chat.Reply, alerts poster) *relayLink {
	l := &relayLink{name: rand.Text(), converse: converse, posts: &posts{alerts: alerts}, wake: make(chan struct{}, 1)}
	l.line = &line{answer: l.answer, answered: l.answered, arrived: make(chan struct{}, 1)}
	return l
}

func (l *relayLink) change(edit func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	edit()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// run works until ctx ends. clean redacts what is kept of a group's talk.
func (l *relayLink) run(ctx context.Context, relay link.Relay, clean func(string) string) {
	go l.line.run(ctx)
	relay.Keep(ctx, func(ctx context.Context, conn *link.Conn) error { return l.serve(ctx, conn, clean) }, func(why error) {
		// The Warden's link meets every other fault too, and its status tells of them.
		if errors.Is(why, errCrowded) {
			log.Print(why)
		}
	})
}

var errCrowded = errors.New("the relay sent too many messages ahead of their answers")

func (l *relayLink) serve(ctx context.Context, conn *link.Conn, clean func(string) string) (err error) {
	ctx, end := context.WithCancel(ctx)
	var sending sync.WaitGroup
	defer sending.Wait()
	defer end()
	sending.Go(func() { l.send(ctx, conn) })
	posted := make(chan string, 1)
	sending.Go(func() { postEach(ctx, conn, l.posts, posted) })
	for err == nil {
		var frame link.Down
		if frame, err = conn.Receive(ctx); err != nil {
			break
		}
		l.mutex.Lock()
		switch {
		case frame.Said != nil:
			err = l.take(*frame.Said)
		case frame.Taken != 0:
			l.answers = slices.DeleteFunc(l.answers, func(answer link.Answer) bool { return answer.Number == frame.Taken })
			l.quotes = slices.DeleteFunc(l.quotes, func(quote link.Quote) bool { return quote.Number == frame.Taken })
		case frame.Audio != nil:
			l.wanted.take(*frame.Audio)
		case frame.Posted != "" && len(posted) == 0:
			posted <- frame.Posted
		case frame.Talk != nil:
			l.talk.Add(frame.Talk.Room, clean(frame.Talk.Name), clean(frame.Talk.Text))
		}
		l.mutex.Unlock()
	}
	return err
}

func (l *relayLink) take(said link.Said) error {
	switch {
	case slices.Contains(l.known, said.Number):
	case l.line.length()+len(l.answers) >= maxInHand:
		return errCrowded
	default:
		l.known = append(l.known[max(0, len(l.known)-maxInHand-remembered):], said.Number)
		l.line.add(said)
	}
	return nil
}

// answer shows a draft only of the model's turn, and only once there is more to it than "typing" says.
func (l *relayLink) answer(ctx context.Context, said link.Said) chat.Reply {
	if said.Media == link.Voice && messageOf(said).Command() == "" {
		var err error
		if said, err = l.listen(ctx, said); err != nil {
			return chat.Reply{Text: unheard(err)}
		}
	}
	message, isShown := messageOf(said), false
	return l.converseIn(wire.WithCause(ctx, said.Number), said.Room, message, func(event wire.Event) {
		if isShown = isShown || event != (wire.Event{Working: "thinking"}); isShown && message.Asks() {
			text := strings.ToValidUTF8(event.Text[:min(len(event.Text), link.MaxDraft)], "")
			l.change(func() { l.draft = &link.Draft{Number: said.Number, Text: text, Working: event.Working} })
		}
	})
}

func (l *relayLink) converseIn(ctx context.Context, room string, message chat.Message, show func(wire.Event)) chat.Reply {
	l.mutex.Lock()
	message.Talk = l.talk.In(room)
	l.mutex.Unlock()
	return l.converse(ctx, message, place{fates.Origin{Chat: l.name, Room: room}, chatPace, show})
}

func (l *relayLink) answered(said link.Said, reply chat.Reply) {
	l.change(func() {
		if l.answers = append(l.answers, link.Answer{Number: said.Number, Content: contentOf(reply)}); l.draft != nil && l.draft.Number == said.Number {
			l.draft = nil
		}
	})
}

// goOnEach takes the turns that follow the cards of this chat's questions, whether or not the link is up.
func (l *relayLink) goOnEach(ctx context.Context, desk *fates.Desk) {
	for sequel, err := desk.Next(ctx, l.name); err == nil; sequel, err = desk.Next(ctx, l.name) {
		if reply := goOn(sequel, func(ctx context.Context, message chat.Message) chat.Reply {
			return l.converseIn(ctx, sequel.Room, message, func(wire.Event) {})
		}); reply.Text != "" {
			l.posts.add(link.Post{ID: rand.Text(), Room: sequel.Room, Content: contentOf(reply)})
		}
	}
}

func contentOf(reply chat.Reply) link.Content {
	return link.Content{Text: fit(reply.Text), Markdown: reply.FromModel, Picture: reply.Picture}
}

// fit keeps an answer within a frame, however JSON spells it. A longer one would end each link that it was sent on.
func fit(text string) string {
	const most = link.MaxFrame/6 - 1<<10
	if len(text) > most {
		return text[:most] + "\n[cut here: ask for less]"
	}
	return text
}

// send writes what one connection has not had yet, for as long as that lasts.
func (l *relayLink) send(ctx context.Context, conn *link.Conn) {
	var menu []link.Command
	var sent []link.Answer
	var quoted []link.Quote
	var asked *wanted
	var draft *link.Draft
	for {
		l.mutex.Lock()
		var frames []link.Up
		if !slices.Equal(menu, l.menu) {
			menu, frames = l.menu, []link.Up{{Menu: l.menu}}
		}
		if l.wanted != nil && l.wanted != asked {
			asked, frames = l.wanted, append(frames, link.Up{Listen: l.wanted.number})
		}
		for _, quote := range l.quotes {
			if !slices.Contains(quoted, quote) {
				frames = append(frames, link.Up{Quote: &quote})
			}
		}
		for _, answer := range l.answers {
			if !slices.ContainsFunc(sent, func(sent link.Answer) bool { return sent.Number == answer.Number }) {
				frames = append(frames, link.Up{Answer: &answer})
			}
		}
		if l.draft != nil && l.draft != draft {
			draft, frames = l.draft, append(frames, link.Up{Draft: l.draft})
		}
		sent, quoted = slices.Clone(l.answers), slices.Clone(l.quotes)
		l.mutex.Unlock()
		for _, frame := range frames {
			if conn.Send(ctx, frame) != nil {
				return
			}
		}
		select {
		case <-l.wake:
		case <-ctx.Done():
			return
		}
	}
}
