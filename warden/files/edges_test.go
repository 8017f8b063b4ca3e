package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

func TestEdges(t *testing.T) {
	view, folder := viewWith(), testbed.Folder(t)
	edge.Try(t, maxTop, "0 to 1000", func(size int) error {
		return edge.Of(view.Measure(t.Context(), wire.MeasureArguments{Path: folder, Top: size}))
	})
	edge.Try(t, maxMatches, "cut", func(size int) error {
		found, err := view.Search(t.Context(), testbed.Write(t, folder, "0", strings.Repeat("a\n", size)), size, sieveOf(wire.Filter{Contains: "a"}))
		return edge.Cut(found.More, err)
	})
	edge.Try(t, maxEntries, "cut", func(size int) error {
		for i := range size {
			os.Link(filepath.Join(folder, "0"), filepath.Join(folder, fmt.Sprint(i)))
		}
		listing, err := view.List(folder)
		return edge.Cut(listing.More, err)
	})
	edge.Try(t, maxHidden, "20000 files", func(size int) error { return (&hiding{hidden: make([]string, size-1)}).hide("/a") })
}
