package undo

import (
	"strings"
	"testing"
)

func FuzzRemovedInodeAgreesWithTheRecord(f *testing.F) {
	f.Add(true, []byte(`"Inode":1,"Slot":`), 2, uint64(77), 3)
	f.Add(false, []byte("/a"), 0, uint64(1), 1)
	f.Fuzz(func(t *testing.T, isRemoved bool, path []byte, vault int, inode uint64, slot int) {
		r := record{Kind: edited, Path: path, id: id{vault, inode}, Slot: slot}
		if isRemoved {
			r.Kind = removed
		}
		if got, ok := removedInode(appendLine(nil, r)); ok != (isRemoved && slot != 0) || ok && got != inode {
			t.Errorf("%+v gives %d, %t", r, got, ok)
		}
		if name := r.slotName(); len(name) > 255 || strings.ContainsAny(name, "/\x00") {
			t.Errorf("its slot is %q", name)
		}
	})
}
