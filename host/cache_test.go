package host

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// counted returns the module, and how often its bytes have been asked for.
func counted(module Module) (Module, *int) {
	count, bytes := new(int), module.Bytes
	module.Bytes = func(ctx context.Context) ([]byte, error) { *count++; return bytes(ctx) }
	return module, count
}

func filesIn(folder string) (paths []string) {
	filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	})
	return paths
}

func TestAModuleIsCompiledOnce(t *testing.T) {
	folder := t.TempDir()
	module, fetches := counted(saying(t, "cached", "hello"))
	for range 2 {
		h := newHost(t, folder, time.Hour)
		if err := h.Compile(t.Context(), module); err != nil || len(h.Loaded()) > 0 {
			t.Fatalf("loaded %q, %v", h.Loaded(), err)
		}
		wantAnswer(t, h, module, "hello")
	}
	if *fetches != 1 {
		t.Errorf("the bytes were fetched %d times", *fetches)
	}
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	folder := t.TempDir()
	module, fetches := counted(saying(t, "damaged", "hello"))
	wantAnswer(t, newHost(t, folder, time.Hour), module, "hello")
	for _, path := range filesIn(folder) {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// In wazero's file, byte 20 lies among the offsets of the functions.
		flipped := slices.Clone(content)
		flipped[20] ^= 0x10
		for _, damaged := range [][]byte{nil, content[:len(content)/2], flipped} {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			*fetches = 0
			for range 2 {
				wantAnswer(t, newHost(t, folder, time.Hour), module, "hello")
			}
			if *fetches != 1 {
				t.Errorf("after damage to %s the bytes were fetched %d times", path, *fetches)
			}
		}
	}
}

func TestACacheThatCannotBeWrittenStopsNoCall(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "cache")
	h, module := newHost(t, folder, time.Hour), saying(t, "homeless", "hello")
	if os.Remove(folder) != nil || os.WriteFile(folder, nil, 0o600) != nil {
		t.Fatal("cannot put a file in the cache's place")
	}
	if err := h.Compile(t.Context(), module); err == nil {
		t.Error("Compile claims to have filled the cache")
	}
	wantAnswer(t, h, module, "hello")
}

func TestTheCacheDoesNotGrow(t *testing.T) {
	folder := t.TempDir()
	h := newHost(t, folder, time.Hour)
	removed := saying(t, "removed", "")
	wantAnswer(t, h, removed, "")
	each := len(filesIn(folder))
	for version := range 4 {
		wantAnswer(t, h, saying(t, "../rebuilt", fmt.Sprint(version)), fmt.Sprint(version))
	}
	if files := filesIn(folder); len(files) != 2*each {
		t.Errorf("two skills left %q", files)
	}
	if err := os.Chtimes(h.cache.entry(removed).folder, time.Time{}, time.Now().Add(-keepUnused-time.Hour)); err != nil {
		t.Fatal(err)
	}
	newHost(t, folder, time.Hour)
	if files := filesIn(folder); len(files) != each {
		t.Errorf("one skill in use left %q", files)
	}
}
