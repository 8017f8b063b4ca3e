package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
)

// maxVolumes is the most older files of one log that are opened.
const maxVolumes = 1000

// A Log is a file and those that rotation has made of it.
type Log struct {
	// Volumes are in order, oldest first.
	Volumes []Volume
	// Hidden is set if an older file was passed over as secret, fenced, not granted or one too many.
	Hidden bool
}

// A Volume is one file of a log, judged as if it had been asked for by name.
type Volume struct {
	// Live is set for the file that has the log's own name.
	Live    bool
	Inode   uint64
	Written time.Time

	handle *handle
	name   string
}

func (l Log) Close() {
	for _, volume := range l.Volumes {
		volume.handle.close()
	}
}

// Log opens a log, and those of its older files that may be read.
func (v View) Log(name string) (Log, error) {
	for range 5 {
		log, settled, err := v.log(name)
		if err == nil && settled {
			return log, nil
		}
		log.Close()
		if err != nil {
			return Log{}, err
		}
	}
	return Log{}, wire.Errorf(wire.Failed, "%s is being rotated; try again in a moment", name)
}

// log also reports whether the files kept their names while they were being opened.
func (v View) log(name string) (log Log, settled bool, err error) {
	live, absent := v.volume(name)
	// Between a rotation and the next line, there may be older files only.
	landed, _ := Lands(path.Clean(name))
	if absent == nil {
		live.Live, landed = true, live.handle.path
		log.Volumes = []Volume{live}
	} else if !errors.Is(absent, wire.Missing) {
		return log, false, absent
	}
	names, err := v.olderNames(landed)
	log.Hidden = err != nil || len(names) > maxVolumes
	var numbered, dated []Volume
	for _, name := range names[max(0, len(names)-maxVolumes):] {
		if volume, err := v.volume(name.path); err != nil {
			log.Hidden = log.Hidden || !errors.Is(err, wire.Missing) && !errors.Is(err, wire.Invalid)
		} else if name.dated {
			dated = append(dated, volume)
		} else {
			numbered = append(numbered, volume)
		}
	}
	// Where the way of naming was changed, only the times tell which came first.
	if len(numbered) > 0 && len(dated) > 0 && dated[len(dated)-1].Written.Before(numbered[len(numbered)-1].Written) {
		numbered, dated = dated, numbered
	}
	log.Volumes = slices.Concat(numbered, dated, log.Volumes)
	if len(log.Volumes) == 0 {
		return log, false, absent
	}
	namesNow, _ := v.olderNames(landed)
	settled = slices.Equal(names, namesNow) && !slices.ContainsFunc(log.Volumes, Volume.moved)
	// A link among the older files may lead to another of them.
	seen := map[string]bool{landed: true}
	log.Volumes = slices.DeleteFunc(log.Volumes, func(volume Volume) bool {
		again := !volume.Live && seen[volume.handle.path]
		seen[volume.handle.path] = true
		if again {
			volume.handle.close()
		}
		return again
	})
	return log, settled, nil
}

func (v View) volume(name string) (Volume, error) {
	h, err := v.open(name, content)
	if err != nil {
		return Volume{}, err
	}
	if h.folder() {
		h.close()
		return Volume{}, wire.Errorf(wire.Invalid, "%s is a folder; name a log in it", name)
	}
	return Volume{Inode: h.stat.Ino, Written: time.Unix(h.stat.Mtim.Unix()), handle: h, name: name}, nil
}

func (v Volume) moved() bool {
	now, err := land(v.name)
	if err != nil {
		return true
	}
	defer now.close()
	return now.stat.Ino != v.Inode
}

// rotation matches what logrotate adds to a name: a number or a date, and a packer's ending.
var rotation = regexp.MustCompile(`^(?:\.(\d{1,4})|([-._]\d{4}[-._T\d]+\d))(?:\.(?:gz|bz2|xz|zst|lz4))?$`)

type olderName struct {
	path, age string
	dated     bool
}

// olderNames returns the numbered names and then the dated ones, each oldest first.
func (v View) olderNames(landed string) ([]olderName, error) {
	// The folder need not be granted: its names go no further, and each file is judged when it is opened.
	v.Grant = Anywhere
	folder, err := v.open(path.Dir(landed), content)
	if err != nil {
		return nil, err
	}
	defer folder.close()
	names, err := v.namesIn(folder)
	var numbered, dated []olderName
	for _, name := range names {
		if ending, ok := strings.CutPrefix(name, path.Base(landed)); !ok {
			continue
		} else if parts := rotation.FindStringSubmatch(ending); parts != nil && parts[1] != "" {
			numbered = append(numbered, olderName{path.Join(folder.path, name), parts[1], false})
		} else if parts != nil {
			dated = append(dated, olderName{path.Join(folder.path, name), parts[2], true})
		}
	}
	slices.SortStableFunc(numbered, func(a, b olderName) int { return cmp.Or(len(b.age)-len(a.age), cmp.Compare(b.age, a.age)) })
	slices.SortStableFunc(dated, func(a, b olderName) int { return cmp.Compare(a.age, b.age) })
	// While a file is being packed it is there twice, and the first is the whole one.
	return slices.CompactFunc(append(numbered, dated...), func(a, b olderName) bool { return a.age == b.age }), err
}

// From returns the volume's unpacked text from an offset on, and that offset. It is a later one
// if the first lies deep in a hole.
func (v Volume) From(ctx context.Context, offset int64) (_ io.ReadCloser, at int64, err error) {
	text, err := v.handle.text()
	if err != nil {
		return nil, 0, err
	}
	if text.gzipped {
		for skipped := int64(0); at < offset && err == nil; at += skipped {
			skipped, err = io.CopyN(io.Discard, text, min(offset-at, 1<<20))
			err = cmp.Or(ctx.Err(), err)
		}
	} else if at = max(offset, text.start-redact.Context); at > 0 || text.start > 0 {
		text.source = text.file
		_, err = text.file.Seek(at, io.SeekStart)
	}
	if err != nil && err != io.EOF {
		text.file.Close()
		return nil, 0, v.Failure(err)
	}
	return struct {
		io.Reader
		io.Closer
	}{text, text.file}, at, nil
}

// End returns the offset after the last newline, unless the volume is packed.
func (v Volume) End(ctx context.Context) (offset int64, packed bool, err error) {
	text, err := v.handle.text()
	if err != nil {
		return 0, false, err
	}
	defer text.file.Close()
	block := make([]byte, 32<<10)
	for end := v.handle.stat.Size; end > text.start && !text.gzipped; end = offset {
		offset = max(0, end-int64(len(block)))
		length, err := text.ReadAt(block[:end-offset], offset)
		if err = cmp.Or(ctx.Err(), err); err != nil && err != io.EOF {
			return 0, false, v.Failure(err)
		}
		if at := bytes.LastIndexByte(block[:length], '\n'); at >= 0 {
			return offset + int64(at) + 1, false, nil
		}
	}
	return 0, text.gzipped, nil
}

// Failure words an error in reading the volume.
func (v Volume) Failure(err error) error { return failure(v.name, err) }
