package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"aromba/internal/wire"
)

// turn shows the Worker's answer as it comes. Ctrl-C ends it and not the chat, as does /stop if it is a model's.
func turn[Arguments any](ctx context.Context, s *session, request wire.Request[Arguments, wire.Event], arguments Arguments, isModels bool) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	if s.screen.interactive() {
		running, stop = signal.NotifyContext(running, os.Interrupt)
		defer stop()
	}
	var watching sync.WaitGroup
	answered, toldToStop := make(chan struct{}), false
	if isModels {
		watching.Go(func() {
			if toldToStop = s.screen.awaitStop(answered); toldToStop {
				stop()
			}
		})
	}
	var answer string
	err := request.Stream(running, s.worker, arguments, func(event wire.Event, _ []byte) bool {
		if event.Done {
			answer = event.Text
			return false
		}
		s.screen.draft(event.Text, oneLine(event.Working))
		return true
	})
	close(answered)
	watching.Wait()
	s.screen.answer(answer)
	// The Warden rehearses what the Worker proposed only after answering it.
	for step := (wire.Step{}); err == nil && !step.Done; s.screen.progress(oneLine(step.Progress)) {
		step, err = wire.Rehearsals.Send(running, s.warden, wire.Stop{})
	}
	if s.screen.working(""); running.Err() == nil {
		return err
	}
	wire.Rehearsals.Send(ctx, s.warden, wire.Stop{Stop: true})
	if toldToStop {
		wire.Say.Stream(ctx, s.worker, wire.Said{Text: "/stop"}, func(event wire.Event, _ []byte) bool { return !event.Done })
	}
	s.screen.answer("Stopped.")
	return nil
}

// tellFate shows a card's result, and then what the assistant makes of it. The Warden tells the fate
// too, but only this way is it sure to be there first.
func (s *session) tellFate(ctx context.Context, fate wire.Fate) error {
	if err := s.fetchCards(ctx, wire.Fetch{}); err != nil {
		return err
	}
	if _, err := wire.TellFate.Send(ctx, s.worker, fate); err != nil {
		return err
	}
	s.mayGoOn = true
	return s.goOn(ctx, wire.Sequel{})
}

// goOn lets the assistant go on after the cards that were answered here.
func (s *session) goOn(ctx context.Context, ask wire.Sequel) error {
	if err := turn(ctx, s, wire.GoOn, ask, true); err != nil {
		return err
	}
	// A card that it leads to need not wait behind the result's buttons.
	result := s.current
	if result.No() < 0 {
		s.current = wire.Card{}
	}
	err := s.fetchCards(ctx, wire.Fetch{})
	if s.current.ID == "" {
		s.current = result
	}
	return err
}

// watchSequels shows how the assistant goes on after a card that was answered on the phone.
func (s *session) watchSequels(ctx context.Context) {
	for ctx.Err() == nil {
		var last wire.Event
		if wire.GoOn.Stream(ctx, s.worker, wire.Sequel{Wait: true}, func(event wire.Event, _ []byte) bool {
			last = event
			return !event.Done
		}) != nil {
			time.Sleep(time.Second)
		} else if last.Text != "" {
			s.mutex.Lock()
			fmt.Fprintf(s.screen, "%s\n\n", plain(strings.TrimRight(last.Text, "\n")))
			s.mutex.Unlock()
		}
	}
}

// draft prints what is new of an answer, on a terminal. It is given the whole so far, so nothing
// gets past plain by being cut in two.
func (s *screen) draft(soFar, working string) {
	if !s.interactive() {
		return
	}
	if soFar = strings.TrimSpace(plain(soFar)); !strings.HasPrefix(s.drafted, soFar) {
		if !strings.HasPrefix(soFar, s.drafted) {
			s.endDraft()
		}
		if s.drafted == "" {
			s.working("")
		}
		fmt.Print(soFar[len(s.drafted):])
		s.drafted = soFar
	}
	if working != "" {
		s.endDraft()
		s.working(working)
	}
}

func (s *screen) endDraft() {
	if s.drafted != "" {
		fmt.Print("\n\n")
	}
	s.drafted = ""
}

// answer prints an answer, or the rest of one whose draft is on the screen.
func (s *screen) answer(text string) {
	if s.drafted != "" && strings.HasPrefix(strings.TrimSpace(plain(text)), s.drafted) {
		s.draft(text, "")
		text = ""
	}
	s.endDraft()
	if s.working(""); text != "" {
		fmt.Fprintf(s, "%s\n\n", plain(strings.TrimRight(text, "\n")))
	}
}
