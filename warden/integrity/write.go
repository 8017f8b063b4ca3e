package integrity

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
)

// headroom is how much a file can grow on a full disk.
const headroom = 64 << 10

// Write seals a JSON object or a TOML document, and replaces the file at path so that a crash leaves
// the old content or the new, whole. An edit that it would overwrite is set aside first.
func Write(path string, content []byte) error {
	writing.Lock()
	defer writing.Unlock()
	p, err := readPair(path)
	if err != nil {
		return err
	}
	return p.write(content)
}

// Complete makes the copy that a crash or a full disk has left out. It seals a file from an older
// Aromba as it is, and an absent one as empty, so a JSON file must have been written first.
func Complete(path string) error {
	writing.Lock()
	defer writing.Unlock()
	p, err := readPair(path)
	if err != nil || p.isEdited() || p.begun && p.spare.sound && p.spare.isCopy && p.spare.serial == p.file.serial {
		return err
	}
	return p.write(p.file.content)
}

func (p pair) write(content []byte) error { return take(p.steps(content)) }

func take(steps []func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// steps write into the spare and swap the two. Neither ever gives up a block, since whatever is
// filling the disk would take it.
func (p pair) steps(content []byte) (steps []func() error) {
	if p.isEdited() {
		steps = p.settingAside()
	}
	next := version{content: content, serial: p.best().serial + 1}
	return append(steps,
		func() error { return overwrite(p.path+spare, next.sealed(p.path)) },
		func() error {
			// There is nothing to swap with the first time, and a few filesystems cannot.
			if unix.Renameat2(unix.AT_FDCWD, p.path+spare, unix.AT_FDCWD, p.path, unix.RENAME_EXCHANGE) == nil {
				return nil
			}
			return os.Rename(p.path+spare, p.path)
		},
		func() error { return layout.SyncFolder(filepath.Dir(p.path)) },
		// The write has been made, so the rest cannot fail it.
		func() error {
			next.isCopy = true
			overwrite(p.path+spare, next.sealed(p.path))
			return nil
		},
		func() error {
			if !p.begun {
				os.WriteFile(p.path+begun, nil, 0o600)
			}
			return nil
		})
}

// overwrite fills a file with content and then spaces, and holds room for more.
func overwrite(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// Where this fails, the write itself will tell whether there is room.
	unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, int64(len(content)+headroom))
	_, err = file.Write(append(content, bytes.Repeat([]byte{' '}, max(0, int(info.Size())-len(content)))...))
	return errors.Join(err, file.Sync())
}
