package relay

import (
	"context"
	"time"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
)

const (
	// maxFetching bounds the audio in the relay's memory, of which each link has one note at a time.
	maxFetching = 16
	// maxListens is how often one note is fetched, for links that are lost meanwhile.
	maxListens  = 3
	fetchTries  = 3
	fetchWithin = 2 * time.Minute
)

// A note is a letter's voice note. Not even its id is stored, since that and the bot's token would give the audio.
type note struct {
	telegram.Attachment
	listens int
}

// listen passes the audio of a letter that the Worker has in hand from Telegram to its link.
func (r *Relay) listen(d *side, number int64) {
	refuse := func(why string) { r.send(d, link.Down{Audio: &link.Audio{Number: number, Trouble: why}}) }
	l := d.delivered(number)
	switch {
	case l == nil || l.note.ID == "" || l.note.listens == maxListens || r.bot == nil:
		refuse(link.AudioLost)
		return
	case l.note.Size > link.MaxAudio:
		refuse(link.AudioTooLarge)
		return
	case r.fetching == maxFetching:
		refuse("the relay is busy with other voice notes; send it again in a minute")
		return
	}
	l.note.listens++
	r.fetching++
	ctx, stop := context.WithTimeout(r.life, fetchWithin)
	d.endFetch()
	d.stopFetch = stop
	client, id := r.bot.client, l.note.ID
	r.running.Go(func() {
		audio := fetchAudio(ctx, client, id)
		audio.Number = number
		r.do(func() {
			defer stop()
			r.fetching--
			if ctx.Err() != context.Canceled {
				r.send(d, link.Down{Audio: &audio})
			}
		})
	})
}

func (d *side) endFetch() {
	if d.stopFetch != nil {
		d.stopFetch()
	}
}

func fetchAudio(ctx context.Context, client *telegram.Client, id string) link.Audio {
	for try := 1; ; try++ {
		content, err := client.GetFile(ctx, id, link.MaxAudio+1)
		switch failed, _ := err.(*telegram.Error); {
		case len(content) > link.MaxAudio:
			return link.Audio{Trouble: link.AudioTooLarge}
		case failed == nil:
			return link.Audio{Content: content}
		case try == fetchTries || ctx.Err() != nil || failed.Failure == telegram.BadRequest:
			return link.Audio{Trouble: "Telegram did not give the relay that voice note; send it again"}
		default:
			sleep(ctx, max(time.Second, failed.RetryAfter))
		}
	}
}

// quote answers a note with what was heard in it.
func (r *Relay) quote(d *side, number int64, parts []part) error {
	l := d.delivered(number)
	if l == nil || l.Media != link.Voice || l.Quoted {
		return nil
	} else if r.isOverfull(d, parts) {
		return errFull
	}
	l.Quoted = true
	r.store.save(l)
	r.reply(d.server.chat, l, parts, l.Message)
	return nil
}

func (l *letter) isUnheard() bool { return l.note.ID != "" && l.note.listens == 0 }

// returnNotes answers the notes that an absent Worker has not taken, rather than let them wait.
func (r *Relay) returnNotes(d *side) {
	for _, l := range only(d.inbox, (*letter).isUnheard) {
		r.giveUp(d, l, "is not connected, so that voice note was not passed on. Send it again later, or type it: a typed message waits.")
	}
}
