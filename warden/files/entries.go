package files

import (
	"bytes"
	"context"
	"encoding/binary"
	"iter"
	"sync"

	"golang.org/x/sys/unix"
)

// An Entry is what the kernel's listing of a folder says of one name, without a stat.
type Entry struct {
	// Name lies in the listing, and lasts only as long.
	Name   []byte
	Number uint64
	// Kind is a DT_ constant. A few filesystems leave it unknown.
	Kind byte
}

var listings = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Entries returns those of a folder but for "." and "..", until ctx ends or with a last error. It
// reads them in batches, so that memory does not grow with the folder's size.
func Entries(ctx context.Context, folder int) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		listing := listings.Get().(*[32 << 10]byte)
		defer listings.Put(listing)
		for ctx.Err() == nil {
			length, err := unix.Getdents(folder, listing[:])
			if err != nil {
				yield(Entry{}, err)
			}
			if length <= 0 {
				return
			}
			for rest := listing[:length]; len(rest) > 0; {
				// A struct linux_dirent64.
				number, size, kind := binary.NativeEndian.Uint64(rest), binary.NativeEndian.Uint16(rest[16:]), rest[18]
				name, _, _ := bytes.Cut(rest[19:size], []byte{0})
				rest = rest[size:]
				if string(name) != "." && string(name) != ".." && !yield(Entry{name, number, kind}, nil) {
					return
				}
			}
		}
	}
}
