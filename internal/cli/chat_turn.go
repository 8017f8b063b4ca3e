package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"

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
	if err == nil {
		err = s.awaitRehearsals(running)
	}
	s.screen.working("")
	if running.Err() == nil {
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
