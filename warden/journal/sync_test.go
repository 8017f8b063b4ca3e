package journal

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/internal/wire"
)

// A null device, here one of the test's own, can be written but not synced.
func TestALineThatCannotBeSyncedIsRefused(t *testing.T) {
	testbed.NeedRoot(t)
	d := newDesk(t)
	d.add(1)
	today := d.file.Name()
	testbed.Must(t, d.file.Close(), os.Remove(today), unix.Mknod(today, unix.S_IFCHR|0o600, int(unix.Mkdev(1, 3))))
	var err error
	if d.file, err = os.OpenFile(today, os.O_WRONLY, 0); err != nil {
		corpus.Lacks(t, "the temporary folder allows no device")
	}
	if err := d.Add(wire.JournalLine{}); !errors.Is(err, unix.EINVAL) {
		t.Errorf("got %v", err)
	}
}
