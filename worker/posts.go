package worker

import (
	"context"
	"sync"
	"time"

	"aromba/internal/link"
	"aromba/worker/scheduler"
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

// A poster has what a link says unasked.
type poster interface {
	// Next waits for a post, and returns the same one until it has been Posted.
	Next(context.Context) (link.Post, error)
	Posted(id string)
}

// alertPoster draws each alert's chart as the alert leaves, so that no picture is stored.
type alertPoster struct{ *scheduler.Scheduler }

func (a alertPoster) Posted(id string) { a.Desk.Posted(id) }

func (a alertPoster) Next(ctx context.Context) (link.Post, error) {
	message, err := a.Desk.Next(ctx)
	post := link.Post{ID: message.ID, Content: link.Content{Text: message.Text},
		Key: message.Key, Final: message.Final, Urgent: true, Alert: message.Alert}
	if message.Chart != nil {
		// An alert without its chart is still worth having.
		chart, _ := a.History.Chart(ctx, message.Chart.Metric, []string{message.Chart.Subject}, 24*time.Hour)
		post.Picture = chart.Picture()
	}
	return post, err
}

// postEach sends one post at a time on a connection, for as long as that lasts. posted has the relay's acknowledgements.
func postEach(ctx context.Context, conn *link.Conn, posts poster, posted <-chan string) {
	for {
		post, err := posts.Next(ctx)
		if err != nil || conn.Send(ctx, link.Up{Post: &post}) != nil {
			return
		}
		for id := ""; id != post.ID; {
			select {
			case id = <-posted:
			case <-ctx.Done():
				return
			}
		}
		posts.Posted(post.ID)
	}
}
