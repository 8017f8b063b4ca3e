package relay

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"aromba/internal/link"
)

const (
	maxID        = 128 // bytes of a post's id or key, or of a start
	maxApprovers = 100
)

// A frame is one that its link may send, with its content ready for Telegram.
type frame struct {
	link.Up
	parts []part
}

func (f frame) isOnlyWorkers() bool {
	isAlert := f.Post != nil && f.Post.Alert != nil
	return isAlert || f.Answer != nil || f.Draft != nil || f.Menu != nil || f.Quote != nil || f.Listen != 0
}

func (f frame) isOnlyWardens() bool {
	post := f.Post
	isCard := post != nil && (len(post.Buttons) > 0 || !post.Until.IsZero() || post.Secret || post.Confirm)
	return isCard || f.Standing != nil || f.Toast != nil || f.Obeyed != 0 || f.Busy
}

func readFrame(encoded []byte, wardens bool) (f frame, err error) {
	if json.Unmarshal(encoded, &f.Up) != nil {
		return f, errors.New("it sent what is not a frame")
	}
	post, standing := f.Post, f.Standing
	switch {
	case wardens && f.isOnlyWorkers():
		return f, errors.New("the Warden's link sent a frame of the Worker's")
	case !wardens && f.isOnlyWardens():
		return f, errors.New("the Worker's link sent a frame of the Warden's")
	case post != nil && (post.ID == "" || len(post.ID) > maxID || len(post.Key) > maxID):
		return f, fmt.Errorf("a post needs an id, and neither that nor its key may pass %d bytes", maxID)
	case standing != nil && (len(standing.Approvers) > maxApprovers || len(standing.Start) > maxID):
		return f, fmt.Errorf("a standing may have %d approvers, and a start of %d bytes", maxApprovers, maxID)
	case post != nil && post.Alert != nil:
		if post.Key == "" || post.Alert.Number < 1 {
			return f, errors.New("an alert needs a key and a number")
		}
		f.parts = compose(post.Content, alertButtons(post.Alert), false)
	case post != nil:
		f.parts = compose(post.Content, post.Buttons, wardens && (post.Key != "" || post.Secret || len(post.Buttons) > 0))
	case f.Answer != nil:
		if f.parts = compose(f.Answer.Content, nil, false); len(f.parts) == 0 && f.Answer.Markdown && f.Answer.Text != "" {
			f.parts = compose(link.Content{Text: "The model's answer had nothing to show. Ask again, or in other words."}, nil, false)
		}
	case f.Quote != nil:
		f.parts = compose(link.Content{Text: f.Quote.Text}, nil, false)
	case f.Draft != nil:
		f.parts = []part{{Text: composeDraft(*f.Draft)}}
	case f.Menu != nil:
		f.Menu = cleanMenu(f.Menu)
	}
	return f, nil
}

func (r *Relay) take(d *side, f frame) error {
	s := d.server
	switch {
	case f.Post != nil:
		return r.post(d, *f.Post, f.parts)
	case f.Answer != nil:
		return r.answer(d, f.Answer.Number, f.parts)
	case f.Quote != nil:
		return r.quote(d, f.Quote.Number, f.parts)
	case f.Draft != nil:
		r.takeDraft(d, f.Draft.Number, f.parts[0].Text)
	case f.Listen != 0:
		r.listen(d, f.Listen)
	case f.Menu != nil && !slices.Equal(f.Menu, s.Menu):
		s.Menu = f.Menu
		r.store.save(s)
		r.renewMenu(s.chat)
	case f.Standing != nil:
		r.stand(d, *f.Standing)
	case f.Toast != nil:
		r.toast(s, *f.Toast)
	case f.Obeyed != 0:
		r.discard(d, f.Obeyed)
		r.deliver(d)
	case f.Busy && s.chat != nil:
		s.busyUntil = time.Now().Add(typingLasts)
		r.startTyping(s.chat)
	}
	return nil
}
