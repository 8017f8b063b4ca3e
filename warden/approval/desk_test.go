package approval

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/wire"
)

// open returns the picks of a new card: one that needs the PIN, and one that does not.
func open(desk *Desk[string], about string) (grave, mild wire.Pick) {
	shown := desk.Add(&Card[string]{About: about, Choices: []Choice[string]{{NeedsPIN: true, Act: "grave"}, {Act: "mild"}}})
	return wire.Pick{Card: shown.ID}, wire.Pick{Card: shown.ID, Choice: 1}
}

func passes(desk *Desk[string], pick wire.Pick, ticket string) bool {
	_, _, err := desk.Answer(wire.Answer{Pick: pick, Ticket: wire.Ticket{Ticket: ticket}})
	return err == nil
}

func TestACardIsAnsweredOnce(t *testing.T) {
	var desk Desk[string]
	_, mild := open(&desk, "one")
	var yeses atomic.Int32
	var tapping sync.WaitGroup
	for range 20 {
		tapping.Go(func() {
			if passes(&desk, mild, "") {
				yeses.Add(1)
			}
		})
	}
	if tapping.Wait(); yeses.Load() != 1 || len(desk.Open()) != 0 {
		t.Errorf("it was answered %d times", yeses.Load())
	}
}

func TestACardLastsADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var desk Desk[string]
		_, early := open(&desk, "one")
		_, late := open(&desk, "two")
		if time.Sleep(24*time.Hour - time.Second); !passes(&desk, early, "") {
			t.Error("a card was refused within its day")
		}
		if time.Sleep(2 * time.Second); len(desk.Open()) != 0 || passes(&desk, late, "") {
			t.Error("a card was good after its day")
		}
	})
}

func TestATicketIsForOneChoiceOnceWithinTwoMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var desk Desk[string]
		grave, mild := open(&desk, "one")
		other, _ := open(&desk, "two")
		misused, stale := desk.Ticket(grave), desk.Ticket(grave)
		for what, passed := range map[string]bool{
			"no ticket": passes(&desk, grave, ""), "a made-up one": passes(&desk, grave, "ticket"),
			"another choice's": passes(&desk, grave, desk.Ticket(mild)), "another card's": passes(&desk, other, misused),
		} {
			if passed {
				t.Errorf("%s was enough", what)
			}
		}
		if passes(&desk, grave, misused) {
			t.Error("a ticket was good for a second try")
		}
		if time.Sleep(2*time.Minute + time.Second); passes(&desk, grave, stale) {
			t.Error("a ticket was good after two minutes")
		}
		if !passes(&desk, grave, desk.Ticket(grave)) {
			t.Error("a fresh ticket was refused")
		}
	})
}

func TestEdgesCardsAreReplacedAndBounded(t *testing.T) {
	var desk Desk[string]
	_, first := open(&desk, "one")
	_, second := open(&desk, "one")
	if passes(&desk, first, "") || passes(&desk, wire.Pick{Card: second.Card, Choice: 2}, "") || passes(&desk, wire.Pick{Card: second.Card, Choice: -1}, "") {
		t.Error("a replaced card, or a choice that there is not, was answered")
	}
	for i := range 100 {
		open(&desk, fmt.Sprint(i))
		desk.Add(&Card[string]{About: fmt.Sprint("proposed ", i), Proposed: true})
	}
	if len(desk.Open()) != 2*maxOpen {
		t.Errorf("%d cards are open", len(desk.Open()))
	}
}
