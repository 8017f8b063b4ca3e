package rewrite

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// These tests spell modules in bytes, since most are ones that no assembler would write.
// Package host runs rewritten modules, and compares them with their originals.

type sections map[byte][]byte

func number(value int) []byte { return appendUnsigned(nil, value) }

func repeated(count int, item ...byte) []byte {
	return append(number(count), bytes.Repeat(item, count)...)
}

// build returns a module with a memory and one function, and with changes to its sections.
func build(changes sections) []byte {
	all := sections{
		typeSection: repeated(1, typeFunction, 0, 0), functionSection: repeated(1, 0),
		memorySection: repeated(1, 0, 1), codeSection: body(nil),
	}
	module := []byte(header)
	for _, id := range append(slices.Clone(sectionOrder), customSection) {
		content, changed := changes[id]
		if !changed {
			content = all[id]
		}
		if content != nil {
			module = appendBytes(append(module, id), content)
		}
	}
	return module
}

func body(locals []byte, code ...byte) []byte {
	if locals == nil {
		locals = number(0)
	}
	return appendBytes(number(1), slices.Concat(locals, code, []byte{opEnd}))
}

func locals(count int) []byte { return slices.Concat(number(1), number(count), []byte{typeI32}) }

// goStyle jumps forward from the first of its two parts, and backward from the second.
var goStyle = []byte{
	opLoop, typeEmpty, opBlock, typeEmpty, opBlock, typeEmpty, opLocalGet, 0, opBranchTable, 1, 0, 1, opEnd,
	opI32Const, 1, opLocalSet, 0, opBranch, 1, opEnd,
	opI32Const, 0, opLocalSet, 0, opBranch, 0, opEnd,
}

// varied has every section, and everything that the rewrite treats specially.
var varied = append(build(sections{
	importSection:    repeated(1, 1, 'm', 1, 'f', kindFunction, 0),
	tableSection:     repeated(1, typeFuncref, 0, 1),
	globalSection:    repeated(1, typeI64, 1, opI64Const, 5, opEnd),
	exportSection:    repeated(1, 1, 'e', kindFunction, 1),
	startSection:     number(1),
	elementSection:   repeated(1, 0, opI32Const, 0, opEnd, 1, 1),
	dataCountSection: number(2),
	codeSection: body(locals(1), slices.Concat(goStyle, []byte{
		opCall, 0, opCall, 1, opRefFunc, 1, opI32Const, 1, prefixBulk, 15, 0,
		opI32Const, 0, opLocalGet, 0, prefixBulk, 8, 1, 0, opLocalGet, 0, prefixVector, 17, prefixVector, 0x80, 1, opDrop, opReturn,
	})...),
	dataSection:   {2, 0, opI32Const, 3, opEnd, 2, 'h', 'i', 1, 1, '!'},
	customSection: slices.Concat(appendBytes(nil, "name"), []byte{functionNames, 4, 1, 1, 1, 'n'}),
}), appendBytes([]byte{customSection}, append(appendBytes(nil, "producers"), knownGo...))...)

func TestAChangedResultNeedsANewVersion(t *testing.T) {
	module, err := Rewrite(varied)
	if err != nil {
		t.Fatal(err)
	}
	const want = "4 e9e7cf6de31a8da5"
	if got := fmt.Sprintf("%d %.8x", Version, sha256.Sum256(fmt.Append(nil, *module))); got != want {
		t.Errorf("got %q, want %q; raise Version, so that caches are rebuilt, and then update this test", got, want)
	}
}

func TestOnlyForwardJumpsAreShortened(t *testing.T) {
	code := (&reader{rest: append(slices.Clone(goStyle), opEnd)}).instructions(nil)
	shortenJumps(code)
	var labels []uint32
	for _, in := range code {
		if in.opcode == opBranch {
			labels = append(labels, in.operand)
		}
	}
	// The first is now the second block. The other is still the loop.
	if !slices.Equal(labels, []uint32{0, 0}) {
		t.Errorf("the jumps go to labels %v", labels)
	}
}

func TestOnlyUnusedEntrancesAreClosed(t *testing.T) {
	call := []byte{opCall, 0}
	parts := [][]byte{
		nil, // the start
		append(bytes.Repeat([]byte{1}, 20), call...),
		nil, // after a call
		slices.Concat([]byte{opLocalGet, 0, opIf, typeEmpty}, call, []byte{opEnd}),
		nil,  // after a call inside a block, which Go never resumes
		call, // a bare call
		nil,  // after a call
		nil,  // the target of the backward jump
		{opI32Const, 7, opLocalSet, 0, opBranch, 0},
	}
	encoded := slices.Concat([]byte{opLoop, typeEmpty}, bytes.Repeat([]byte{opBlock, typeEmpty}, len(parts)),
		[]byte{opLocalGet, 0, opBranchTable, 8, 0, 1, 2, 3, 4, 5, 6, 7, 8, opEnd}, bytes.Join(parts, []byte{opEnd}), []byte{opEnd, opEnd})
	code := (&reader{rest: encoded}).instructions(nil)
	closeEntrances(code)
	if got, want := code[len(parts)+2].bytes, []byte{opBranchTable, 8, 2, 0, 4, 0, 0, 7, 8, 9, 0}; !bytes.Contains(got, want) {
		t.Errorf("the table is %v, want %v", got, want)
	}
}

// It passes maxFunctionComplexity and maxModuleComplexity too.
func TestEdgesSizesAreCapped(t *testing.T) {
	branches := func(count int) []byte { return bytes.Repeat([]byte{opLocalGet, 0, opBranchIf, 0}, count) }
	complexBody := body(locals(1000), branches(900)...)[1:]
	for what, changes := range map[string]sections{
		"bytes":                           {customSection: make([]byte, maxModuleBytes)},
		"bytes in one function":           {codeSection: body(nil, make([]byte, maxFunctionBytes)...)},
		"locals in one function":          {codeSection: body(locals(1<<32 - 1))},
		"functions":                       {functionSection: repeated(maxFunctions+1, 0)},
		"types":                           {typeSection: repeated(maxTypes+1, typeFunction, 0, 0)},
		"parameters or results in a type": {typeSection: slices.Concat([]byte{1, typeFunction, 0}, repeated(maxTypeValues+1, typeI32))},
		"globals":                         {globalSection: repeated(maxGlobals+1, typeI32, 0, opI32Const, 0, opEnd)},
		"tables":                          {tableSection: repeated(maxTables+1, typeFuncref, 0, 0)},
		"table entries":                   {tableSection: repeated(2, append([]byte{typeFuncref, 0}, number(MaxTableEntries/2+1)...)...)},
		"table entries in segments":       {elementSection: repeated(2, append([]byte{1, 0}, repeated(MaxTableEntries/2+1, 0)...)...)},
		"data segments":                   {dataSection: repeated(maxDataSegments+1, 1, 0)},

		"variables times branches in one function": {codeSection: body(locals(1000), branches(1000)...)},
		"variables times branches":                 {functionSection: repeated(70, 0), codeSection: repeated(70, complexBody...)},
	} {
		_, err := Rewrite(build(changes))
		if capped, ok := errors.AsType[*CapError](err); !ok || capped.What != what {
			t.Errorf("too many %s: got %v", what, err)
		}
	}
}

func TestAClaimedSizeAllocatesNothing(t *testing.T) {
	claim := number(1 << 26)
	modules := [][]byte{
		build(sections{customSection: slices.Concat(appendBytes(nil, "name"), []byte{functionNames, 4}, claim)}),
		build(sections{dataSection: slices.Concat([]byte{1, 1}, claim)}),
		build(sections{elementSection: slices.Concat([]byte{1, 1, 0}, claim)}),
		build(sections{codeSection: body(nil, slices.Concat([]byte{opBranchTable}, claim)...)}),
	}
	for _, id := range sectionOrder {
		modules = append(modules, build(sections{id: claim}))
	}
	for _, module := range modules {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Rewrite(module)
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 8<<20 {
			t.Errorf("%x allocated %d bytes", module, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

// By the specification this is one v128.const. wazero would read i16x8.shr_s and unreachable,
// and then take the constant's sixteen bytes for code, which no check would be put into.
func TestCodeCannotHideInAConstant(t *testing.T) {
	vector := []byte{opI32Const, 0, prefixVector, 17}
	hidden := slices.Concat([]byte{opEnd, opLoop, typeEmpty, opBranch, 0, opEnd}, bytes.Repeat([]byte{1}, 10))
	code := slices.Concat([]byte{opBlock, typeEmpty, opBranch, 0}, vector, []byte{opI32Const, 0, prefixVector, 0x8c, 0}, hidden)
	if _, err := Rewrite(build(sections{codeSection: body(nil, code...)})); err == nil || !strings.Contains(err.Error(), "vector opcode") {
		t.Errorf("got %v", err)
	}
}

func checkRewrite(t *testing.T, original []byte) {
	module, err := Rewrite(original)
	if err != nil {
		return
	}
	if err := validate(module.Wasm); err != nil {
		t.Fatalf("the rewrite of %x is broken: %v", original, err)
	}
	if module.MemoryBytes <= 1<<20 {
		module.WriteData(make([]byte, module.MemoryBytes))
	}
}

func TestEverySmallDamageIsRefusedOrRewrittenWell(t *testing.T) {
	for i, was := range varied {
		checkRewrite(t, varied[:i])
		for _, value := range []byte{0, 1, 2, opEnd, was + 1, was - 1, was ^ 0x80, 0xff} {
			damaged := slices.Clone(varied)
			damaged[i] = value
			checkRewrite(t, damaged)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add(varied)
	f.Add(build(nil))
	f.Fuzz(checkRewrite)
}
