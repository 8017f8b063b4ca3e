// Package phone is the Warden's link to the owner's chat. It shows cards there, and turns taps and
// orders into the requests that the terminal would send. It decides nothing: the dispatcher judges
// each of those, with the person who made it.
package phone

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"aromba/internal/link"
	"aromba/internal/wire"
)

const (
	// Work that has lasted busyAfter is shown, and then every busyEvery, since Telegram soon forgets.
	busyAfter = 300 * time.Millisecond
	busyEvery = 4 * time.Second
	// remembered is how many taps and orders are known again if they are repeated.
	remembered = 512
)

// A Warden is all that a Phone can call on.
type Warden struct {
	// Ask makes a request in a person's name.
	Ask func(by wire.Person, name string, arguments []byte) wire.Reply
	// Hear is told of the chat. Nothing is posted until it has accepted one with an owner.
	Hear func(link.Chat) error
	// Tell is given a card's fate once the relay has its result. It must not wait.
	Tell func(wire.Fate)
	// Owe, if set, hears when the chat comes to be owed a post or an answer's result, and when no longer.
	Owe func(bool)
}

// A Phone serves one pairing. It is safe for concurrent use, and only Run waits for the relay.
type Phone struct {
	warden Warden
	// wake tells the link that there may be something to send.
	wake   chan struct{}
	acting sync.WaitGroup
	// seen is the receiving goroutine's own.
	seen []string

	mutex    sync.Mutex
	standing *link.Standing
	accepted bool
	trouble  string
	queue    queue
	shown    []*shown
	busyDue  bool
	// inHand counts the answers that are being carried out.
	inHand int
	owes   bool
}

// New returns a phone that voids the buttons of all that was shown before, but for the lasting cards.
func New(warden Warden, approvers []wire.Person, lasting []string) *Phone {
	p := &Phone{warden: warden, wake: make(chan struct{}, 1), standing: &link.Standing{Start: rand.Text(), Lasting: lasting}}
	p.SetApprovers(approvers)
	return p
}

// change makes a change that the link may have to send.
func (p *Phone) change(edit func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	edit()
	if owes := p.inHand > 0 || len(p.queue.waiting) > 0; owes != p.owes && p.warden.Owe != nil {
		p.owes = owes
		p.warden.Owe(owes)
	}
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// SetApprovers tells the relay whom to let speak.
func (p *Phone) SetApprovers(approvers []wire.Person) {
	p.change(func() {
		p.standing = &link.Standing{Start: p.standing.Start, Lasting: p.standing.Lasting}
		for _, person := range approvers {
			p.standing.Approvers = append(p.standing.Approvers, link.Person(person))
		}
	})
}

// Trouble says why messages cannot reach the chat, if so.
func (p *Phone) Trouble() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.trouble
}

// Busy shows the chat that the Warden is at work, until done is called.
func (p *Phone) Busy() (done func()) {
	ended := make(chan struct{})
	go func() {
		for pause := busyAfter; ; pause = busyEvery {
			select {
			case <-ended:
				return
			case <-time.After(pause):
				p.change(func() { p.busyDue = true })
			}
		}
	}()
	return func() { close(ended) }
}

// Run keeps the link open until ctx ends, and returns when all that was tapped is done.
func (p *Phone) Run(ctx context.Context, relay link.Relay) {
	defer p.acting.Wait()
	relay.Keep(ctx, p.serve, func(why error) {
		trouble := fmt.Sprintf("the relay cannot be reached (%v); Aromba keeps trying", why)
		if errors.Is(why, link.ErrUnknown) {
			trouble = fmt.Sprintf("%v; run \"aromba pair\" with --telegram or --relay again", why)
		}
		p.change(func() { p.trouble = trouble })
	})
}

func (p *Phone) serve(ctx context.Context, conn *link.Conn) error {
	ctx, end := context.WithCancel(ctx)
	var sending sync.WaitGroup
	defer sending.Wait()
	defer end()
	// The relay sends no tap or order before it has the standing, so that is always the first frame.
	sending.Go(func() { p.send(ctx, conn) })
	for owner := (link.Person{}); ; {
		frame, err := conn.Receive(ctx)
		switch {
		case err != nil:
			return err
		case frame.Posted != "":
			p.change(func() { p.queue.acknowledge(frame.Posted) })
		case frame.Delivered != "":
			ask(p, owner, wire.ConfirmCard, wire.Pick{Card: frame.Delivered})
		case frame.Chat != nil:
			owner = frame.Chat.Owner
			accepted, trouble := owner.ID != 0, fmt.Sprintf("%.500s", frame.Chat.Trouble)
			if err := p.warden.Hear(*frame.Chat); err != nil {
				accepted, trouble = false, err.Error()
			}
			p.change(func() { p.accepted, p.trouble = accepted, trouble })
		case frame.Tap != nil:
			var toast link.Toast
			if p.isNew("tap " + frame.Tap.ID) {
				toast = p.tap(*frame.Tap)
			}
			toast.Tap = frame.Tap.ID
			conn.Send(ctx, link.Up{Toast: &toast})
		case frame.Order != nil:
			if p.isNew(fmt.Sprint("order ", frame.Order.Number)) {
				p.obey(*frame.Order)
			}
			conn.Send(ctx, link.Up{Obeyed: frame.Order.Number})
		}
	}
}

func (p *Phone) isNew(name string) bool {
	if slices.Contains(p.seen, name) {
		return false
	}
	p.seen = append(p.seen[max(0, len(p.seen)+1-remembered):], fmt.Sprintf("%.200s", name))
	return true
}

// send writes what one link has not had yet, for as long as that lasts.
func (p *Phone) send(ctx context.Context, conn *link.Conn) {
	var stood *link.Standing
	var posted string
	next := func() *link.Up {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		switch post := p.queue.next(); {
		case stood != p.standing:
			stood = p.standing
			return &link.Up{Standing: stood}
		case p.accepted && post != nil && post.ID != posted:
			posted, p.busyDue = post.ID, false
			return &link.Up{Post: post}
		case p.busyDue:
			p.busyDue = false
			return &link.Up{Busy: true}
		}
		return nil
	}
	for ctx.Err() == nil {
		if frame := next(); frame == nil {
			select {
			case <-p.wake:
			case <-ctx.Done():
			}
		} else if conn.Send(ctx, *frame) != nil {
			return
		}
	}
}

func ask[Arguments, Data any](p *Phone, by link.Person, request wire.Request[Arguments, Data], arguments Arguments) (data Data, text string, err error) {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return data, "", err
	}
	reply := p.warden.Ask(wire.Person(by), string(request), encoded)
	if reply.Error != nil {
		return data, "", reply.Error
	}
	err = json.Unmarshal(reply.Data, &data)
	return data, string(reply.Text), err
}
