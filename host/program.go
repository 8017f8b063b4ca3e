package host

import (
	"context"
	"sync"
	"sync/atomic"

	"aromba/sdk/abi"
)

// A program is a loaded module: its code, and the state that each call starts from.
type program struct {
	*code
	digest string
	users  int // guarded by the host's mutex

	// These are the snapshot, and all the state that there is. Without an image, each instance
	// starts from the module's data and initializes itself.
	image       *image
	memoryBytes int64
	globals     []uint64

	// spare is a pristine instance for the next call.
	spare      chan *instance
	background sync.WaitGroup
	called     atomic.Bool
}

// goHeadroom is added to a Go module's memory before it starts. Its runtime takes what it finds before
// it grows, so a call that needs a little more than the snapshot did can still be rewound.
const goHeadroom = 5 << 20

func load(ctx context.Context, cache *cache, module Module, limits Limits) (*program, error) {
	get := cache.get
	if module.Draft {
		get = cache.draft
	}
	code, err := get(ctx, module)
	if err != nil {
		return nil, err
	}
	p := &program{code: code, digest: module.Digest, memoryBytes: code.MemoryBytes, spare: make(chan *instance, 1)}
	if p.FromKnownGo && 2*(p.memoryBytes+goHeadroom) <= limits.Memory {
		p.memoryBytes += goHeadroom
	}
	if err = fits(p.memoryBytes, module, limits); err == nil && !p.cold() {
		err = p.snapshot(ctx, module, limits)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	p.Wasm, p.Outline = nil, nil
	p.background.Go(func() { p.prepareSpare(limits) })
	return p, nil
}

func fits(memoryBytes int64, module Module, limits Limits) error {
	if memoryBytes > limits.Memory {
		return memoryBreach(limits.Memory).by(module.Name)
	}
	return nil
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
	p.image, p.memoryBytes = image, int64(first.memory.used)
	p.Data = nil // the image has it
	for _, global := range first.globals {
		p.globals = append(p.globals, global.Get())
	}
	return nil
}

func (p *program) call(ctx context.Context, module Module, limits Limits, message []byte, forward Forward) (reply abi.Reply, err error) {
	if err := fits(p.memoryBytes, module, limits); err != nil {
		return reply, err
	}
	instance, err := p.takeSpare(limits)
	if err != nil {
		return reply, err
	}
	if p.image == nil {
		err = instance.initialize(ctx, module, limits)
	}
	if err == nil {
		reply, err = instance.call(ctx, module, limits, message, forward)
	}
	// The first rewind looks at every page, and its caller has already waited for the loading.
	first := !p.called.Swap(true)
	if err == nil && !first && p.rewind(instance) {
		p.offerSpare(instance)
		return reply, nil
	}
	rewindable := err == nil && first
	p.background.Go(func() {
		if rewindable && p.rewind(instance) {
			p.offerSpare(instance)
			return
		}
		instance.close()
		p.prepareSpare(limits)
	})
	return reply, err
}

func (p *program) takeSpare(limits Limits) (*instance, error) {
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

// prepareSpare drops an error, which the next call will meet for itself and report.
func (p *program) prepareSpare(limits Limits) {
	if len(p.spare) > 0 {
		return
	}
	if spare, err := p.instantiate(limits); err == nil {
		p.offerSpare(spare)
	}
}

func (p *program) offerSpare(spare *instance) {
	select {
	case p.spare <- spare:
	default:
		spare.close()
	}
}

// close ends the spare too, along with the runtime.
func (p *program) close() {
	p.background.Wait()
	p.code.close()
	if p.image != nil {
		p.image.close()
	}
	p.code, p.spare = nil, nil
}
