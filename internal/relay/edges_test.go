package relay

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/internal/link"
	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxApprovers, "100 approvers", func(size int) error {
		return edge.Of(readFrame(must(json.Marshal(link.Up{Standing: &link.Standing{Approvers: make([]link.Person, size)}})), true))
	})
	withBed(t, func(b *bed) {
		group := b.telegram.Group("Ops")
		for range maxInChat - 1 {
			group.Say(b.ada, "/start "+must(b.client(b.key).Enrol(b.Context(), "web")).Code)
			pass(10 * time.Second)
		}
		pass(time.Hour) // in which the chat is told that they are silent
		edge.Try(b, maxInChat, "cut", func(int) error {
			b.pair("web", group)
			return edge.Cut(strings.Contains(fmt.Sprint(texts(group.FromBot())), "can have 90 servers"), nil)
		})
	})
}

func TestEdgesOfPace(t *testing.T) {
	// sendable counts the calls that a new chat is given without a wait, with a pause after each.
	sendable := func(pause time.Duration, may func(*pace) bool) (calls int) {
		for p := new(pace); calls < 100 && may(p); calls++ {
			p.count(true)
			time.Sleep(pause)
		}
		return calls
	}
	ofWarden, ofWorker := func(p *pace) bool { return p.wait(foremost) == 0 }, func(p *pace) bool { return p.wait(urgent) == 0 }
	withBed(t, func(b *bed) {
		b.is([]int{sendable(0, ofWarden), sendable(time.Second, ofWarden)}, []int{chatBurst, groupMinute})
		b.is([]int{sendable(0, ofWorker), sendable(time.Second, ofWorker)}, []int{2, 15})
		b.is([]int{sendable(0, (*pace).hasSpare), sendable(time.Second, (*pace).hasSpare)}, []int{1, 10})

		var machines []*machine
		for i := range 2 * overallRate {
			b.ada = b.telegram.User(fmt.Sprint("Ada", i))
			m, _ := b.alone()
			machines = append(machines, m)
		}
		before := b.telegram.Calls("sendMessage")
		for _, m := range machines {
			m.warden.post(link.Post{Content: text("Now")})
		}
		pass(time.Second + 30*time.Millisecond)
		b.is(b.telegram.Calls("sendMessage")-before, overallBurst+overallRate)
	})
}

func TestEdgesOfALink(t *testing.T) {
	withBed(t, func(b *bed) {
		m, _ := b.alone()
		edge.Try(b, link.MaxFrame, "cut", func(size int) error {
			pass(time.Minute)
			empty := must(json.Marshal(link.Up{Answer: &link.Answer{Content: text("a")}}))
			m.worker.answer(link.Said{}, edge.Letters(size-len(empty)+1))
			return edge.Cut(len(m.worker.lost()) > 0, nil)
		})
		pass(time.Minute)
		began := time.Now()
		for range frameBurst + frameRate + 1 {
			m.worker.answer(link.Said{}, "")
		}
		if took := time.Since(began); took < time.Second || took > 1100*time.Millisecond {
			b.Errorf("a second's frames past the burst took %s", took)
		}
	})
}

func TestEdgesOfWhatWaits(t *testing.T) {
	edge.Try(t, maxParts, "cut", func(size int) error {
		return edge.Cut(last(compose(text(strings.Repeat(edge.Letters(3000)+"\n\n", size)), nil, false)).File != nil, nil)
	})
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		r := b.relay
		chat.Voice(b.ada, []byte(sound))
		said := last(m.worker.saids())
		edge.Try(b, maxFetching, "busy with other voice notes", func(size int) error {
			r.await(func() { r.fetching = size - 1 })
			return edge.Says(m.worker.listen(said), "busy")
		})

		next := news(chat)
		for i := range maxBoards - 1 {
			m.warden.post(card(fmt.Sprint("old", i), "Run it?"))
			pass(time.Second)
		}
		edge.Try(b, maxBoards, "Over 200 cards", func(size int) error {
			next()
			m.warden.post(card(fmt.Sprint(size), "Run it?"))
			settle()
			return edge.Says(fmt.Sprint(texts(next())), "cards were open")
		})
		lasting := card("lasting", "Run it?")
		lasting.Until = time.Now().Add(2 * longestLife)
		m.warden.post(lasting)
		settle()

		// Nothing is sent while the relay's own loop is held.
		r.await(func() {
			d := r.sides[hashOf(m.WorkerToken)]
			c := d.server.chat
			b.is(time.Until(c.keyed(&d.server.warden, "lasting").Until).Round(time.Hour), longestLife)
			waiting := func(all, own int) error {
				defer func(all, own int) { r.bytes, d.bytes = all, own }(r.bytes, d.bytes)
				r.bytes, d.bytes = all, own
				return edge.Cut(r.isOverfull(d, nil), nil)
			}
			edge.Try(b, 8*backedUpBytes, "cut", func(size int) error { return waiting(size, size) })
			edge.Try(b, backedUpBytes-1, "cut", func(size int) error { return edge.Cut((&backlog{bytes: size}).isBackedUp(), nil) })
			edge.Try(b, crowdedBytes, "cut", func(size int) error { return waiting(size, littleBytes+1) })
			edge.Try(b, littleBytes, "cut", func(size int) error { return waiting(crowdedBytes+1, size) })
			for len(d.inbox) < maxInbox-1 {
				r.address(d.server, letter{Text: "a"})
			}
			edge.Try(b, maxInbox, "cut", func(size int) error {
				r.address(d.server, letter{Text: "a"})
				return edge.Cut(len(d.inbox) < size, nil)
			})
			for c.own.rows < maxOwn-1 {
				r.tell(c, 0, "a")
			}
			edge.Try(b, maxOwn, "cut", func(int) error { return edge.Cut(r.tell(c, 0, "a") == nil, nil) })
		})
	})
}
