package rewrite

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"testing"

	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	const nothing = 1 // the instruction
	for _, e := range []struct {
		most   int
		module func(size int) sections
	}{
		{maxFunctionBytes, func(size int) sections {
			return sections{codeSection: body(nil, bytes.Repeat([]byte{nothing}, size-2)...)}
		}},
		{maxLocals, func(size int) sections { return sections{codeSection: body(locals(size))} }},
		{maxFunctions, func(size int) sections {
			return sections{functionSection: repeated(size, 0), codeSection: repeated(size, body(nil)[1:]...)}
		}},
		{maxFunctions, func(size int) sections {
			return sections{importSection: repeated(size, 1, 'a', 1, 'a', kindFunction, 0)}
		}},
		{maxFunctions, func(size int) sections {
			exports := number(size)
			for i := range size {
				exports = append(appendBytes(exports, strconv.Itoa(i)), kindFunction, 0)
			}
			return sections{exportSection: exports}
		}},
		{maxTypes, func(size int) sections { return sections{typeSection: repeated(size, typeFunction, 0, 0)} }},
		{maxTypeValues, func(size int) sections {
			return sections{typeSection: slices.Concat([]byte{1, typeFunction}, repeated(size, typeI32), []byte{0})}
		}},
		{maxGlobals, func(size int) sections {
			return sections{globalSection: repeated(size, typeI32, 0, opI32Const, 0, opEnd)}
		}},
		{maxTables, func(size int) sections { return sections{tableSection: repeated(size, typeFuncref, 0, 0)} }},
		{maxDataSegments, func(size int) sections { return sections{dataSection: repeated(size, 1, 0)} }},
		{maxNameBytes, func(size int) sections {
			return sections{exportSection: append(appendBytes(number(1), edge.Letters(size)), kindFunction, 0)}
		}},
		{maxModuleBytes, func(size int) sections { return sections{customSection: make([]byte, size-len(build(nil))-5)} }},
	} {
		edge.Try(t, e.most, "cut", func(size int) error {
			_, err := Rewrite(build(e.module(size)))
			if _, isCapped := errors.AsType[*CapError](err); isCapped {
				return edge.Cut(true, nil)
			}
			return err
		})
	}
}
