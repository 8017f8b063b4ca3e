package worker

import (
	"context"
	"sync"

	"aromba/internal/link"
)

// maxSequelPosts bounds the answers that wait for a link that is down. Each took a tap of the owner's.
const maxSequelPosts = 20

// posts is a poster of alerts that also takes the answers of turns that went on by themselves.
type posts struct {
	alerts poster

	mutex sync.Mutex
	own   []link.Post
	// isAlertOut is set while an alert waits to be Posted, since the relay knows a repeat only of the last post.
	isAlertOut bool
	interrupt  context.CancelFunc
}

func (p *posts) add(post link.Post) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.own) < maxSequelPosts {
		p.own = append(p.own, post)
	}
	if p.interrupt != nil && !p.isAlertOut {
		p.interrupt()
	}
}

func (p *posts) Next(ctx context.Context) (link.Post, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for p.isAlertOut || len(p.own) == 0 {
		waiting, interrupt := context.WithCancel(ctx)
		p.interrupt = interrupt
		p.mutex.Unlock()
		alert, err := p.alerts.Next(waiting)
		p.mutex.Lock()
		isInterrupted := waiting.Err() != nil && ctx.Err() == nil
		interrupt()
		if err == nil || !isInterrupted {
			p.isAlertOut = p.isAlertOut || err == nil
			return alert, err
		}
	}
	return p.own[0], nil
}

func (p *posts) Posted(id string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.isAlertOut {
		p.isAlertOut = false
		p.alerts.Posted(id)
	} else if len(p.own) > 0 && p.own[0].ID == id {
		p.own = p.own[1:]
	}
}
