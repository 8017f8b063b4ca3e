package warden

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"aromba/internal/wire"
)

// The Worker may ask for this many cards at once, and then one a second. Each can cost a rehearsal.
const proposalBurst = 200

// rememberedProposals is far more than the messages that a Worker can have in hand.
const rememberedProposals = 256

// repeats knows a proposal again. A Worker that dies before its answer has left is given the same
// message once more, and a second card would invite a second yes.
type repeats struct {
	mutex sync.Mutex
	seen  [][sha256.Size]byte
}

func proposalOf(envelope wire.Envelope, arguments []byte) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%d %s %s", envelope.Cause, envelope.Name, arguments))
}

// note reports whether the same message has led to this proposal before.
func (r *repeats) note(envelope wire.Envelope, arguments []byte) (again bool) {
	if envelope.Cause == 0 {
		return false
	}
	proposal := proposalOf(envelope, arguments)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if again = slices.Contains(r.seen, proposal); !again {
		r.seen = append(r.seen[max(0, len(r.seen)+1-rememberedProposals):], proposal)
	}
	return again
}

// forget is for a proposal that failed, so that its repeat hears why.
func (r *repeats) forget(envelope wire.Envelope, arguments []byte) {
	proposal := proposalOf(envelope, arguments)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.seen = slices.DeleteFunc(r.seen, func(seen [sha256.Size]byte) bool { return seen == proposal })
}

// propose handles the Worker's request for a card, once.
func (c *call) propose(row row, envelope wire.Envelope, arguments []byte) (encoded []byte, err error) {
	if !c.proposals.Allow() {
		return nil, wire.Errorf(wire.Limit, "too many cards have been asked for; try again in a minute")
	} else if c.repeats.note(envelope, arguments) {
		c.line.Subject = "asked for already"
		return json.Marshal(wire.Step{Done: true})
	}
	c.mark = envelope.Mark[:min(len(envelope.Mark), wire.MaxMark)]
	defer func() {
		if encoded == nil {
			c.repeats.forget(envelope, arguments)
		}
	}()
	return c.handle(row, envelope, arguments)
}
