package host

import (
	"context"
	"fmt"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"aromba/host/rewrite"
)

// An instance serves one call at a time, and is pristine when it starts each.
type instance struct {
	code    *code
	module  api.Module
	memory  *memory
	globals []api.MutableGlobal
	entry   api.Function
	// tableEntries is what it has asked for so far.
	tableEntries int64
}

var instanceConfig = wazero.NewModuleConfig().WithName("").WithStartFunctions()

// instantiate runs none of the module's code.
func (p *program) instantiate(limits Limits) (*instance, error) {
	memory, err := newMemory(limits.Memory)
	if err != nil {
		return nil, err
	}
	if p.image == nil {
		p.WriteData(memory.mapping)
	} else if err := memory.startFrom(p.image); err != nil {
		memory.Free()
		return nil, err
	}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return memory })
	ctx := experimental.WithMemoryAllocator(context.Background(), allocator)
	module, err := p.runtime.InstantiateModule(ctx, p.compiled, instanceConfig)
	if err != nil {
		memory.Free()
		return nil, fmt.Errorf("cannot make an instance of a skill: %w", err)
	}
	module.Memory().Grow(uint32((p.memoryBytes - p.MemoryBytes) / rewrite.PageBytes))
	i := &instance{code: p.code, module: module, memory: memory, entry: module.ExportedFunction(callExport), tableEntries: int64(p.TableEntries)}
	for global := range p.Globals {
		i.globals = append(i.globals, module.ExportedGlobal(rewrite.Global(global)).(api.MutableGlobal))
	}
	i.setGlobals(p.globals)
	return i, nil
}

// rewind returns an instance to the snapshot after a call that ended well, and says if it could.
// That takes a tenth of the time that wazero needs to fill a new instance's table.
//
// Nothing of the call is left. The snapshot is all the state that the module can change, the
// imported functions keep theirs in the run, and a memory that grew is never rewound.
func (p *program) rewind(i *instance) bool {
	if p.image == nil || int64(i.memory.used) != p.memoryBytes {
		return false
	}
	i.setGlobals(p.globals)
	return i.memory.rewind(p.image) == nil
}

func (i *instance) setGlobals(values []uint64) {
	for global, value := range values {
		i.globals[global].Set(value)
	}
}

func (i *instance) close() { i.module.Close(context.Background()) }
