// Package rewrite turns a WebAssembly module that nobody vouches for into one that can be
// stopped, and whose state can be copied.
//
// [Rewrite] caps the module's sizes, has wazero validate it, and then:
//
//   - charges fuel at every function entry, loop head and bulk operation, and calls the host
//     whenever the fuel runs out;
//   - counts the stack, and reports every growth of a table;
//   - lifts out the data segments and the start function, so that a new instance does no work;
//   - exports the mutable globals;
//   - straightens the jumps in code from Go, which makes it faster than the original.
package rewrite

import (
	"bytes"
	"context"
	"errors"
	"strconv"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
)

// Version must change whenever the result does, since results are cached on disk.
const Version = 4

// PageBytes is the unit in which a module's memory grows.
const PageBytes = 64 << 10

// What a rewritten module imports and exports beyond the original.
const (
	HostModule = "aromba:host"
	// Check, (i32) -> (), gets the stack that is left. It is called now and then, and at once
	// when that is negative. It stops the module by not returning.
	Check = "check"
	// GrowTable, (i32) -> (i32), gets the entries about to be added to a table, and returns them.
	GrowTable     = "grow_table"
	hostFunctions = 2

	// Start is the export of the start function, if there was one.
	Start = HostModule + "/start"
)

// Global returns the export of a mutable global, counting from zero to [Module.Globals].
func Global(i int) string { return HostModule + "/global/" + strconv.Itoa(i) }

// A Module is the result of a rewrite.
type Module struct {
	Wasm []byte
	// Outline is Wasm with a trap for the body of each function. Beside machine code that was
	// made from Wasm, it is all that an engine needs, and it is read in a fraction of the time.
	Outline []byte
	// Data is for [Module.WriteData].
	Data []byte

	// Imports and Exports are the original's functions, with types such as "(i32 i32) -> ()".
	Imports []Import
	Exports map[string]string

	MemoryBytes  int64
	TableEntries int
	Globals      int
	// HiddenState is set if the module can change something that the host cannot copy:
	// a table, a segment, or a global that holds a vector or a reference.
	HiddenState bool
	// FromKnownGo is set if the original says that the version of Go which we know has built it.
	FromKnownGo bool
}

// An Import is a function that a module needs.
type Import struct{ Module, Name, Type string }

// WriteData fills a zeroed memory of MemoryBytes as instantiating the original would have.
func (m *Module) WriteData(memory []byte) {
	for r := (reader{rest: m.Data}); r.more(); {
		offset := r.unsigned()
		copy(memory[offset:], r.bytes())
	}
}

// Rewrite returns the module with its checks. An error is a clause about the original,
// such as "it is cut short", and a [*CapError] if it is too large.
func Rewrite(original []byte) (*Module, error) { return rewrite(original, (*source).appendMetered) }

// Unchecked is [Rewrite] without the checks, for measuring what they cost. Nothing can stop it.
func Unchecked(original []byte) (*Module, error) {
	return rewrite(original, func(s *source, out []byte, _ meter, _ function, code []instruction) []byte {
		for _, in := range code {
			out = s.appendInstruction(out, in)
		}
		return out
	})
}

func rewrite(original []byte, appendCode func(*source, []byte, meter, function, []instruction) []byte) (module *Module, err error) {
	// Parsing comes first, because wazero allocates whatever a module claims to hold.
	s, err := parse(original)
	if err != nil {
		return nil, err
	}
	verdict := make(chan error, 1)
	go func() { verdict <- validate(s.bare) }()
	defer func() {
		if invalid := <-verdict; invalid != nil {
			recover() // what follows takes the code to be valid, and may have run off its end
			module, err = nil, invalid
		}
	}()
	s.vectors[codeSection].items = make([]byte, 0, len(s.sections[codeSection])*5/4)
	meter := s.addMeter()
	var code []instruction
	var body []byte
	for _, f := range s.functions {
		code = (&reader{rest: f.code}).instructions(code)
		shortenJumps(code)
		if s.FromKnownGo {
			closeEntrances(code)
		}
		body = appendCode(s, append(body[:0], f.locals...), meter, f, code)
		s.vectors[codeSection].add(appendBytes(nil, body))
	}
	for _, body := range meter.helpers {
		s.vectors[codeSection].add(appendBytes(nil, body))
	}
	result := s.Module
	result.Wasm = s.encode()
	const size, noLocals = 3, 0
	s.vectors[codeSection].items = bytes.Repeat([]byte{size, noLocals, opUnreachable, opEnd}, s.vectors[codeSection].count)
	result.Outline = s.encode()
	return &result, nil
}

// validate has wazero judge a module. It offers that only as the first step of compiling,
// so the compiler's workers are cancelled before they begin.
func validate(module []byte) error {
	ctx, cancel := context.WithCancel(experimental.WithCompilationWorkers(context.Background(), 2))
	cancel()
	runtime := wazero.NewRuntime(ctx)
	defer runtime.Close(ctx)
	if _, err := runtime.CompileModule(ctx, module); err != nil && !errors.Is(err, context.Canceled) {
		return errors.New("it is not valid WebAssembly 2.0: " + err.Error())
	}
	return nil
}

func (s *source) appendInstruction(out []byte, in instruction) []byte {
	switch in.opcode {
	case opBranch:
		return appendIndexed(out, opBranch, in.operand)
	case opCall:
		return appendIndexed(out, opCall, s.shifted(in.operand))
	case opRefFunc:
		return appendIndexed(out, opGlobalGet, s.references[in.operand])
	}
	return append(out, in.bytes...)
}

func (s *source) encode() []byte {
	out := append(make([]byte, 0, len(s.vectors[codeSection].items)+2*len(s.names.items)), header...)
	for _, id := range sectionOrder {
		var content []byte
		switch {
		case id == tableSection, id == memorySection, id == dataCountSection && s.usesData:
			content = s.sections[id]
		case s.vectors[id].count > 0:
			content = s.vectors[id].encode()
		}
		if content != nil {
			out = appendBytes(append(out, id), content)
		}
	}
	names := appendBytes(append(appendBytes(nil, "name"), functionNames), s.names.encode())
	return appendBytes(append(out, customSection), names)
}
