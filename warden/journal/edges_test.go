package journal

import (
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

func TestEdges(t *testing.T) {
	d := newDesk(t)
	written := func(line wire.JournalLine) error {
		testbed.Must(t, d.Add(line))
		lines, err := d.Last(1)
		return edge.Cut(lines[0].Subject != line.Subject || lines[0].Reason != line.Reason, err)
	}
	edge.Try(t, maxField, "cut", func(size int) error { return written(wire.JournalLine{Reason: edge.Letters(size)}) })
	edge.Try(t, maxSubject, "cut", func(size int) error { return written(wire.JournalLine{Subject: edge.Letters(size)}) })
}
