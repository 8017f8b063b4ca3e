package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"aromba/internal/link"
	"aromba/worker/await"
	"aromba/worker/chat"
)

// slowAfter is how long a question holds up the commands behind it.
const slowAfter = time.Second

// A line answers a chat's messages in order, with two exceptions. /stop ends the questions before it,
// and a command passes a question that is slow.
type line struct {
	answer func(context.Context, link.Said) chat.Reply
	// answered gets each message's reply, unless the Worker is stopping. The relay then gives it to the next.
	answered func(link.Said, chat.Reply)
	arrived  await.Bell

	mutex   sync.Mutex
	waiting []link.Said
	// asking is the question that is being answered, and cancel ends that.
	asking int64
	cancel context.CancelFunc
	// lastStop is the number of the last /stop, and hasStopped says that it has ended a question.
	lastStop   int64
	hasStopped bool
}

func messageOf(said link.Said) chat.Message {
	return chat.Message{Text: said.Text, Media: said.Media, Forwarded: said.Forwarded, Pictures: true}
}

// mayPass leaves /new in its place, since it parts the questions before it from those after.
func mayPass(said link.Said) bool {
	message := messageOf(said)
	return !message.Asks() && message.Command() != "new"
}

func (l *line) length() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.waiting)
}

func (l *line) add(said link.Said) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.waiting = append(l.waiting, said)
	if messageOf(said).Command() == link.Stop {
		l.stopBefore(said.Number)
	}
	l.arrived.Ring()
}

// stopBefore ends the question that is being answered, and has those that wait dropped in their turn.
func (l *line) stopBefore(number int64) {
	l.lastStop = max(l.lastStop, number)
	if l.cancel != nil && l.asking < number {
		l.hasStopped = true
		l.cancel()
	}
	for _, said := range l.waiting {
		if said.Number < number && messageOf(said).Asks() {
			l.hasStopped = true
		}
	}
}

// next takes the first message that is wanted. It gives up when until is closed.
func (l *line) next(until <-chan struct{}, wanted func(link.Said) bool) (said link.Said, found bool) {
	for {
		select {
		case <-until:
			return said, false
		default:
		}
		l.mutex.Lock()
		if at := slices.IndexFunc(l.waiting, wanted); at >= 0 {
			said, found = l.waiting[at], true
			l.waiting = slices.Delete(l.waiting, at, at+1)
		}
		l.mutex.Unlock()
		if found {
			return said, true
		}
		select {
		case <-l.arrived:
		case <-until:
		}
	}
}

// run works until ctx ends.
func (l *line) run(ctx context.Context) {
	for {
		said, found := l.next(ctx.Done(), func(link.Said) bool { return true })
		if !found {
			return
		} else if mayPass(said) {
			l.take(ctx, said)
			continue
		}
		done, passed := make(chan struct{}), make(chan struct{})
		slow := time.AfterFunc(slowAfter, func() {
			defer close(passed)
			for said, found := l.next(done, mayPass); found; said, found = l.next(done, mayPass) {
				l.take(ctx, said)
			}
		})
		l.take(ctx, said)
		close(done)
		if !slow.Stop() {
			<-passed
		}
	}
}

func (l *line) take(ctx context.Context, said link.Said) {
	message := messageOf(said)
	answer := l.answer
	if message.Asks() {
		answer = l.ask
	}
	reply := answer(ctx, said)
	if message.Command() == link.Stop {
		l.mutex.Lock()
		if l.hasStopped {
			reply.Text = chat.Stopped
		}
		l.hasStopped = false
		l.mutex.Unlock()
	}
	if ctx.Err() == nil {
		l.answered(said, reply)
	}
}

// ask gives a question that is stopped an empty reply, since the /stop has one.
func (l *line) ask(ctx context.Context, said link.Said) chat.Reply {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l.mutex.Lock()
	isDropped := said.Number < l.lastStop
	if !isDropped {
		l.asking, l.cancel = said.Number, cancel
	}
	l.mutex.Unlock()
	if isDropped {
		return chat.Reply{}
	}
	reply := l.answer(ctx, said)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.cancel = nil
	if ctx.Err() != nil {
		return chat.Reply{}
	}
	return reply
}
