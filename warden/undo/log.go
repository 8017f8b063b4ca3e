package undo

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A record is a line of a run's log. Its paths are as they were at that moment, and are bytes
// because a name need not be UTF-8.
type record struct {
	Kind kind
	Path []byte
	id

	To    []byte `json:",omitempty"` // where it moved
	Other uint64 `json:",omitempty"` // the inode that it was exchanged with
	Slot  int    `json:",omitempty"` // its name in the vault
	Bytes int64  `json:",omitempty"` // its length when its times were noted
	Link  bool   `json:",omitempty"` // it was created as another name of a file
	// Parent and ParentOwner tell the folder that it was removed from.
	Parent      uint64 `json:",omitempty"`
	ParentOwner uint32 `json:",omitempty"`

	// Content is the digest of a program that has special rights.
	Content string `json:",omitempty"`

	Attributes *attributes     `json:",omitempty"`
	Times      []unix.Timespec `json:",omitempty"`
}

// slotName is the record's name in the vault. It ends as the file's path does, so that the owner can
// tell what it is. A long name is also quicker on ext4, which searches each block of a folder in turn.
func (r record) slotName() string {
	const longest = 120
	tail := string(r.Path[max(0, len(r.Path)-longest):])
	return strconv.Itoa(r.Slot) + strings.Map(func(r rune) rune {
		if r == '/' || r <= ' ' || r > '~' {
			return '_'
		}
		return r
	}, tail)
}

// An id is a file, whatever its names. Vault stands for its filesystem, whose device number could
// change with a reboot.
type id struct {
	Vault int `json:",omitempty"`
	Inode uint64
}

type kind string

const (
	// A file's or folder's times are noted once, before the first change that could alter them.
	noted     kind = "noted"
	adjusted  kind = "adjusted"
	edited    kind = "edited"
	creating  kind = "creating" // its inode is not known yet
	created   kind = "created"
	removed   kind = "removed" // a folder has Attributes, and anything else a Slot
	moved     kind = "moved"
	exchanged kind = "exchanged"
)

// eachLine passes every whole line of a file to visit, with where it begins. It returns where the
// last one ends.
func eachLine(file *os.File, from int64, visit func(at int64, line []byte) error) (end int64, err error) {
	reader := bufio.NewReader(io.NewSectionReader(file, from, 1<<62))
	for end = from; ; {
		line, err := reader.ReadBytes('\n')
		if err == io.EOF {
			return end, nil
		} else if err == nil {
			err = visit(end, line)
		}
		if err != nil {
			return end, err
		}
		end += int64(len(line))
	}
}

// eachValue is eachLine for lines of JSON.
func eachValue[Value any](file *os.File, from int64, visit func(Value) error) (end int64, err error) {
	return eachLine(file, from, func(_ int64, line []byte) error {
		var value Value
		if err := json.Unmarshal(line, &value); err != nil {
			return err
		}
		return visit(value)
	})
}

// removedInode reads, without decoding it, the line for a file that was moved into the vault.
func removedInode(line []byte) (inode uint64, ok bool) {
	_, rest, _ := bytes.Cut(line, []byte(`"Inode":`))
	digits, _, hasSlot := bytes.Cut(rest, []byte(`,"Slot":`))
	inode, err := strconv.ParseUint(string(digits), 10, 64)
	return inode, err == nil && hasSlot && bytes.HasPrefix(line, []byte(`{"Kind":"`+removed+`"`))
}

// lineBefore returns the record that ends at end, and where it begins.
func lineBefore(file *os.File, end int64) (r record, start int64, err error) {
	for length := int64(512); ; length *= 4 {
		tail := make([]byte, min(length, end))
		if _, err := file.ReadAt(tail, end-int64(len(tail))); err != nil {
			return r, 0, err
		}
		at := len(tail) - 1
		for at > 0 && tail[at-1] != '\n' {
			at--
		}
		if at > 0 || length >= end {
			return r, end - int64(len(tail)-at), json.Unmarshal(tail[at:], &r)
		}
	}
}

func appendLine(lines []byte, value any) []byte {
	line, _ := json.Marshal(value)
	return append(append(lines, line...), '\n')
}
