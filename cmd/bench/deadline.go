package main

import (
	"context"
	"encoding/json"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"aromba/host/rewrite"
	"aromba/sdk/abi"
)

// The medium workload with the injected checks, against the same rewrite without them.
// Each runs in one reused instance, so that no fixed cost of a call dilutes the difference.
func init() {
	benchmarks = append(benchmarks, benchmark{"deadline", "µs", func() (float64, float64, error) {
		w, err := newWorkload(200)
		if err != nil {
			return 0, 0, err
		}
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		checked, err := bareCaller(ctx, w, rewrite.Rewrite)
		if err != nil {
			return 0, 0, err
		}
		unchecked, err := bareCaller(ctx, w, rewrite.Unchecked)
		if err != nil {
			return 0, 0, err
		}
		return alternate(w, 150, 11, checked, unchecked)
	}})
}

// bareCaller runs the workload on wazero alone, until ctx ends.
func bareCaller(ctx context.Context, w workload, prepare func([]byte) (*rewrite.Module, error)) (caller, error) {
	original, err := workloadModule()
	if err != nil {
		return nil, err
	}
	rewritten, err := prepare(original)
	if err != nil {
		return nil, err
	}
	message, err := json.Marshal(workloadCall)
	if err != nil {
		return nil, err
	}
	runtime := wazero.NewRuntime(ctx)
	context.AfterFunc(ctx, func() { runtime.Close(ctx) })
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)

	var instance api.Module
	var pending, reply []byte
	check := api.GoFunc(func(ctx context.Context, _ []uint64) {
		if err := ctx.Err(); err != nil {
			panic(err)
		}
	})
	if _, err := runtime.NewHostModuleBuilder(rewrite.HostModule).
		NewFunctionBuilder().WithGoFunction(check, []api.ValueType{api.ValueTypeI32}, nil).Export(rewrite.Check).
		NewFunctionBuilder().WithFunc(func(entries uint32) uint32 { return entries }).Export(rewrite.GrowTable).
		Instantiate(ctx); err != nil {
		return nil, err
	}
	if _, err := runtime.NewHostModuleBuilder("aromba_v1").
		NewFunctionBuilder().WithFunc(func(_, _, _, _ uint32) uint32 { pending = w.reply; return uint32(len(pending)) }).Export("request").
		NewFunctionBuilder().WithFunc(func(buffer uint32) { instance.Memory().Write(buffer, pending) }).Export("receive").
		NewFunctionBuilder().WithFunc(func(buffer, length uint32) { reply, _ = instance.Memory().Read(buffer, length) }).Export("finish").
		Instantiate(ctx); err != nil {
		return nil, err
	}
	instance, err = runtime.InstantiateWithConfig(ctx, rewritten.Wasm, wazero.NewModuleConfig().WithSysNanotime())
	if err != nil {
		return nil, err
	}
	memory, _ := instance.Memory().Read(0, instance.Memory().Size())
	rewritten.WriteData(memory)
	if _, err := instance.ExportedFunction("_initialize").Call(ctx); err != nil {
		return nil, err
	}
	entry := instance.ExportedFunction("aromba_call")
	return func() ([]byte, error) {
		pending = message
		if _, err := entry.Call(ctx, uint64(len(message))); err != nil {
			return nil, err
		}
		decoded, err := abi.DecodeReply(reply)
		return decoded.Data, err
	}, nil
}
