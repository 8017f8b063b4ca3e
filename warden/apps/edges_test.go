package apps

import (
	"fmt"
	"os"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/manifests"
)

func TestEdges(t *testing.T) {
	edge.Try(t, manifests.MaxVariables, "256 values", func(size int) error { return edge.Of(parseEnv([]byte(edge.Each(size, "A#=1", "\n")), false)) })
	edge.Try(t, manifests.MaxValue, "16 KiB", func(size int) error { return edge.Of(parseEnv([]byte("A="+edge.Letters(size)), false)) })
	edge.Try(t, maxVariables, "16 variables", func(size int) error { return edge.Of(rawOf(edge.Each(size, "set $shop_# 1;", ""), "")) })
	edge.Try(t, maxRawWord, "over 2000 bytes", func(size int) error { return edge.Of(rawOf("return 200 "+edge.Letters(size)+";", "")) })
	const zone = "limit_conn_zone $binary_remote_addr zone=shop_#:%dm;"
	edge.Try(t, maxZones, "4 zones", func(size int) error { return edge.Of(rawOf("", edge.Each(size, fmt.Sprintf(zone, 1), ""))) })
	edge.Try(t, 32, "limit_conn_zone", func(size int) error { return edge.Of(rawOf("", edge.Each(1, fmt.Sprintf(zone, size), ""))) })
	routes := func(count int, path, to string) string {
		return edge.Each(count, " | [[routes]] | path = '/"+path+"#' | to = '"+to+"'", "")
	}
	// Each app also has the route "/".
	edge.Try(t, maxMounts, "more than 256", func(size int) error {
		router := parsed(t, "shop", "domains = ['all.test']"+routes(size/16, "a", "web")+routes(size%16, "b", "blog"))
		return (&judging{App: router, Surroundings: beside(t, true, "web", "command = 'x'"+routes(15, "a", "web"))}).routers()
	})
	edge.Try(t, 1, "1m at most", func(size int) error { return edge.Of(rawOf(fmt.Sprintf("proxy_buffer_size %dm;", size), "")) })
	edge.Try(t, manifests.MaxSize, "64 KiB", func(size int) error { return edge.Of(parseEnv([]byte("#"+edge.Letters(size-1)), false)) })
	edge.Try(t, manifests.MaxSize, "64 KiB", func(size int) error {
		return edge.Of(linesOf(testbed.Write(t, t.TempDir(), "root.allow", edge.Letters(size))))
	})
}

func TestEdgesOfAWorkdir(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	folder := testbed.Mount(t, "tmpfs", t.TempDir(), "tmpfs", 0, "")
	first, made := testbed.Write(t, folder, "0", ""), 1
	// The folder counts too.
	edge.Try(t, maxEntries, "100000 files", func(size int) error {
		for ; made < size-1; made++ {
			testbed.Must(t, os.Link(first, fmt.Sprint(folder, "/", made)))
		}
		return checkNothingForNginx(folder, accountOf("root"))
	})
}
