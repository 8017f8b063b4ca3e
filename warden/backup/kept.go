package backup

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aromba/internal/archive"
	"aromba/internal/layout"
)

// What a restore replaces is kept in the Warden's folders, under a name with this beginning.
const keptPrefix = "replaced-"

// keep returns where what is replaced will be. That is a backup, unless none can be made of it.
func (r Restore) keep(ctx context.Context) (string, error) {
	if !r.Home.IsUsed() {
		return "", nil
	}
	kept := filepath.Join(r.Home.WardenData(), keptPrefix+time.Now().UTC().Format("20060102-150405.000"))
	file, err := os.OpenFile(kept+keptAsBackup, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	if errors.Join(Pack(ctx, r.Home, file), file.Sync(), file.Close()) != nil {
		return kept, errors.Join(ctx.Err(), os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// ForgetKeys takes the Worker's files out of all that restores have kept, since any of them may hold a model's key.
func ForgetKeys(home layout.Home) (err error) {
	for folder, workers := range map[string]string{home.WardenConfig(): home.WorkerConfig(), home.WardenData(): home.WorkerData()} {
		entries, unread := os.ReadDir(folder)
		err = errors.Join(err, unread)
		for _, entry := range entries {
			switch path := filepath.Join(folder, entry.Name()); {
			case !strings.HasPrefix(entry.Name(), keptPrefix):
			case entry.IsDir():
				err = errors.Join(err, os.RemoveAll(filepath.Join(path, filepath.Base(workers))))
			case dropWorkersFiles(path) != nil:
				err = errors.Join(err, os.RemoveAll(path))
			}
		}
	}
	return err
}

func dropWorkersFiles(path string) error {
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	// One that has been through a Cut is only read, which needs no room on the disk.
	errHolds := errors.New("it holds a file of the Worker's")
	err = archive.Walk(from, maxBytes, maxEntries, func(entry *tar.Header, _ io.Reader) error {
		if workersFiles[entry.Name] > 0 {
			return errHolds
		}
		return nil
	})
	if !errors.Is(err, errHolds) {
		return err
	} else if _, err := from.Seek(0, io.SeekStart); err != nil {
		return err
	}
	to, err := os.OpenFile(filepath.Join(filepath.Dir(path), "repacking"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(to.Name())
	packed := archive.NewQuickWriter(to)
	err = archive.Walk(from, maxBytes, maxEntries, func(entry *tar.Header, content io.Reader) error {
		if workersFiles[entry.Name] > 0 {
			return nil
		}
		return packed.Copy(entry.Name, 0o600, entry.Size, content)
	})
	if err := errors.Join(err, packed.Close(), to.Sync(), to.Close()); err != nil {
		return err
	}
	return os.Rename(to.Name(), path)
}
