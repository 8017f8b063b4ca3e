package author

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"aromba/warden/packages"
)

const (
	maxWatchedFolders = 2_000
	// settle is how long a save may pause between its steps, such as moving the old file aside.
	settle = 5 * time.Millisecond
)

// A watcher follows every folder of a skill's source.
type watcher struct {
	source  Source
	inotify int
	folders map[int32]string
}

// Watch reports each save under the source until ctx ends. Saves that nobody has taken yet count as one.
func (s Source) Watch(ctx context.Context) (<-chan struct{}, error) {
	inotify, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be watched (%w); close other watchers, or raise fs.inotify.max_user_instances", s.Folder, err)
	}
	events := os.NewFile(uintptr(inotify), "inotify")
	w := &watcher{source: s, inotify: inotify, folders: map[int32]string{}}
	// The slash leads through a link to the folder.
	if err := w.add(s.Folder + "/"); err != nil {
		events.Close()
		return nil, err
	}
	saves := make(chan struct{}, 1)
	context.AfterFunc(ctx, func() { events.Close() })
	go func() {
		for buffer := make([]byte, 64<<10); ; {
			switch length, err := events.Read(buffer); {
			case errors.Is(err, os.ErrDeadlineExceeded):
				events.SetReadDeadline(time.Time{})
				select {
				case saves <- struct{}{}:
				default:
				}
			case err != nil:
				return
			case w.notice(buffer[:length]):
				events.SetReadDeadline(time.Now().Add(settle))
			}
		}
	}()
	return saves, nil
}

func (w *watcher) add(top string) error {
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // what cannot be read is not built from
		} else if path != top && w.ignores(path) {
			return fs.SkipDir
		} else if len(w.folders) >= maxWatchedFolders {
			return fmt.Errorf("%s has over %d folders to watch; keep only the skill's source in it", w.source.Folder, maxWatchedFolders)
		}
		watch, err := unix.InotifyAddWatch(w.inotify, path, unix.IN_CLOSE_WRITE|unix.IN_MOVE|unix.IN_CREATE|unix.IN_DELETE)
		if err == nil {
			w.folders[int32(watch)] = path
		} else if err == unix.ENOSPC {
			return fmt.Errorf("%s cannot be watched; raise fs.inotify.max_user_watches", path)
		}
		return nil
	})
}

// notice takes in the kernel's events, and reports whether any was a save.
func (w *watcher) notice(events []byte) (saved bool) {
	for len(events) > 0 {
		var event unix.InotifyEvent
		head, _ := binary.Decode(events, binary.NativeEndian, &event)
		path := filepath.Join(w.folders[event.Wd], string(bytes.TrimRight(events[head:][:event.Len], "\x00")))
		events = events[head+int(event.Len):]
		switch {
		case event.Mask&unix.IN_Q_OVERFLOW != 0:
			path = w.source.Folder + "/" // any new folder may have been missed
		case event.Mask&unix.IN_IGNORED != 0:
			delete(w.folders, event.Wd)
			continue
		case event.Mask == unix.IN_CREATE, w.ignores(path): // a new file counts once it is closed
			continue
		}
		if err := w.add(path); err != nil {
			log.Print(err)
		}
		saved = true
	}
	return saved
}

// ignores reports whether a path is an editor's scratch, or comes of building or packing.
func (w *watcher) ignores(path string) bool {
	name := filepath.Base(path)
	const vimProbe = "4913"
	return strings.ContainsAny(name[:1], ".#") || strings.HasSuffix(name, "~") || name == vimProbe ||
		slices.Contains([]string{".new", ".tmp", ".swp", packageSuffix, packages.SignatureSuffix}, filepath.Ext(name)) ||
		filepath.Dir(path) == filepath.Clean(w.source.Folder) && slices.Contains(w.source.language().outputs, name)
}
