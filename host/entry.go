package host

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/tetratelabs/wazero"
	"golang.org/x/sys/cpu"

	"aromba/host/rewrite"
	"aromba/sdk/abi"
)

// An entry is a folder with a module's outline, wazero's machine code for the whole module, and a
// seal over both. The seal is written last, and a folder that does not match it is built anew, so
// nothing needs to be synced.
//
// wazero validates a module before it looks for its machine code, which would be half of the time
// that loading takes. So the machine code is filed as the outline's.
type entry struct{ folder, digest string }

const (
	moduleFile = "module"
	sealFile   = "seal"
)

// toolchain names all that an entry depends on, beside its module.
var toolchain = sync.OnceValue(func() string {
	versions := fmt.Sprintf("abi %d rewrite %d", abi.Version, rewrite.Version)
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, library := range build.Deps {
			if library.Path == "github.com/tetratelabs/wazero" {
				versions += " wazero " + library.Version
			}
		}
	}
	return versions
})

// onlyInterprets is where wazero falls back to its interpreter. That has no machine code to keep, and
// would run an outline as if it were the module.
var onlyInterprets = runtime.GOARCH == "amd64" && !cpu.X86.HasSSE41

func (e entry) read(name string) (*code, error) {
	if onlyInterprets || !e.intact() {
		return nil, fs.ErrNotExist
	}
	return e.open(name)
}

func (e entry) open(name string) (*code, error) {
	file, err := os.Open(filepath.Join(e.folder, moduleFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var outline rewrite.Module
	if err := gob.NewDecoder(file).Decode(&outline); err != nil {
		return nil, err
	}
	// If wazero finds no machine code, as on another processor, it must not make some from the outline.
	findOnly, cancel := context.WithCancel(context.Background())
	cancel()
	return compile(findOnly, name, &outline, e.folder)
}

func (e entry) write(ctx context.Context, name string, rewritten *rewrite.Module) (*code, error) {
	if onlyInterprets {
		return nil, errors.New(`this processor lacks SSE4.1, so skills are interpreted; "aromba doctor" says what to do`)
	} else if err := errors.Join(os.RemoveAll(e.folder), os.MkdirAll(e.folder, 0o700)); err != nil {
		return nil, err
	}
	built, err := compile(ctx, name, rewritten, e.folder)
	if err == nil {
		if err = e.finish(ctx, name, *rewritten); err == nil {
			return built, nil
		}
		built.close()
	}
	os.RemoveAll(e.folder)
	return nil, err
}

// finish adds the outline and the seal to a folder that has the machine code.
func (e entry) finish(ctx context.Context, name string, outline rewrite.Module) error {
	outline.Wasm, outline.Outline = outline.Outline, nil
	whole := e.machineCode()
	// Compiling the outline shows under which name wazero will look for it.
	traps, err := compile(ctx, name, &outline, e.folder)
	if err != nil {
		return err
	}
	traps.close()
	wanted := slices.DeleteFunc(e.machineCode(), func(path string) bool { return slices.Contains(whole, path) })
	if len(whole) != 1 || len(wanted) != 1 {
		return fmt.Errorf("wazero has kept no machine code for %s", name)
	}
	var encoded bytes.Buffer
	if err := errors.Join(os.Rename(whole[0], wanted[0]), gob.NewEncoder(&encoded).Encode(outline),
		os.WriteFile(filepath.Join(e.folder, moduleFile), encoded.Bytes(), 0o600)); err != nil {
		return err
	}
	seal, err := e.seal()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(e.folder, sealFile), seal, 0o600)
}

func (e entry) machineCode() []string {
	paths, _ := fs.Glob(os.DirFS(e.folder), "*/*")
	for i, path := range paths {
		paths[i] = filepath.Join(e.folder, path)
	}
	return paths
}

// intact says whether the folder holds this module, undamaged.
func (e entry) intact() bool {
	written, err := os.ReadFile(filepath.Join(e.folder, sealFile))
	if err != nil {
		return false
	}
	// A new version of wazero makes itself a new subfolder, which breaks the seal as it should.
	if _, err := wazero.NewCompilationCacheWithDir(e.folder); err != nil {
		return false
	}
	seal, err := e.seal()
	return err == nil && bytes.Equal(seal, written)
}

// seal names the version and sums every other file. wazero's own sum leaves out the offsets that
// it jumps to. A CRC is enough: whoever can forge one here already runs as this process.
func (e entry) seal() ([]byte, error) {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	folder := os.DirFS(e.folder)
	err := fs.WalkDir(folder, ".", func(path string, found fs.DirEntry, err error) error {
		if err != nil || path == sealFile {
			return err
		}
		io.WriteString(sum, path)
		if found.IsDir() {
			return nil
		}
		file, err := folder.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(sum, file)
		return err
	})
	return fmt.Appendf(nil, "%s sha256 %s crc %08x\n", toolchain(), e.digest, sum.Sum32()), err
}
