package hosting

import (
	"fmt"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

func TestEdges(t *testing.T) {
	folder := t.TempDir()
	edge.Try(t, maxOriginal, "256 KiB", func(size int) error {
		return edge.Of(readOriginals(testbed.Write(t, folder, "site", edge.Letters(size))))
	})
	edge.Try(t, maxOriginals, "100 files", func(size int) error {
		for i := range size {
			testbed.Write(t, folder, fmt.Sprint(i, ".conf"), "")
		}
		return edge.Of(readOriginals(folder + "/*.conf"))
	})
	secrets := func(count, length, last int) error {
		all := map[string]secret{"last": {Value: edge.Letters(last)}}
		for i := range count - 1 {
			all[fmt.Sprint(i)] = secret{Value: edge.Letters(length)}
		}
		return checkRoom(all)
	}
	edge.Try(t, maxSecrets, "200 secrets", func(size int) error { return secrets(size, 1, 1) })
	edge.Try(t, maxSecret, "32 KiB each", func(size int) error { return secrets(1, 0, size) })
	edge.Try(t, maxSecretBytes, "256 KiB in all", func(size int) error { return secrets(11, 25_000, size-250_000) })
	host := &Host{home: layout.Installed, records: map[string]record{}, doing: map[string]string{}}
	for i := range wire.MaxApps - 1 {
		host.records[fmt.Sprint("old", i)] = record{}
	}
	edge.Try(t, wire.MaxApps, "400 apps", func(size int) error { return edge.Of(host.begin(Job{}, fmt.Sprint("a", size))) })
}
