package host

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"strings"
	"time"

	"aromba/sdk/abi"
)

const (
	// maxPatience is about what compiling a Go module takes, so no draft waits over twice as long
	// as it would have with the better of the two engines.
	maxPatience = 700 * time.Millisecond
	// maxRemembered caps the replies that are held for a call's second start.
	maxRemembered = 16 << 20
)

var errNeedsCompiler = errors.New("this is too much work for the interpreter")

// outgrewInterpreter says whether compiled code might get further. The interpreter has a cap of its
// own on the depth of calls, far below ours, and wazero does not export the error for it.
func outgrewInterpreter(err error) bool {
	if outside, ok := errors.AsType[interruption](err); ok {
		return outside.error == errNeedsCompiler
	}
	return err != nil && strings.HasPrefix(err.Error(), "wasm error: stack overflow")
}

// cold says whether the code does without a warm-up and a snapshot, so that each instance
// initializes itself. Go's warm-up only serves the snapshot, and is slow to interpret.
func (c *code) cold() bool { return c.interpreted() && c.FromKnownGo }

// draft returns a module's code without compiling it.
func (c *cache) draft(ctx context.Context, module Module) (built *code, err error) {
	if built, err = c.entry(module).read(module.Name); err == nil {
		return built, nil
	}
	runtime.GC() // frees the last draft's pages, which are far cheaper to fill than new ones
	rewritten, err := prepare(ctx, module)
	if err != nil {
		return nil, err
	}
	return interpret(ctx, module.Name, rewritten)
}

// callDraft interprets a call. If that turns out to be slow, the module is compiled and the call
// starts again with all of its time. Requests that it repeats get the replies that they had.
func (h *Host) callDraft(ctx context.Context, module Module, limits Limits, message []byte, forward Forward) (abi.Reply, error) {
	type exchange struct {
		request          string
		arguments, reply []byte
	}
	var earlier []exchange
	size := 0
	resume := pauseCollector()
	reply, err := h.call(ctx, module, limits, message, func(ctx context.Context, request string, arguments []byte) ([]byte, error) {
		reply, err := forward(ctx, request, arguments)
		size += len(arguments) + len(reply)
		if size <= maxRemembered {
			earlier = append(earlier, exchange{request, arguments, reply})
		}
		return reply, err
	})
	resume()
	if err != errNeedsCompiler {
		return reply, err
	}
	module.Draft = false
	return h.call(ctx, module, limits, message, func(ctx context.Context, request string, arguments []byte) ([]byte, error) {
		if len(earlier) == 0 || earlier[0].request != request || !bytes.Equal(earlier[0].arguments, arguments) {
			return forward(ctx, request, arguments)
		}
		reply := earlier[0].reply
		earlier = earlier[1:]
		return reply, nil
	})
}
