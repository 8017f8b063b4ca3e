package trail

import (
	"fmt"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	p, moved := newPlot(t, testbed.Folder(t), "app/uploads"), 0
	edge.Try(t, maxMarks, "cut", func(size int) error {
		for ; moved < size-1; moved++ {
			p.sh(fmt.Sprintf("mv app/uploads app/old%d; mkdir app/uploads", moved))
			p.restart()
		}
		marks := p.marks[p.path("app/uploads")]
		if marks[0].Path != p.path("app/old0") || marks[len(marks)-1].Path != p.path("app/uploads") {
			t.Errorf("the first or the latest is lost: %v", marks)
		}
		return edge.Cut(len(marks) < size, nil)
	})
}
