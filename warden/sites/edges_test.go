package sites

import (
	"fmt"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	partial := func(site string) error { return edge.Cut(servedBy(t, site).Partial, nil) }
	edge.Try(t, maxSites, "cut", func(size int) error {
		return partial("server { server_name " + edge.Each(size, "a#.test", " ") + "; }")
	})
	edge.Try(t, maxLogs, "cut", func(size int) error {
		return partial("server { server_name a.test; " + edge.Each(size, "access_log /a#;", "") + " }")
	})
	edge.Try(t, maxListens, "cut", func(size int) error {
		return partial("server { server_name a.test; " + edge.Each(size, "listen 80#;", "") + " }")
	})
	// nginx.conf has the first include, and it and the site are two files.
	folder := t.TempDir()
	edge.Try(t, maxFiles, "cut", func(size int) error {
		for i := range size - 2 {
			testbed.Write(t, folder, fmt.Sprint("many/", i), "")
		}
		return partial("include " + folder + "/many/*;")
	})
	edge.Try(t, maxFiles, "cut", func(size int) error { return partial(edge.Each(size-1, "include none/#*;", "")) })
	edge.Try(t, maxNesting, "cut", func(size int) error {
		for depth := 2; depth < size; depth++ {
			testbed.Write(t, folder, fmt.Sprint(depth), fmt.Sprintf("include %s/%d;", folder, depth+1))
		}
		testbed.Write(t, folder, fmt.Sprint(size), "")
		return partial("include " + folder + "/2;")
	})
	edge.Try(t, maxBytes, "cut", func(size int) error { return partial(strings.Repeat(" ", size-len(enabled))) })
}
