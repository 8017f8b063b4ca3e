package mounts

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	top := t.TempDir()
	edge.Try(t, maxFilesystems, "cut", func(size int) error {
		table, err := Table("self")
		testbed.Must(t, err)
		for i := len(byFilesystem(table)); i < size; i++ {
			folder := filepath.Join(top, fmt.Sprint(i))
			testbed.Must(t, os.Mkdir(folder, 0o700))
			testbed.Mount(t, "tmpfs", folder, "tmpfs", 0, "size=4k")
		}
		disks, err := new(Gauge).Disks(t.Context())
		return edge.Cut(disks.More, err)
	})
}
