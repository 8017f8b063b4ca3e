package host

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/tetratelabs/wazero"

	"aromba/host/rewrite"
	"aromba/sdk/abi"
)

// A cache has a folder for each name, which holds one version: the rewritten module, wazero's
// machine code, and a seal over both. The seal is written last, and a folder that does not match
// it is built anew, so nothing needs to be synced.
type cache struct {
	folder string
	// turn lets one module compile at a time, since each takes tens of megabytes.
	turn chan struct{}
}

const (
	moduleFile = "module"
	sealFile   = "seal"
	// keepUnused is how long the cache remembers a skill, which may have been removed.
	keepUnused = 30 * 24 * time.Hour
)

var entryName = regexp.MustCompile(`^module-[0-9a-f]{32}$`)

func openCache(folder string) (*cache, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the folder for compiled skills: %w", err)
	}
	// What cannot be removed now only takes space until the next start.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entryName.MatchString(entry.Name()) && time.Since(info.ModTime()) > keepUnused {
			os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
	return &cache{folder: folder, turn: make(chan struct{}, 1)}, nil
}

// An entry is the folder of one name.
type entry struct{ folder, digest string }

func (c *cache) entry(module Module) entry {
	name := sha256.Sum256([]byte(module.Name))
	return entry{filepath.Join(c.folder, fmt.Sprintf("module-%x", name[:16])), module.Digest}
}

// fill makes sure that the cache holds a module.
func (c *cache) fill(ctx context.Context, module Module) error {
	if c.entry(module).intact() {
		return nil
	}
	defer returnMemory()
	return c.build(ctx, module, func(rewritten *rewrite.Module) error {
		built, err := c.entry(module).write(ctx, module.Name, rewritten)
		if err == nil {
			built.close()
		}
		return err
	})
}

// get returns a module's code, and caches it if it can. A full disk does not stop it,
// because that is when the owner needs the skill that says why.
func (c *cache) get(ctx context.Context, module Module) (built *code, err error) {
	entry := c.entry(module)
	if built, err = entry.read(ctx, module.Name); err == nil {
		return built, nil
	}
	err = c.build(ctx, module, func(rewritten *rewrite.Module) (err error) {
		built, err = entry.write(ctx, module.Name, rewritten)
		if err != nil && ctx.Err() == nil && !errors.Is(err, abi.Limit) {
			built, err = compile(ctx, module.Name, rewritten, "")
		}
		return err
	})
	go returnMemory()
	return built, err
}

// build checks and rewrites the original, and hands it to finish.
func (c *cache) build(ctx context.Context, module Module, finish func(*rewrite.Module) error) error {
	return withTurn(ctx, c.turn, func() error {
		original, err := module.Bytes(ctx)
		if err != nil {
			return fmt.Errorf("cannot get the module of %s: %w", module.Name, err)
		}
		if fmt.Sprintf("%x", sha256.Sum256(original)) != module.Digest {
			return unusable(module.Name, errors.New("it does not have the SHA-256 that the skill came with"))
		}
		rewritten, err := rewrite.Rewrite(original)
		if err == nil {
			err = checkInterface(rewritten)
		}
		if err != nil {
			return unusable(module.Name, err)
		}
		return finish(rewritten)
	})
}

func unusable(name string, reason error) error {
	kind, advice := abi.Invalid, "build or install the skill again"
	if _, tooLarge := errors.AsType[*rewrite.CapError](reason); tooLarge {
		kind, advice = abi.Limit, "make it smaller"
	}
	return &abi.Error{Kind: kind, Message: fmt.Sprintf("the module of %s cannot be used: %s; %s", name, printable(reason.Error()), advice)}
}

func (e entry) read(ctx context.Context, name string) (*code, error) {
	if !e.intact() {
		return nil, fs.ErrNotExist
	}
	encoded, err := os.ReadFile(filepath.Join(e.folder, moduleFile))
	if err != nil {
		return nil, err
	}
	var rewritten rewrite.Module
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&rewritten); err != nil {
		return nil, err
	}
	return compile(ctx, name, &rewritten, e.folder)
}

func (e entry) write(ctx context.Context, name string, rewritten *rewrite.Module) (built *code, err error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(rewritten); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			os.RemoveAll(e.folder)
		}
	}()
	if err := errors.Join(os.RemoveAll(e.folder), os.MkdirAll(e.folder, 0o700)); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(e.folder, moduleFile), encoded.Bytes(), 0o600); err != nil {
		return nil, err
	}
	if built, err = compile(ctx, name, rewritten, e.folder); err != nil {
		return nil, err
	}
	seal, err := e.seal()
	if err == nil {
		err = os.WriteFile(filepath.Join(e.folder, sealFile), seal, 0o600)
	}
	if err != nil {
		built.close()
		return nil, err
	}
	return built, nil
}

// intact says whether the folder holds this version, undamaged, and marks it as used if so.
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
	if err != nil || !bytes.Equal(seal, written) {
		return false
	}
	os.Chtimes(e.folder, time.Time{}, time.Now())
	return true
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
		if io.WriteString(sum, path); found.IsDir() {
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
	return fmt.Appendf(nil, "abi %d rewrite %d sha256 %s crc %08x\n", abi.Version, rewrite.Version, e.digest, sum.Sum32()), err
}
