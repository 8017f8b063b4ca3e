package apps

import (
	"fmt"
	"testing"

	"aromba/internal/testbed/edge"
	"aromba/manifests"
)

func TestEdges(t *testing.T) {
	edge.Try(t, manifests.MaxVariables, "256 values", func(size int) error { return edge.Of(parseEnv([]byte(edge.Each(size, "A#=1", "\n")), false)) })
	edge.Try(t, manifests.MaxValue, "16 KiB", func(size int) error { return edge.Of(parseEnv([]byte("A="+edge.Letters(size)), false)) })
	edge.Try(t, maxVariables, "16 variables", func(size int) error { return edge.Of(rawOf(edge.Each(size, "set $shop_# 1;", ""), "")) })
	edge.Try(t, maxRawWord, "return", func(size int) error { return edge.Of(rawOf("return 200 "+edge.Letters(size)+";", "")) })
	const zone = "limit_conn_zone $binary_remote_addr zone=shop_#:%dm;"
	edge.Try(t, maxZones, "4 zones", func(size int) error { return edge.Of(rawOf("", edge.Each(size, fmt.Sprintf(zone, 1), ""))) })
	edge.Try(t, 32, "limit_conn_zone", func(size int) error { return edge.Of(rawOf("", edge.Each(1, fmt.Sprintf(zone, size), ""))) })
}
