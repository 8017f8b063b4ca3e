package phone

import (
	"crypto/rand"
	"fmt"
	"slices"

	"aromba/internal/link"
)

const (
	// maxNotices is how many posts may wait before a notice is dropped. There is room beyond that,
	// up to maxPosts, for cards and what becomes of them.
	maxNotices = 100
	maxPosts   = 300
	// maxAsked is how many may wait before a notice that the Worker has caused is dropped.
	maxAsked = 20
)

// A queue holds posts, in order, until the relay has them. When it is full the first are kept, so
// that a flood cannot push out the one that began it.
type queue struct {
	waiting []queued
	dropped int
}

type queued struct {
	post   link.Post
	posted func()
}

// add takes a post, and returns its id unless it is dropped. posted may be nil.
func (q *queue) add(post link.Post, posted func()) (id string) {
	if len(q.waiting) >= maxNotices && post.Key == "" || len(q.waiting) >= maxPosts {
		q.dropped++
		return ""
	}
	return q.insist(post, posted)
}

// insist takes a post however many wait.
func (q *queue) insist(post link.Post, posted func()) (id string) {
	post.ID, post.Urgent = rand.Text(), true
	q.waiting = append(q.waiting, queued{post, posted})
	return post.ID
}

// retract takes back a post that the relay cannot have had yet, and reports whether it did.
func (q *queue) retract(id string) bool {
	at := slices.IndexFunc(q.waiting, func(w queued) bool { return w.post.ID == id })
	if at > 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
	}
	return at > 0
}

// next returns the same post until it is acknowledged, or nil if there is none.
func (q *queue) next() *link.Post {
	if len(q.waiting) == 0 && q.dropped > 0 {
		q.add(link.Post{Content: link.Content{Text: fmt.Sprintf("%d more messages could not wait. /cards shows the open cards, and \"aromba log\" the rest.", q.dropped)}}, nil)
		q.dropped = 0
	}
	if len(q.waiting) == 0 {
		return nil
	}
	return new(q.waiting[0].post)
}

func (q *queue) acknowledge(id string) {
	if len(q.waiting) == 0 || q.waiting[0].post.ID != id {
		return
	}
	if posted := q.waiting[0].posted; posted != nil {
		posted()
	}
	q.waiting[0] = queued{} // it may hold a secret
	q.waiting = q.waiting[1:]
}

// Behind reports whether a post is still waiting for the relay.
func (p *Phone) Behind() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.queue.waiting) > 0
}

// Unsent returns the waiting posts that may be stored. One that is to be confirmed is its sender's to repeat.
func (p *Phone) Unsent() (posts []link.Post) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, waiting := range p.queue.waiting {
		if !waiting.post.Secret && !waiting.post.Confirm {
			posts = append(posts, waiting.post)
		}
	}
	return posts
}

// Resend takes up what an earlier phone left unsent, but for the cards that ended with it. The ids stay,
// so that the relay knows a post that it had already.
func (p *Phone) Resend(posts []link.Post) {
	p.change(func() {
		for _, post := range posts {
			if len(post.Buttons) == 0 || slices.Contains(p.standing.Lasting, post.Key) {
				p.queue.waiting = append(p.queue.waiting, queued{post: post})
			}
		}
	})
}
