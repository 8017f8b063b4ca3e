package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func FuzzAnyEditIsFoundAndCanBeBrowsed(f *testing.F) {
	f.Add(uint(10), uint(1), []byte("2"))
	f.Add(uint(200), uint(0), []byte("\n{\"number\":-1}\n"))
	f.Fuzz(func(t *testing.T, at, dropped uint, added []byte) {
		d := newDesk(t)
		d.add(3)
		pages, _ := filepath.Glob(d.path("*"))
		whole := d.content(pages[0])
		at %= uint(len(whole))
		edited := slices.Concat(whole[:at], added, whole[at+dropped%(uint(len(whole))-at):])
		testbed.Must(t, os.WriteFile(pages[0], edited, 0))
		// The chain covers each line, but not how it ends.
		isSame := bytes.HasPrefix(bytes.ReplaceAll(edited, []byte("\r\n"), []byte("\n")), whole[:len(whole)-1])
		if verdict, err := d.Verify(); err != nil || len(verdict.Faults) == 0 && !isSame {
			t.Errorf("%+v, %v for:\n%s", verdict, err, edited)
		}
		_, err := d.Browse(t.Context(), wire.JournalWish{}, func(text string) string { return text })
		testbed.Must(t, err)
	})
}
