package worker

import (
	"context"
	"net"
	"strings"
	"testing"

	"aromba/internal/link"
	"aromba/internal/testbed"
	"aromba/worker/chat"
)

type silence struct{}

func (silence) Posted(string) {}

func (silence) Next(ctx context.Context) (link.Post, error) {
	<-ctx.Done()
	return link.Post{}, ctx.Err()
}

func TestEachMessageIsAnsweredOnceAndInOrderAcrossLinks(t *testing.T) {
	relay, heard, answers := testbed.NewScriptedRelay(t), make(chan string, 10), make(chan string)
	l := newRelayLink(func(_ context.Context, message chat.Message, _ place) chat.Reply {
		heard <- message.Text
		return chat.Reply{Text: <-answers}
	}, silence{})
	go l.run(t.Context(), link.Relay{URL: relay.URL, Token: testbed.WorkerToken, Dial: func(context.Context) (net.Conn, error) {
		return net.Dial("tcp", relay.Listener.Addr().String())
	}}, strings.Clone)
	said := func(number int64, text string) link.Down {
		return link.Down{Said: &link.Said{Number: number, Text: text}}
	}
	hears := func(want string) {
		t.Helper()
		if got := <-heard; got != want {
			t.Fatalf("it went on to %q, not %q", got, want)
		}
	}
	conn := relay.Accept(testbed.WorkerToken)
	gets := func(number int64, text string) {
		t.Helper()
		if got := conn.Next().Answer; got.Number != number || !strings.HasSuffix(got.Text, text) {
			t.Fatalf("got %d %.40q, not %d %q", got.Number, got.Text, number, text)
		}
	}
	reconnect := func(frames ...link.Down) {
		conn.CloseNow()
		conn = relay.Accept(testbed.WorkerToken)
		conn.Send(frames...)
	}

	conn.Send(said(1, "one"), said(2, "two"))
	hears("one")
	reconnect(said(1, "one"), said(2, "two"))
	answers <- "first"
	gets(1, "first")
	hears("two")
	reconnect(said(1, "one"), said(2, "two"))
	gets(1, "first")
	conn.Send(link.Down{Taken: 1}, said(1, "one"), said(3, "three"))
	answers <- "second"
	gets(2, "second")
	hears("three")
	reconnect()
	gets(2, "second")
	answers <- strings.Repeat("<", link.MaxFrame)
	gets(3, "ask for less]")
}
