package backup

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"aromba/internal/archive"
	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	pack := func(p packing) error {
		p.Writer = archive.NewQuickWriter(io.Discard)
		return p.add("a", 0, nil)
	}
	edge.Try(t, maxEntries, "50000 files", func(size int) error { return pack(packing{entries: size - 1}) })
	edge.Try(t, maxBytes, "16 GiB", func(size int) error { return pack(packing{bytes: int64(size) - 3*512}) })

	good, had := packed(t, newHome(t, "old", nil)), 0
	testbed.Must(t, archive.Walk(bytes.NewReader(good), maxBytes, maxEntries, func(*tar.Header, io.Reader) error { had++; return nil }))
	errTaken := errors.New("taken")
	readWith := func(more ...tar.Header) error {
		_, _, err := read(bytes.NewReader(changed(t, good, nil, more...)), func(_ string, size int64, _ io.Reader) error {
			if size >= maxDatabase {
				return errTaken // its content is left out
			}
			return nil
		})
		return err
	}
	edge.Try(t, maxEntries, "50000 files", func(size int) error {
		chores := make([]tar.Header, size-had)
		for i := range chores {
			chores[i].Name = fmt.Sprintf("%s/a%d.sh", top.Mine(), i)
		}
		return readWith(chores...)
	})
	edge.Try(t, maxDatabase, "262144 KiB", func(size int) error {
		if err := readWith(tar.Header{Name: top.WorkerDatabase() + "-wal", Size: int64(size)}); !errors.Is(err, errTaken) {
			return cmp.Or(err, errors.New("it was passed over"))
		}
		return nil
	})
}

func TestEdgesOfRoom(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	const spare = 1 << 20
	home := layout.Home(testbed.Mount(t, "tmpfs", t.TempDir(), "tmpfs", 0, fmt.Sprint("size=", leftFree+spare)))
	edge.Try(t, spare, "no room", func(size int) error {
		return into(home).stageFile(fmt.Sprint(top.Mine(), "/a", size, ".sh"), int64(size), strings.NewReader(""))
	})
}
