package release_test

import (
	"bytes"
	"fmt"
	"testing"

	"aromba/internal/release"
	"aromba/internal/testbed/edge"
)

func TestEdgesOfAManifest(t *testing.T) {
	text := manifestOf(5, "1.10.0").Text()
	edge.Try(t, release.MaxTarball, "limit of 256 MiB", func(size int) error {
		return edge.Of(release.ParseManifest(bytes.ReplaceAll(text, []byte(" 100 "), fmt.Appendf(nil, " %d ", size))))
	})
	edge.Try(t, release.MaxText, "over the limit", func(size int) error {
		return edge.Says(fmt.Sprint(edge.Of(release.ParseManifest(make([]byte, size)))), "over the limit")
	})
}
