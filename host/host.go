// Package host runs the WebAssembly modules of skills.
package host

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"aromba/sdk/abi"
)

// A Module names a skill's WebAssembly file.
type Module struct {
	Name   string
	Digest string
	Bytes  func(context.Context) ([]byte, error)
}

// Limits are the caps that a manifest can raise.
type Limits struct {
	Time   time.Duration
	Memory int64
}

// Forward carries one request to the Warden and returns the encoded abi.Reply.
type Forward func(ctx context.Context, request string, arguments []byte) ([]byte, error)

// A Host runs modules.
type Host struct {
	runtime wazero.Runtime
	mutex   sync.Mutex
	loaded  map[string]wazero.CompiledModule
}

type call struct {
	forward        Forward
	pending, reply []byte
}

// New returns a host that keeps compiled code in cacheFolder.
func New(cacheFolder string, idle time.Duration) (*Host, error) {
	ctx := context.Background()
	cache, err := wazero.NewCompilationCacheWithDir(cacheFolder)
	if err != nil {
		return nil, err
	}
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(cache))
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)
	_, err = runtime.NewHostModuleBuilder("aromba_v1").
		NewFunctionBuilder().WithFunc(func(ctx context.Context, m api.Module, name, nameLength, arguments, length uint32) uint32 {
		c := ctx.Value(runtime).(*call)
		request, _ := m.Memory().Read(name, nameLength)
		raw, _ := m.Memory().Read(arguments, length)
		var err error
		if c.pending, err = c.forward(ctx, string(request), raw); err != nil {
			panic(err)
		}
		return uint32(len(c.pending))
	}).Export("request").
		NewFunctionBuilder().WithFunc(func(ctx context.Context, m api.Module, buffer uint32) {
		m.Memory().Write(buffer, ctx.Value(runtime).(*call).pending)
	}).Export("receive").
		NewFunctionBuilder().WithFunc(func(ctx context.Context, m api.Module, reply, length uint32) {
		raw, _ := m.Memory().Read(reply, length)
		ctx.Value(runtime).(*call).reply = slices.Clone(raw)
	}).Export("finish").Instantiate(ctx)
	return &Host{runtime: runtime, loaded: map[string]wazero.CompiledModule{}}, err
}

// Close unloads every module.
func (h *Host) Close() error { return h.runtime.Close(context.Background()) }

// Call runs one tool or command in a new instance.
func (h *Host) Call(ctx context.Context, module Module, limits Limits, message abi.Call, forward Forward) (abi.Reply, error) {
	compiled, err := h.load(ctx, module)
	if err != nil {
		return abi.Reply{}, err
	}
	c := &call{forward: forward}
	if c.pending, err = json.Marshal(message); err != nil {
		return abi.Reply{}, err
	}
	ctx = context.WithValue(ctx, h.runtime, c)
	instance, err := h.runtime.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithName("").
		WithStartFunctions("_initialize").WithSysWalltime().WithSysNanotime().WithRandSource(rand.Reader))
	if err != nil {
		return abi.Reply{}, err
	}
	defer instance.Close(ctx)
	if _, err := instance.ExportedFunction("aromba_call").Call(ctx, uint64(len(c.pending))); err != nil {
		return abi.Reply{}, err
	}
	return abi.DecodeReply(c.reply)
}

// Load makes a module ready ahead of a call.
func (h *Host) Load(ctx context.Context, module Module) error {
	_, err := h.load(ctx, module)
	return err
}

// Compile fills the disk cache.
func (h *Host) Compile(ctx context.Context, module Module) error { return h.Load(ctx, module) }

// Loaded returns the names of the modules in memory.
func (h *Host) Loaded() []string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Sorted(maps.Keys(h.loaded))
}

func (h *Host) load(ctx context.Context, module Module) (wazero.CompiledModule, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if compiled := h.loaded[module.Name]; compiled != nil {
		return compiled, nil
	}
	original, err := module.Bytes(ctx)
	if err != nil {
		return nil, err
	}
	compiled, err := h.runtime.CompileModule(ctx, original)
	if err == nil {
		h.loaded[module.Name] = compiled
	}
	return compiled, err
}
