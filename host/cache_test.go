package host

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"aromba/sdk/abi"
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
		if err := h.Compile(t.Context(), module); err != nil || len(h.loaded()) > 0 {
			t.Fatalf("loaded %q, %v", h.loaded(), err)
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

func TestTheCacheHoldsWhatIsKept(t *testing.T) {
	folder := t.TempDir()
	h := newHost(t, folder, time.Hour)
	kept, twin := saying(t, "kept", "same"), saying(t, "../twin", "same")
	wantAnswer(t, h, kept, "same")
	each := len(filesIn(folder))
	wantAnswer(t, h, twin, "same")
	if files := filesIn(folder); len(files) != each {
		t.Errorf("two skills with the same bytes left %q", files)
	}
	gone := saying(t, "gone", "other")
	wantAnswer(t, h, gone, "other")
	if err := h.Keep(t.Context(), []Module{kept}); err != nil || len(filesIn(folder)) != each || !h.Compiled(kept) || h.Compiled(gone) {
		t.Errorf("one skill left %q, %v", filesIn(folder), err)
	}
	if loaded := h.loaded(); !slices.Equal(loaded, []string{"kept"}) {
		t.Errorf("%q are still loaded", loaded)
	}
}

func TestACandidateLeavesTheVersionInUseAlone(t *testing.T) {
	folder := t.TempDir()
	h := newHost(t, folder, time.Hour)
	broken := moduleOf("upgraded", assemble(t, skillText(`(func (export "_initialize") unreachable)`, "")))
	if err := h.Check(t.Context(), broken, Limits{}); err != nil || len(filesIn(folder)) > 0 {
		t.Errorf("a check ran the module or left %q: %v", filesIn(folder), err)
	}
	wantError(t, h.Check(t.Context(), broken, Limits{Memory: 1 << 10}), abi.Limit, "memory cap")
	wantError(t, h.Check(t.Context(), moduleOf("odd", []byte("#!/bin/sh")), Limits{}), abi.Invalid, "the module of odd cannot be used")

	old, fetches := counted(saying(t, "upgraded", "old"))
	wantAnswer(t, h, old, "old")
	wantError(t, h.Try(t.Context(), broken, Limits{}), abi.Failed, "unreachable")
	next := saying(t, "upgraded", "new")
	if err := h.Try(t.Context(), next, Limits{}); err != nil || !h.Compiled(next) {
		t.Errorf("a good candidate is not in the cache: %v", err)
	}
	wantAnswer(t, h, old, "old")
	wantAnswer(t, newHost(t, folder, time.Hour), old, "old")
	if *fetches != 1 {
		t.Errorf("the old version was built %d times", *fetches)
	}
}

func TestAnOutlineIsNeverCompiledInPlaceOfItsModule(t *testing.T) {
	h, module := newHost(t, t.TempDir(), time.Hour), saying(t, "moved", "hello")
	entry := h.cache.entry(module)
	if err := h.Compile(t.Context(), module); err != nil {
		t.Fatal(err)
	}
	// On another processor, wazero looks for another name in a folder whose seal is whole.
	if err := os.Rename(entry.machineCode()[0], entry.machineCode()[0]+"-other"); err != nil {
		t.Fatal(err)
	}
	seal, err := entry.seal()
	if err != nil || os.WriteFile(filepath.Join(entry.folder, sealFile), seal, 0o600) != nil {
		t.Fatal("cannot seal the folder: ", err)
	}
	wantAnswer(t, h, module, "hello")
}

// A virtual machine can be moved to such a processor, with its cache.
func TestAProcessorWithoutSSE41InterpretsTheWholeModule(t *testing.T) {
	module, folder := saying(t, "moved", "hello"), os.Getenv("FILLED_CACHE")
	if folder != "" {
		wantAnswer(t, newHost(t, folder, time.Hour), module, "hello")
		return
	}
	folder = t.TempDir()
	wantAnswer(t, newHost(t, folder, time.Hour), module, "hello")
	again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), "FILLED_CACHE="+folder, "GODEBUG=cpu.sse41=off")
	if output, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
