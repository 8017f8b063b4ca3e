package main

import (
	"context"
	"net"
	"slices"
	"strings"
	"testing"

	"aromba/internal/link"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestOnlyAnApproverInItsOwnChatIsHeeded(t *testing.T) {
	s := newStorm(t, "Ops")
	ada, bob, mal := s.phone, s.phone.As("Bob"), s.phone.As("Mal")
	card := ada.Ask("/run count n=1", "Run count?")
	yes, _ := card.Button("Run")
	open, err := wire.Cards.Send(t.Context(), wire.NewClient(s.Home.WardenForRoot()), wire.Fetch{Open: true})
	testbed.Must(t, err)

	// A member who is no approver, and the owner herself in another chat, where the card is forwarded.
	testbed.Has(t, bob.Press(card, "Run"), "approvers")
	private := ada.Telegram.Private(ada.User)
	for _, text := range []string{"/run count n=2", "/panic", "/cards", "@aromba_test_bot hello"} {
		ada.Say(bob.User, text)
		private.Say(ada.User, text)
	}
	private.TapData(ada.User, private.Forward(ada.User, card), yes.Data)
	private.TapData(ada.User, card, yes.Data)
	forwarded := ada.Forward(ada.User, card)
	testbed.Has(t, ada.Toast(ada.TapData(ada.User, forwarded, yes.Data)), "no longer work")

	// Another server of the same relay, whose owner has both of its tokens and knows the card's id.
	address := strings.TrimPrefix(s.relay.URL, "http://")
	relay := link.Relay{URL: s.relay.URL, Token: s.relay.JoinKey, Dial: func(context.Context) (net.Conn, error) { return net.Dial("tcp", address) }}
	other, err := relay.Enrol(t.Context(), "shop")
	testbed.Must(t, err)
	mal.Chat = mal.Telegram.Private(mal.User)
	welcome := mal.Ask("/start "+other.Code, "is paired")
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	relay.Token = other.WardenToken
	go relay.Keep(ctx, func(ctx context.Context, conn *link.Conn) error {
		for _, frame := range []link.Up{
			{Standing: &link.Standing{Start: "hers", Approvers: []link.Person{{ID: bob.User.ID}}}},
			post("a", link.Post{Key: open[0].ID, Delete: true}, ""),
			post("b", link.Post{Key: open[0].ID, Buttons: [][]link.Button{{{Label: "Run", Data: yes.Data}}}}, "Hers"),
		} {
			conn.Send(ctx, frame)
		}
		for {
			frame, err := conn.Receive(ctx)
			if err != nil {
				return err
			} else if frame.Tap != nil {
				conn.Send(ctx, link.Up{Toast: &link.Toast{Tap: frame.Tap.ID, Text: "It went to her own server."}})
			}
		}
	}, func(error) {})
	testbed.Has(t, mal.Press(mal.After(welcome, "Hers"), "Run"), "her own server")
	testbed.Has(t, bob.Press(card, "Run")+ada.Toast(ada.TapData(mal.User, card, yes.Data)), "approvers can answer this.Only")

	ada.Ask("/fence", "Nothing is fenced")
	now, _ := ada.Message(card.ID)
	if shown := ada.FromBot(); shown[len(shown)-2].ID != card.ID || now.Edits > 0 || len(private.FromBot()) > 0 || len(s.runs()) > 0 {
		t.Fatalf("the group has %v, the other chat %v, and the chore wrote %q", shown, private.FromBot(), s.runs())
	}

	// A yes is good once, even at a relay that has forgotten the tap.
	tap := ada.TapData(ada.User, card, yes.Data)
	tap.Replay()
	ada.After(card, "is done")
	s.killRelay()
	testbed.Has(t, ada.Toast(tap.Replay()), "no longer work")
	if ada.Ask("/cards", "No card is waiting"); !slices.Equal(s.runs(), []string{"1"}) {
		t.Errorf("the chore wrote %q", s.runs())
	}
}
