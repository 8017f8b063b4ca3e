package warden

import (
	"maps"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// wardenWith starts a Warden whose table has the given rows too.
func wardenWith(t *testing.T, rows ...row) *Warden {
	real, found := requests, make(chan *Warden, 1)
	t.Cleanup(func() { requests = real })
	requests = maps.Clone(real)
	maps.Copy(requests, table(append(rows, request(wire.Verify, root, cut, tells, func(c *call, none wire.None) (wire.JournalVerdict, error) {
		found <- c.Warden
		return c.verify(none)
	}))...))
	newHouse(t).Run("", "log", "verify")
	return <-found
}

func TestAFaultCostsOneRequest(t *testing.T) {
	const proposal, change wire.Request[wire.None, wire.None] = "faulty.propose", "faulty.change"
	w := wardenWith(t,
		request(proposal, worker, slow, acts, func(*call, wire.None) (wire.None, error) { panic("a fault") }),
		request(change, worker, slow, changes, func(c *call, none wire.None) (wire.None, error) {
			c.change = func() error { panic("a fault") }
			return none, nil
		}))
	// A proposal that is repeated must hear of the failure again.
	for _, name := range []string{string(proposal), string(proposal), string(change)} {
		reply := w.ownCall(t.Context()).dispatch(worker, wire.Envelope{Name: name, Cause: 1}, []byte("{}"))
		if reply.Error == nil {
			t.Fatalf("%s was answered with %s", name, reply.Data)
		}
		testbed.Has(t, reply.Error.Message, "the Warden failed at "+name)
	}
}
