package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"aromba/host/rewrite"
	"aromba/sdk/abi"
)

const (
	callExport       = "aromba_call"
	initializeExport = "_initialize"
	warmExport       = "aromba_warm"

	abiPrefix = "aromba_v"
)

var abiModule = fmt.Sprint(abiPrefix, abi.Version)

// A hostFunction is something that a module can import. Its types are written as in "i32 i64".
type hostFunction struct {
	parameters, results string
	run                 func(r *run, arguments []uint64) uint32
}

// imports holds everything that a module can reach.
var imports = map[string]map[string]hostFunction{
	abiModule: {
		"request": {"i32 i32 i32 i32", "i32", (*run).request},
		"receive": {"i32", "", (*run).receive},
		"finish":  {"i32 i32", "", (*run).finish},
	},
	"wasi_snapshot_preview1": wasi,
	rewrite.HostModule: {
		rewrite.Check:     {"i32", "", (*run).check},
		rewrite.GrowTable: {"i32", "i32", (*run).growTable},
	},
}

// checkInterface says why a module does not fit the ABI, if it does not.
func checkInterface(module *rewrite.Module) error {
	for _, wanted := range module.Imports {
		function, known := imports[wanted.Module][wanted.Name]
		version, isABI := strings.CutPrefix(wanted.Module, abiPrefix)
		switch offered := fmt.Sprintf("(%s) -> (%s)", function.parameters, function.results); {
		case isABI && wanted.Module != abiModule:
			return fmt.Errorf("it was built for version %s of the ABI, and this Aromba has version %d", version, abi.Version)
		case !known:
			return fmt.Errorf("it imports %q from %q, which the ABI does not offer", wanted.Name, wanted.Module)
		case wanted.Type != offered:
			return fmt.Errorf("it imports %q as %s, and the ABI has it as %s", wanted.Name, wanted.Type, offered)
		}
	}
	if module.Exports[callExport] != "(i32) -> ()" {
		return fmt.Errorf("it does not export %s as (i32) -> ()", callExport)
	}
	for _, name := range []string{initializeExport, warmExport} {
		if found, exported := module.Exports[name]; exported && found != "() -> ()" {
			return fmt.Errorf("it does not export %s as () -> ()", name)
		}
	}
	if _, isCommand := module.Exports["_start"]; isCommand {
		return fmt.Errorf("it exports _start, so it was built as a program and not as a library (in Go, -buildmode=c-shared)")
	}
	return nil
}

// provideImports builds only the functions that a module wants, since each takes some compiling.
func provideImports(ctx context.Context, runtime wazero.Runtime, wanted []rewrite.Import) error {
	for module, functions := range imports {
		builder := runtime.NewHostModuleBuilder(module)
		for name, function := range functions {
			isWanted := slices.ContainsFunc(wanted, func(i rewrite.Import) bool { return i.Module == module && i.Name == name })
			if !isWanted && module != rewrite.HostModule {
				continue
			}
			parameters := valueTypes(function.parameters)
			builder.NewFunctionBuilder().WithGoFunction(api.GoFunc(func(ctx context.Context, stack []uint64) {
				// wazero leaves the upper half of an i32 undefined.
				for i, parameter := range parameters {
					if parameter == api.ValueTypeI32 {
						stack[i] = uint64(uint32(stack[i]))
					}
				}
				r := ctx.Value(runKey{}).(*run)
				r.stopIfOver()
				if result := function.run(r, stack); function.results != "" {
					stack[0] = uint64(result)
				}
			}), parameters, valueTypes(function.results)).Export(name)
		}
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}

func valueTypes(names string) (types []api.ValueType) {
	for name := range strings.FieldsSeq(names) {
		if name == "i64" {
			types = append(types, api.ValueTypeI64)
		} else {
			types = append(types, api.ValueTypeI32)
		}
	}
	return types
}

func (r *run) request(arguments []uint64) uint32 {
	name, encoded := r.bytes(arguments[0], arguments[1]), r.bytes(arguments[2], arguments[3])
	r.requests++
	switch {
	case r.initializing:
		panic(fault("it sent a request outside a call, while initializing"))
	case r.requests > maxRequests:
		panic(errRequests)
	case len(name) > maxRequestName || len(encoded) > maxArgumentBytes:
		panic(errArguments)
	}
	// The copy is Forward's to keep; the module's memory will be unmapped.
	asked := time.Now()
	reply, err := r.forward(r.ctx, string(name), slices.Clone(encoded))
	r.patience = r.patience.Add(time.Since(asked))
	// A socket that was given the deadline can notice it a moment before the context does.
	if deadline, _ := r.ctx.Deadline(); !time.Now().Before(deadline) {
		<-r.ctx.Done()
	}
	r.stopIfOver()
	if err != nil {
		panic(interruption{err})
	}
	r.pending = reply
	return uint32(len(reply))
}

func (r *run) receive(arguments []uint64) uint32 {
	copy(r.bytes(arguments[0], uint64(len(r.pending))), r.pending)
	r.pending = nil
	return 0
}

func (r *run) finish(arguments []uint64) uint32 {
	switch {
	case arguments[1] > maxOutputBytes:
		panic(errOutput)
	case r.initializing:
		panic(fault("it called finish outside a call, while initializing"))
	case r.reply != nil:
		panic(fault("it called finish twice"))
	}
	r.reply = append([]byte{}, r.bytes(arguments[0], arguments[1])...)
	return 0
}

// check needs no look at the deadline, which every imported function has had.
func (r *run) check(arguments []uint64) uint32 {
	if stackLeft := int32(arguments[0]); stackLeft < 0 {
		panic(errStack)
	}
	if r.instance.code.interpreted() && time.Now().After(r.patience) {
		panic(interruption{errNeedsCompiler})
	}
	return 0
}

func (r *run) growTable(arguments []uint64) uint32 {
	r.instance.tableEntries += int64(arguments[0])
	if r.instance.tableEntries > rewrite.MaxTableEntries {
		panic(errTables)
	}
	return uint32(arguments[0])
}
