package worker

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aromba/internal/link"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/chat"
	"aromba/worker/fates"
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

func TestTheAnswerAfterACardWaitsForALink(t *testing.T) {
	relay, desk, marks := testbed.NewScriptedRelay(t), &fates.Desk{}, make(chan string, 1)
	socket := filepath.Join(t.TempDir(), "warden")
	warden, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	testbed.Must(t, err)
	go wire.Door{Listener: warden, UID: os.Getuid(), Serve: func(conn wire.Conn) {
		envelope, _, _ := conn.ReceiveRequest(wire.MaxRequest)
		marks <- envelope.Mark
		conn.SendReply(wire.Reply{})
	}}.Open(t.Context())
	l := newRelayLink(func(ctx context.Context, message chat.Message, at place) chat.Reply {
		if !message.GoesOn {
			wire.ProposeChore.Send(desk.Follow(ctx, at.Origin), wire.NewClient(socket), wire.ChoreRun{})
		}
		return chat.Reply{Text: message.Text}
	}, silence{})
	go l.goOnEach(t.Context(), desk)
	go l.run(t.Context(), link.Relay{URL: relay.URL, Token: testbed.WorkerToken, Dial: func(context.Context) (net.Conn, error) {
		return net.Dial("tcp", relay.Listener.Addr().String())
	}}, strings.Clone)

	conn := relay.Accept(testbed.WorkerToken)
	conn.Send(link.Down{Said: &link.Said{Number: 1, Text: "fix it", Room: "4/2"}})
	conn.Next()
	conn.CloseNow()
	desk.Hear(wire.Fate{Mark: <-marks, Run: 7})
	var posts [2]*link.Post
	for i := range posts {
		for conn = relay.Accept(testbed.WorkerToken); posts[i] == nil; {
			posts[i] = conn.Next().Post
		}
		conn.CloseNow()
	}
	if testbed.Has(t, posts[0].Text, "run 7"); posts[0].Room != "4/2" || posts[1].ID != posts[0].ID {
		t.Errorf("got %+v, and then %+v", posts[0], posts[1])
	}
}
