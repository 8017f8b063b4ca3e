package disk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWhatIsPutInAFilesPlaceIsRefused(t *testing.T) {
	top := t.TempDir()
	in := func(name string) string { return filepath.Join(top, name) }
	if err := errors.Join(os.WriteFile(in("file"), nil, 0o600), os.Symlink(top, in("link")), unix.Mkfifo(in("pipe"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := OpenPlain(unix.AT_FDCWD, in("link/file"), unix.O_PATH); err != unix.ELOOP {
		t.Errorf("a file behind a link: %v", err)
	}
	if _, err := OpenFolder(unix.AT_FDCWD, in("link")); err != unix.ENOTDIR {
		t.Errorf("a link to a folder: %v", err)
	}
	for name, want := range map[string]error{"file": nil, "pipe": ErrIrregular, ".": ErrIrregular, "link": unix.ELOOP} {
		file, _, err := OpenRegular(in(name), unix.O_NOFOLLOW)
		if file.Close(); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}
