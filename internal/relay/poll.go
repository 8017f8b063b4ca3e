package relay

import (
	"context"
	"errors"
	"time"

	"aromba/internal/relay/telegram"
)

const (
	pollWait = 50 * time.Second
	// A few failed calls are everyday weather. More in a row are trouble.
	failuresBorne = 5
	// maxBatch is the most updates that Telegram gives at once.
	maxBatch    = 100
	unreachable = "the relay cannot reach Telegram, and keeps trying; check its network"
)

// pause is how long to wait after so many failures in a row.
func pause(failures int, longest time.Duration) time.Duration {
	return min(125*time.Millisecond<<min(failures, 20), longest)
}

// poll confirms updates by asking for later ones, which it does only once they are saved.
func (r *Relay) poll(ctx context.Context, b *bot, offset int64, heardAt time.Time) {
	// What a poller that has been replaced still holds comes again to the new one.
	await := func(change func()) {
		r.await(func() {
			if r.bot == b {
				change()
			}
		})
	}
	for failures, wait := 0, pollWait; ctx.Err() == nil; {
		began := time.Now()
		// After a week of quiet, Telegram counts updates anew from a random number.
		from := offset
		if began.Sub(heardAt).Abs() > 2*keep {
			from = 0
		}
		updates, err := b.client.GetUpdates(ctx, from, wait)
		if ctx.Err() != nil {
			return
		} else if failed, ok := errors.AsType[*telegram.Error](err); ok {
			failures++
			await(func() { r.pollFailed(failed, failures) })
			// A poll that does not wait shows at once that trouble is over, unless that is another poller.
			wait = 0
			if failed.Failure == telegram.OtherPoller {
				wait = pollWait
			}
			sleep(ctx, max(pause(failures, 30*time.Second), failed.RetryAfter))
			continue
		}
		if failures > 0 {
			await(func() { r.setTrouble("") })
		}
		if len(updates) == 0 && wait > 0 {
			sleep(ctx, 100*time.Millisecond-time.Since(began)) // a Bot API that never waits is not spun on
			if time.Since(began) > pollWait/2 {
				time.AfterFunc(time.Second, func() { r.do(r.doze) })
			}
		}
		failures, wait = 0, pollWait
		if len(updates) > 0 && updates[0].ID < offset && offset-updates[0].ID <= maxBatch && from == 0 {
			heardAt = began // these were heard before, so it was the clock that moved
			continue
		}
		for len(updates) > 0 {
			var sent <-chan struct{}
			heard := len(updates)
			await(func() { heard, sent = r.hearAll(updates) })
			if ctx.Err() != nil {
				return
			}
			if heard > 0 {
				offset, heardAt = updates[heard-1].ID+1, time.Now()
				updates = updates[heard:]
			}
			if sent != nil {
				select {
				case <-sent:
				case <-time.After(tapOvertakes):
				}
			}
		}
	}
}

// hearAll handles updates until one must wait for a call to Telegram, and returns how many it did.
func (r *Relay) hearAll(updates []telegram.Update) (heard int, sent <-chan struct{}) {
	for _, update := range updates {
		if sent = r.hear(update); sent != nil {
			break
		}
		heard++
		r.progress.Offset, r.progress.Heard = update.ID+1, time.Now()
	}
	// An update that changed nothing, such as a tap or a stranger's message, costs no write.
	if len(r.store.changed) > 0 {
		r.store.save(r.progress)
	}
	r.stir()
	return heard, sent
}

func (r *Relay) pollFailed(failed *telegram.Error, failures int) {
	switch {
	case failed.Failure == telegram.Revoked:
		r.setTrouble("Telegram no longer accepts the bot's token; get it from @BotFather, and give it to the relay again")
	case failed.Failure == telegram.OtherPoller:
		r.setTrouble("another program reads this bot's messages; stop it, or make another bot")
	case failed.Failure == telegram.WebhookSet:
		r.setTrouble("another service has set a webhook for this bot, and gets its messages; take the bot over again, or make another")
	case failures > failuresBorne && r.trouble != unreachable:
		r.options.Log.Print(failed)
		r.setTrouble(unreachable)
	}
}

// setTrouble says what keeps the bot from all of its chats, or with "" that nothing does.
func (r *Relay) setTrouble(trouble string) {
	was := r.trouble
	r.trouble = trouble
	if trouble == was {
		return
	} else if trouble != "" {
		r.options.Log.Print(trouble)
	} else {
		r.options.Log.Print("the relay hears Telegram again")
		for _, c := range r.chats {
			r.resume(c)
		}
	}
	if was == unreachable {
		r.watchAll()
	}
	for _, s := range r.servers {
		r.describe(s)
	}
}
