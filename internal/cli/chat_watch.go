package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"aromba/internal/wire"
)

// showUnheard is for a chat that a script feeds, which waits for nothing.
func (s *session) showUnheard(ctx context.Context) {
	unheard, _ := wire.NextAlerts.Send(ctx, s.worker, wire.Notices{Number: -1})
	for _, text := range unheard.Texts {
		fmt.Fprintf(s.screen, "%s\n\n", plain(text))
	}
}

// watchAlerts shows what is open, and then each message about an alert as it comes.
func (s *session) watchAlerts(ctx context.Context) {
	// The number is taken first, so that nothing falls between the two.
	seen, _ := wire.NextAlerts.Send(ctx, s.worker, wire.Notices{Number: -1})
	if digest, _ := wire.Digest.Send(ctx, s.worker, wire.Since{}); len(digest.Open) > 0 {
		seen.Texts = append(seen.Texts, "Open alerts:\n"+describeAlerts(digest.Open)+"/alerts tells more.")
	}
	for ctx.Err() == nil {
		s.mutex.Lock()
		for _, text := range seen.Texts {
			fmt.Fprintf(s.screen, "%s\n\n", plain(text))
		}
		s.mutex.Unlock()
		var err error
		// Only a Worker that has gone down fails this, and the next one counts from nothing.
		if seen, err = wire.NextAlerts.Send(ctx, s.worker, wire.Notices{Number: seen.Number}); err != nil {
			time.Sleep(time.Second)
		}
	}
}

func (s *session) watchWarden(ctx context.Context) {
	for {
		if _, err := wire.Cards.Send(ctx, s.warden, wire.Fetch{Wait: true}); err != nil {
			return
		}
		s.mutex.Lock()
		s.fetchCards(ctx, wire.Fetch{})
		s.mutex.Unlock()
	}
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
