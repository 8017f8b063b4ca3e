// Package host runs the WebAssembly modules of skills, and trusts none of them.
//
// A module is rewritten so that it can be stopped (see package rewrite), compiled, and cached on
// disk. Loading it runs its initialization once and keeps the result as a snapshot. Each
// [Host.Call] then gets a new instance over a private copy of that snapshot, under [Limits].
//
// A module can reach the clock, random numbers, its log and the caller's [Forward], and nothing
// else. docs/abi.md describes its side.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"aromba/sdk/abi"
)

// A Module names a skill's WebAssembly file.
type Module struct {
	// Name is the skill's. The host keeps one version of each name loaded.
	Name string
	// Digest is the SHA-256 of the file, in hex. Other bytes are refused.
	Digest string
	// Bytes returns the file. It is called only if the disk cache lacks the module.
	Bytes func(context.Context) ([]byte, error)
	// Draft is set for a module that will soon be replaced, so that its first answer matters most.
	Draft bool
	// Log, if set, gets what the module wrote to its standard output and error, after each
	// call or initialization that wrote something.
	Log func(text string)
}

// Forward carries one request, with its JSON arguments untouched, to the Warden and returns the
// encoded [abi.Reply]. ctx has the call's deadline. An error ends the call.
type Forward func(ctx context.Context, request string, arguments []byte) ([]byte, error)

// A Host loads modules on demand and evicts them when idle. It is safe for concurrent use.
type Host struct {
	cache *cache
	idle  time.Duration

	// lifetime ends all work when the host is closed, and working counts that work.
	lifetime context.Context
	end      context.CancelFunc
	working  sync.WaitGroup

	mutex sync.Mutex
	slots map[string]*slot
}

var errClosed = errors.New("the host of skills has been closed")

// New returns a host that keeps compiled code in cacheFolder. A module that goes unused for idle
// is evicted, and its memory returned to the system.
func New(cacheFolder string, idle time.Duration) (*Host, error) {
	cache, err := openCache(cacheFolder)
	if err != nil {
		return nil, err
	}
	h := &Host{cache: cache, idle: idle, slots: map[string]*slot{}}
	h.lifetime, h.end = context.WithCancel(context.Background())
	return h, nil
}

// Close stops every call and unloads every module.
func (h *Host) Close() error {
	h.mutex.Lock()
	h.end()
	for _, s := range h.slots {
		h.evict(s)
	}
	h.mutex.Unlock()
	h.working.Wait()
	return nil
}

// Call runs one tool or command in a pristine instance. It loads the module if need be, which is
// not charged to the call's time. Cancelling ctx stops the module.
//
// A failure that the module reports is in the reply. A cap that it reaches is an [*abi.Error]
// of kind [abi.Limit], a trap or panic one of kind [abi.Failed], and a module that cannot be
// used at all one of kind [abi.Invalid].
func (h *Host) Call(ctx context.Context, module Module, limits Limits, call abi.Call, forward Forward) (reply abi.Reply, err error) {
	message, err := json.Marshal(call)
	if err != nil {
		return reply, &abi.Error{Kind: abi.Invalid, Message: fmt.Sprintf("the input for %s is not JSON: %v", module.Name, err)}
	}
	limits = limits.orDefaults()
	if module.Draft {
		return h.callDraft(ctx, module, limits, message, forward)
	}
	return h.call(ctx, module, limits, message, forward)
}

func (h *Host) call(ctx context.Context, module Module, limits Limits, message []byte, forward Forward) (reply abi.Reply, err error) {
	err = h.withProgram(ctx, module, limits, func(ctx context.Context, p *program) error {
		reply, err = p.call(ctx, module, limits, message, forward)
		return err
	})
	return reply, err
}

// Load makes a module ready ahead of a call.
func (h *Host) Load(ctx context.Context, module Module, limits Limits) error {
	return h.withProgram(ctx, module, limits.orDefaults(), func(context.Context, *program) error { return nil })
}

// whileOpen runs work with a context that also ends when the host is closed.
func (h *Host) whileOpen(ctx context.Context, work func(context.Context) error) error {
	h.mutex.Lock()
	if h.lifetime.Err() != nil {
		h.mutex.Unlock()
		return errClosed
	}
	h.working.Add(1)
	h.mutex.Unlock()
	defer h.working.Done()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(h.lifetime, func() { cancel(errClosed) })()
	return work(ctx)
}

func withTurn(ctx context.Context, turn chan struct{}, work func() error) error {
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
