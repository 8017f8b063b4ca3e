package host

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"aromba/host/rewrite"
	"aromba/sdk/abi"
)

// A program is a loaded module: its code, and the state that each call starts from.
type program struct {
	*code
	digest string
	users  int // guarded by the host's mutex

	image       *image
	memoryBytes int64
	globals     []uint64
	// initialized says that the state above is a snapshot. If not, it is only the module's data,
	// and each instance initializes itself.
	initialized bool

	// spare is the instance for the next call, and hot the pages that the first call wrote.
	spare      chan *instance
	preparing  atomic.Bool
	hot        atomic.Pointer[[]span]
	background sync.WaitGroup
}

// An instance serves one call, and is then thrown away.
type instance struct {
	module api.Module
	memory *memory
	entry  api.Function
	// tableEntries is what it has asked for so far.
	tableEntries int64
}

// maxHotBytes caps what a waiting instance holds in pages of its own.
const maxHotBytes = 2 << 20

func load(ctx context.Context, cache *cache, module Module, limits Limits) (*program, error) {
	code, err := cache.get(ctx, module)
	if err != nil {
		return nil, err
	}
	p := &program{code: code, digest: module.Digest, memoryBytes: code.MemoryBytes, spare: make(chan *instance, 1)}
	if err = p.fits(module, limits); err == nil {
		err = p.layOutData()
	}
	if err == nil {
		err = p.snapshot(ctx, module, limits)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	p.Wasm, p.Data = nil, nil
	p.prepareSpare(limits)
	return p, nil
}

func (p *program) fits(module Module, limits Limits) error {
	if p.memoryBytes > limits.Memory {
		return memoryBreach(limits.Memory).by(module.Name)
	}
	return nil
}

func (p *program) layOutData() error {
	scratch, err := newMemory(max(p.MemoryBytes, rewrite.PageBytes))
	if err != nil {
		return err
	}
	defer scratch.Free()
	p.WriteData(scratch.mapping)
	p.image, err = newImage(scratch.mapping)
	return err
}

// snapshot initializes an instance and makes its state the one to start from, if all of that
// state can be copied.
func (p *program) snapshot(ctx context.Context, module Module, limits Limits) error {
	first, err := p.instantiate(limits)
	if err != nil {
		return err
	}
	defer first.close()
	if err := first.initialize(ctx, module, limits); err != nil || p.HiddenState {
		return err
	}
	image, err := newImage(first.memory.content())
	if err != nil {
		return err
	}
	p.image.close()
	p.image, p.memoryBytes, p.initialized = image, int64(first.memory.used), true
	for i := range p.Globals {
		p.globals = append(p.globals, first.module.ExportedGlobal(rewrite.Global(i)).Get())
	}
	return nil
}

var instanceConfig = wazero.NewModuleConfig().WithName("").WithStartFunctions()

// instantiate runs none of the module's code.
func (p *program) instantiate(limits Limits) (*instance, error) {
	memory, err := newMemory(limits.Memory)
	if err != nil {
		return nil, err
	}
	if err := memory.startFrom(p.image); err != nil {
		memory.Free()
		return nil, err
	}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return memory })
	module, err := p.runtime.InstantiateModule(experimental.WithMemoryAllocator(context.Background(), allocator), p.compiled, instanceConfig)
	if err != nil {
		memory.Free()
		return nil, fmt.Errorf("cannot make an instance of a skill: %w", err)
	}
	module.Memory().Grow(uint32((p.memoryBytes - p.MemoryBytes) / rewrite.PageBytes))
	for i, value := range p.globals {
		module.ExportedGlobal(rewrite.Global(i)).(api.MutableGlobal).Set(value)
	}
	return &instance{module, memory, module.ExportedFunction(callExport), int64(p.TableEntries)}, nil
}

func (p *program) call(ctx context.Context, module Module, limits Limits, message []byte, forward Forward) (abi.Reply, error) {
	if err := p.fits(module, limits); err != nil {
		return abi.Reply{}, err
	}
	instance, err := p.takeInstance(limits)
	if err != nil {
		return abi.Reply{}, err
	}
	defer p.background.Go(func() { p.retire(instance) })
	if !p.initialized {
		if err := instance.initialize(ctx, module, limits); err != nil {
			return abi.Reply{}, err
		}
	}
	return instance.call(ctx, module, limits, message, forward)
}

func (p *program) takeInstance(limits Limits) (*instance, error) {
	defer p.prepareSpare(limits)
	select {
	case spare := <-p.spare:
		if int64(len(spare.memory.mapping)) == limits.Memory {
			return spare, nil
		}
		spare.close()
	default:
	}
	return p.instantiate(limits)
}

// prepareSpare builds the next instance off the path of any call. If that fails, the next call
// tries for itself and reports why.
func (p *program) prepareSpare(limits Limits) {
	if len(p.spare) > 0 || !p.preparing.CompareAndSwap(false, true) {
		return
	}
	p.background.Go(func() {
		spare, err := p.instantiate(limits)
		if hot := p.hot.Load(); err == nil && hot != nil {
			spare.memory.prefault(*hot)
		}
		if p.preparing.Store(false); err != nil {
			return
		}
		select {
		case p.spare <- spare:
		default:
			spare.close()
		}
	})
}

func (p *program) retire(used *instance) {
	defer used.close()
	if p.hot.Load() != nil {
		return
	}
	hot, room := p.image.changes(used.memory.content()), maxHotBytes
	for i, s := range hot {
		hot[i].end = min(s.end, s.start+room)
		if room -= s.end - s.start; room <= 0 {
			hot = hot[:i+1]
			break
		}
	}
	p.hot.Store(&hot)
}

func (i *instance) close() { i.module.Close(context.Background()) }

// close ends the spare too, along with the runtime.
func (p *program) close() {
	p.background.Wait()
	p.code.close()
	if p.image != nil {
		p.image.close()
	}
	p.code, p.spare = nil, nil
}
