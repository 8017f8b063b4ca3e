package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"aromba/host/rewrite"
)

// code is a compiled module. Each has a runtime to itself, so closing it leaves nothing behind.
type code struct {
	*rewrite.Module
	engine   wazero.CompilationCache
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// compileWorkers is more than one because only then does wazero notice a cancelled context.
const compileWorkers = 2

// compile keeps machine code in folder, or finds it there. With no folder it touches no file.
func compile(ctx context.Context, name string, rewritten *rewrite.Module, folder string) (_ *code, err error) {
	c := &code{Module: rewritten, engine: wazero.NewCompilationCache()}
	if folder != "" {
		if c.engine, err = wazero.NewCompilationCacheWithDir(folder); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxCompileTime, errCompile.by(name))
	defer cancel()
	c.runtime = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(c.engine))
	c.compiled, err = c.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, compileWorkers), rewritten.Wasm)
	if err = errors.Join(err, provideImports(ctx, c.runtime)); err == nil {
		return c, nil
	}
	if c.close(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, fmt.Errorf("cannot compile the module of %s: %w", name, err)
}

func (c *code) close() {
	c.runtime.Close(context.Background())
	c.engine.Close(context.Background())
}
