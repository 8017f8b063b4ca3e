package files

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// An Entry is what the kernel's listing of a folder says of one name, without a stat.
type Entry struct {
	// Name lies in the listing, and lasts only as long.
	Name   []byte
	Number uint64
	// Kind is a DT_ constant. A few filesystems leave it unknown.
	Kind byte
}

// Entries returns those in one batch of getdents, but for "." and "..".
func Entries(listing []byte) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for rest := listing; len(rest) > 0; {
			// A struct linux_dirent64.
			number, size, kind := binary.NativeEndian.Uint64(rest), binary.NativeEndian.Uint16(rest[16:]), rest[18]
			name, _, _ := bytes.Cut(rest[19:size], []byte{0})
			if rest = rest[size:]; string(name) != "." && string(name) != ".." && !yield(Entry{name, number, kind}) {
				return
			}
		}
	}
}
