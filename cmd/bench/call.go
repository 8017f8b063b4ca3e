package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"

	"aromba/host"
)

// Both sides run the same Go function, compiled beforehand, with the request answered in this
// process. Calls follow each other with no pause. Our figure includes rewinding the instance to
// its snapshot, so nothing that a call needs is off the timed path. (An instance whose memory
// grew would be replaced on another goroutine, but these workloads fit the SDK's heap.)
//
// Extism gets a fresh instance, a timeout and a cap on memory, or as "unguarded" none of them.
// Our figure has all of its guards in both rows.
func init() {
	for _, size := range []struct {
		name         string
		lines, calls int
	}{{"small", 20, 25}, {"medium", 200, 11}, {"large", 2000, 3}} {
		for _, guarded := range []bool{true, false} {
			name := "call/" + size.name
			if !guarded {
				name += "-unguarded"
			}
			benchmarks = append(benchmarks, benchmark{name, "µs", func() (float64, float64, error) {
				return compareCalls(size.lines, size.calls, guarded)
			}})
		}
	}
}

func compareCalls(lines, calls int, guarded bool) (ours, peer float64, err error) {
	w, err := newWorkload(lines)
	if err != nil {
		return 0, 0, err
	}
	ourCall, closeOurs, err := hostCaller(w)
	if err != nil {
		return 0, 0, err
	}
	defer closeOurs()
	peerCall, closePeer, err := extismCaller(w, guarded)
	if err != nil {
		return 0, 0, err
	}
	defer closePeer()
	return alternate(w, 20, calls, ourCall, peerCall)
}

// A caller makes one call of the workload and returns its answer.
type caller func() ([]byte, error)

// alternate lets two callers take turns, and times a turn by the median of its calls. It returns
// the best turn of each in microseconds, since other load on the machine only ever adds time.
func alternate(w workload, turns, calls int, first, second caller) (float64, float64, error) {
	var times [2][]float64
	for range turns {
		for side, call := range []caller{first, second} {
			runtime.GC() // neither side pays for the other's garbage
			var answer []byte
			elapsed, err := median(calls, func() (err error) {
				answer, err = call()
				return err
			})
			if err == nil {
				err = w.verify(answer)
			}
			if err != nil {
				return 0, 0, err
			}
			times[side] = append(times[side], float64(elapsed)/float64(time.Microsecond))
		}
	}
	return slices.Min(times[0]), slices.Min(times[1]), nil
}

func hostCaller(w workload) (call caller, release func(), err error) {
	wasm, err := workloadModule()
	if err != nil {
		return nil, nil, err
	}
	cache, err := os.MkdirTemp("", "aromba-bench")
	if err != nil {
		return nil, nil, err
	}
	h, err := host.New(cache, time.Hour)
	if err != nil {
		return nil, nil, err
	}
	module := host.Module{
		Name:   "workload",
		Digest: fmt.Sprintf("%x", sha256.Sum256(wasm)),
		Bytes:  func(context.Context) ([]byte, error) { return wasm, nil },
	}
	forward := func(context.Context, string, []byte) ([]byte, error) { return w.reply, nil }
	call = func() ([]byte, error) {
		reply, err := h.Call(context.Background(), module, host.Limits{}, workloadCall, forward)
		return reply.Data, err
	}
	return call, func() { h.Close(); os.RemoveAll(cache) }, nil
}

func extismCaller(w workload, guarded bool) (call caller, release func(), err error) {
	wasm, err := extismModule()
	if err != nil {
		return nil, nil, err
	}
	ctx := context.Background()
	manifest := extism.Manifest{Wasm: []extism.Wasm{extism.WasmData{Data: wasm}}}
	if guarded {
		manifest.Timeout, manifest.Memory = 10_000, &extism.ManifestMemory{MaxPages: 1024}
	}
	log, pointer := []byte(w.log), []extism.ValueType{extism.ValueTypePTR}
	read := extism.NewHostFunctionWithStack("read", func(_ context.Context, plugin *extism.CurrentPlugin, stack []uint64) {
		var err error
		if stack[0], err = plugin.WriteBytes(log); err != nil {
			panic(err)
		}
	}, pointer, pointer)
	compiled, err := extism.NewCompiledPlugin(ctx, manifest, extism.PluginConfig{EnableWasi: true}, []extism.HostFunction{read})
	if err != nil {
		return nil, nil, err
	}
	config := extism.PluginInstanceConfig{
		ModuleConfig: wazero.NewModuleConfig().WithSysWalltime().WithSysNanotime().WithRandSource(rand.Reader),
	}
	var plugin *extism.Plugin
	call = func() (answer []byte, err error) {
		if guarded || plugin == nil {
			if plugin, err = compiled.Instance(ctx, config); err != nil {
				return nil, err
			}
		}
		if guarded {
			defer plugin.Close(ctx)
		}
		_, answer, err = plugin.Call(workloadCall.Tool, workloadCall.Input)
		return answer, err
	}
	return call, func() { compiled.Close(ctx) }, nil
}
