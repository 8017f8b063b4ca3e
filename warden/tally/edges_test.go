package tally

import (
	"slices"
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
}
