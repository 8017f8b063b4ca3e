package tally

import (
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
	"aromba/warden/files"
	"aromba/warden/policy"
)

func TestEdges(t *testing.T) {
	log := testbed.Write(t, testbed.Folder(t), "a.log", "a\n")
	edge.Try(t, maxFields, "8 fields", func(size int) error {
		ask := wire.ScanArguments{Path: log, Filter: wire.Filter{Pattern: "(?P<a>a)"}, By: slices.Repeat([]string{"a"}, size)}
		return edge.Of(try(t.Context(), files.View{Policy: policy.New(nil), Grant: files.Anywhere}, ask))
	})
	keys := func(text string, alike bool) wire.Tally {
		ask := byLine(testbed.Write(t, t.TempDir(), "log", text), "")
		ask.Top, ask.Alike = 9999, alike
		return count(t, ask)
	}
	edge.Try(t, maxKey, "…", func(size int) error {
		return edge.Says(shown(keys(strings.Repeat(". ", size)[:size]+"\n", false)), "…")
	})
	edge.Try(t, maxTop, "cut", func(size int) error { return edge.Cut(keys(edge.Each(size, "#\n", ""), false).More, nil) })
	edge.Try(t, maxGroups, "cut", func(size int) error { return edge.Cut(keys(edge.Each(size, "#\n", ""), false).Rough, nil) })
	edge.Try(t, maxGroups/5, "cut", func(size int) error {
		// Lines that differ only in their digits would be alike.
		text := strings.NewReplacer(strings.Split("0k1l2m3n4o5p6q7r8s9t", "")...).Replace(edge.Each(size, "#\n", ""))
		return edge.Cut(keys(text, true).Rough, nil)
	})
}
