package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"log"
	"slices"
	"sync"

	"aromba/internal/link"
	"aromba/worker/await"
	"aromba/worker/chat"
	"aromba/worker/wording"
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
	wake await.Bell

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
	l := &relayLink{name: rand.Text(), converse: converse, posts: &posts{alerts: alerts}, wake: await.NewBell()}
	l.line = &line{answer: l.answer, answered: l.answered, arrived: await.NewBell()}
	return l
}

func (l *relayLink) change(edit func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	edit()
	l.wake.Ring()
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

func (l *relayLink) answered(said link.Said, reply chat.Reply) {
	l.change(func() {
		l.answers = append(l.answers, link.Answer{Number: said.Number, Content: contentOf(reply)})
		if l.draft != nil && l.draft.Number == said.Number {
			l.draft = nil
		}
	})
}

// maxAnswer fits a frame, however JSON spells it. A longer one would end each link that it was sent on.
const maxAnswer = 680 << 10

// This does not compile once it no longer fits: JSON takes up to six bytes for one, and the frame's other fields a few more.
const _ uint = link.MaxFrame - 6*(maxAnswer+1<<10)

func contentOf(reply chat.Reply) link.Content {
	return link.Content{Text: wording.Cut(reply.Text, maxAnswer, wording.AskForLess), Markdown: reply.FromModel, Picture: reply.Picture}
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
			menu = l.menu
			frames = append(frames, link.Up{Menu: menu})
		}
		if l.wanted != nil && l.wanted != asked {
			asked = l.wanted
			frames = append(frames, link.Up{Listen: asked.number})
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
			draft = l.draft
			frames = append(frames, link.Up{Draft: draft})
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
