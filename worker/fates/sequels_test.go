package fates

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

var phone = Origin{Chat: "phone", Room: "1/2"}

// propose makes a proposal that the Warden takes, and returns its mark.
func propose(d *Desk, c *chain, what string) (mark string, err error) {
	err = d.marker(c)(what, func(given string) error {
		mark = given
		return nil
	})
	return mark, err
}

func answer(d *Desk, c *chain, what string, fate wire.Fate) {
	fate.Mark, _ = propose(d, c, what)
	d.Hear(fate)
	d.Hear(fate)
}

// next returns the text of a sequel that comes within a day, and how long that took.
func next(d *Desk, chat string) (string, time.Duration) {
	ctx, stop := context.WithTimeout(context.Background(), 24*time.Hour)
	defer stop()
	began := time.Now()
	sequel, err := d.Next(ctx, chat)
	if err == nil {
		sequel.End()
	}
	return sequel.Text, time.Since(began)
}

func TestOneTurnFollowsTheCardsOfAQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &Desk{}
		c := d.newChain(phone)
		propose(d, c, "never answered")
		d.marker(c)("refused", func(string) error { return net.ErrClosed })
		answer(d, c, "first", wire.Fate{Run: 7})
		answer(d, c, "second", wire.Fate{Failed: true})
		text, waited := next(d, phone.Chat)
		testbed.Has(t, text, "is done (run 7):\n<data-", "first", "it failed:", "second")
		if waited != patience || strings.Count(text, "first") != 1 {
			t.Errorf("after %s came %s", waited, text)
		}
		answer(d, c, "never answered", wire.Fate{})
		if text, waited = next(d, phone.Chat); waited != 0 || strings.Contains(text, "first") {
			t.Errorf("after %s came %s", waited, text)
		}
	})
}

func TestEdgesWhatNoTurnFollows(t *testing.T) {
	for name, happen := range map[string]func(*Desk, *chain){
		"an open card":     func(d *Desk, c *chain) { propose(d, c, "one") },
		"another's card":   func(d *Desk, _ *chain) { answer(d, d.newChain(Origin{}), "one", wire.Fate{}) },
		"a drop before it": func(d *Desk, c *chain) { d.Drop(); answer(d, c, "one", wire.Fate{}) },
		"a drop after it":  func(d *Desk, c *chain) { answer(d, c, "one", wire.Fate{}); d.Drop() },
		"a stale answer":   func(d *Desk, c *chain) { answer(d, c, "one", wire.Fate{}); time.Sleep(2 * staleAfter) },
		"the end of a chain": func(d *Desk, c *chain) {
			for i := range maxSequels + 1 {
				if answer(d, c, fmt.Sprint(i), wire.Fate{}); i < maxSequels {
					next(d, phone.Chat)
				}
			}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := &Desk{}
			happen(d, d.newChain(phone))
			if text, _ := next(d, phone.Chat); text != "" {
				t.Errorf("%s led to %s", name, text)
			}
		})
	}
}

func TestADeclineEndsTheProposalsAndADropTheTurn(t *testing.T) {
	d := &Desk{}
	c := d.newChain(Origin{})
	answer(d, c, "one", wire.Fate{Declined: true, AtTerminal: true})
	if mark, err := propose(d, c, "one, reworded"); mark != "" || !errors.Is(err, errDeclined) {
		t.Errorf("got %q, %v", mark, err)
	}
	sequel, _ := d.Take(t.Context(), false)
	if !d.Drop() || sequel.Context.Err() == nil {
		t.Error("the turn goes on")
	}
	if sequel.End(); d.Drop() {
		t.Error("a turn that has ended was stopped")
	}
}
