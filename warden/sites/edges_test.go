package sites

import (
	"testing"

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
}
