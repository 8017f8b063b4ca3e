package files

import (
	"fmt"
	"os"
	"os/exec"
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
	edge.Try(t, maxNesting, "cut", func(size int) error {
		top := t.TempDir()
		nest(t, top, size)
		tree, err := view.Measure(t.Context(), wire.MeasureArguments{Path: top})
		return edge.Cut(tree.Unreadable > 0, err)
	})
	// The search has seen all but the folder and its file.
	edge.Try(t, maxSearched, "cut", func(size int) error {
		s := search{View: view, sieve: sieveOf(wire.Filter{Contains: "a"}), most: 1, seen: map[string]bool{}}
		for i := range size - 2 {
			s.seen[fmt.Sprint(i)] = true
		}
		err := s.visit(t.Context(), filepath.Dir(testbed.Write(t, testbed.Folder(t), "a", "a\n")))
		return edge.Cut(s.Partial, err)
	})
	logs := testbed.Folder(t)
	edge.Try(t, maxVolumes, "cut", func(size int) error {
		for i := range size {
			testbed.Write(t, logs, fmt.Sprint("log.", i), "a\n")
		}
		log, err := view.Log(logs + "/log")
		testbed.Must(t, err)
		defer log.Close()
		return edge.Cut(log.Hidden, nil)
	})
}

func TestEdgesOfOpenFiles(t *testing.T) {
	folder := testbed.Folder(t)
	edge.Try(t, maxOpenFiles, "cut", func(size int) error {
		holder := exec.Command("bash", "-c", `ulimit -n 2000; for ((i = 0; i < $0; i++)); do exec {held}> $i; echo >&$held; done; echo; read -r _`, fmt.Sprint(size))
		holder.Dir = folder
		input, _ := holder.StdinPipe()
		output, _ := holder.StdoutPipe()
		testbed.Must(t, holder.Start())
		defer holder.Wait()
		defer input.Close()
		testbed.Must(t, edge.Of(output.Read(make([]byte, 1))))
		found, err := viewWith().InUse(t.Context(), wire.OpenArguments{Path: folder})
		return edge.Cut(found.More, err)
	})
}
