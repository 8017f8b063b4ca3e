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
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	// engine is nil if the code is interpreted.
	engine wazero.CompilationCache
}

// compileWorkers is more than one because only then does wazero notice a cancelled context.
const compileWorkers = 2

// compile keeps machine code in folder, or finds it there. With no folder it touches no file.
func compile(ctx context.Context, name string, rewritten *rewrite.Module, folder string) (_ *code, err error) {
	engine := wazero.NewCompilationCache()
	if folder != "" {
		if engine, err = wazero.NewCompilationCacheWithDir(folder); err != nil {
			return nil, err
		}
	}
	c := &code{Module: rewritten, engine: engine}
	return c, c.open(ctx, name, wazero.NewRuntimeConfig().WithCompilationCache(engine))
}

// interpret has a module ready in a fifth of the time, to run some thirty times slower.
func interpret(ctx context.Context, name string, rewritten *rewrite.Module) (*code, error) {
	c := &code{Module: rewritten}
	return c, c.open(ctx, name, wazero.NewRuntimeConfigInterpreter())
}

func (c *code) interpreted() bool { return c.engine == nil }

func (c *code) open(ctx context.Context, name string, config wazero.RuntimeConfig) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxCompileTime, errCompile.by(name))
	defer cancel()
	c.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	c.compiled, err = c.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, compileWorkers), c.Wasm)
	if err = errors.Join(err, provideImports(context.WithoutCancel(ctx), c.runtime, c.Imports)); err == nil {
		return nil
	}
	c.close()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("cannot compile the module of %s: %w", name, err)
}

func (c *code) close() {
	c.runtime.Close(context.Background())
	if !c.interpreted() {
		c.engine.Close(context.Background())
	}
}
