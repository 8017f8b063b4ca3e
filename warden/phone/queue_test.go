package phone

import (
	"fmt"
	"testing"

	"aromba/internal/link"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func drain(q *queue) (texts []string) {
	for post := q.next(); post != nil; post = q.next() {
		texts = append(texts, post.Text)
		q.acknowledge(post.ID)
	}
	return texts
}

func TestAPostStaysFirstUntilItIsAcknowledged(t *testing.T) {
	var q queue
	posted := 0
	q.add(link.Post{}, func() { posted++ })
	q.add(link.Post{}, nil)
	first := q.next().ID
	if q.acknowledge(q.waiting[1].post.ID); q.next().ID != first || posted != 0 {
		t.Fatal("another's id acknowledged it")
	}
	q.acknowledge(first)
	if q.acknowledge(first); posted != 1 || len(drain(&q)) != 1 {
		t.Errorf("it was acknowledged %d times, or took the next with it", posted)
	}
}

func TestEdgesAFullQueueKeepsTheFirstAndHasRoomForCards(t *testing.T) {
	var q queue
	for _, key := range []string{"", "card"} {
		for i := range 1000 {
			q.add(link.Post{Key: key, Content: link.Content{Text: fmt.Sprint(key, i)}}, nil)
		}
	}
	texts := drain(&q)
	if len(texts) != maxPosts+1 || texts[0] != "0" || texts[maxNotices] != "card0" {
		t.Fatalf("it gave %q", texts)
	}
	testbed.Has(t, texts[maxPosts], fmt.Sprint(2000-maxPosts, " more"))
}

func TestTheTerminalsCardIsNotShown(t *testing.T) {
	p := New(Warden{}, nil, nil)
	p.Show(wire.Card{ID: "a", Text: "Install?", Choices: []wire.Choice{{Label: "Install"}}, AtTerminal: true}, nil)
	p.Close("a", "Answered.")
	testbed.HasNot(t, fmt.Sprint(drain(&p.queue)), "Install")
}
