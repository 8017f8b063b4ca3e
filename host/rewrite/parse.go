package rewrite

import (
	"bytes"
	"errors"
	"slices"
	"strings"
)

type functionType struct{ parameters, results []byte }

func (t functionType) String() string {
	list := func(types []byte) string {
		names := make([]string, len(types))
		for i, valueType := range types {
			names[i] = typeNames[valueType]
		}
		return "(" + strings.Join(names, " ") + ")"
	}
	return list(t.parameters) + " -> " + list(t.results)
}

type function struct {
	typeIndex    uint32
	locals, code []byte
	weight       int
}

// A source is a module taken apart. Indexes of functions are already those of the result,
// except in code.
type source struct {
	Module
	// bare is the original without its custom sections.
	bare     []byte
	sections [dataCountSection + 1][]byte
	vectors  [dataCountSection + 1]vector

	types          []functionType
	functions      []function
	mutableGlobals int
	widestType     int
	// references maps a function named by ref.func to the global that holds its reference.
	references map[uint32]uint32
	// resultTypes maps a function type to the added type that has only its results.
	resultTypes map[uint32]uint32
	usesData    bool
	names       vector
}

// parse walks every part of a module that the compiler will read, and applies the caps.
func parse(original []byte) (*source, error) {
	if !bytes.HasPrefix(original, []byte(header)) {
		return nil, errors.New("it does not begin as a core WebAssembly module does")
	}
	s := &source{references: map[uint32]uint32{}, resultTypes: map[uint32]uint32{}}
	r := &reader{rest: original[len(header):]}
	s.bare = append(make([]byte, 0, r.within(len(original), maxModuleBytes, "bytes")), header...)
	var names []byte
	for expected := sectionOrder; r.more(); {
		mark := r.rest
		id, section := r.byte(), reader{rest: r.bytes()}
		if id == customSection {
			switch string(section.bytes()) {
			case "name":
				names = section.rest
			case "producers":
				s.FromKnownGo = bytes.Contains(section.rest, []byte(knownGo))
			}
			continue
		}
		place := slices.Index(expected, id)
		if place < 0 {
			r.refuse("its section %d is unknown or out of order", id)
			break
		}
		expected = expected[place+1:]
		s.bare = append(s.bare, r.since(mark)...)
		s.sections[id] = section.rest
		s.readSection(id, &section)
		if section.more() {
			section.refuse("its section %d is longer than its content", id)
		}
		if section.err != nil {
			r.fail(section.err)
		}
	}
	if s.sections[memorySection] == nil || s.sections[codeSection] == nil {
		r.refuse("it lacks a memory or code")
	}
	s.readNames(&reader{rest: names})
	return s, r.err
}

func (s *source) readSection(id byte, r *reader) {
	switch id {
	case typeSection:
		s.readTypes(r)
	case importSection:
		s.readImports(r)
	case functionSection:
		for range r.within(r.count(), maxFunctions, "functions") {
			index := s.readTypeIndex(r)
			s.functions = append(s.functions, function{typeIndex: index})
			s.vectors[functionSection].add(appendUnsigned(nil, index))
		}
	case tableSection:
		for range r.within(r.count(), maxTables, "tables") {
			r.valueType()
			s.TableEntries = r.within(s.TableEntries+int(r.minimum()), MaxTableEntries, "table entries")
		}
	case memorySection:
		r.expect(1, "the number of its memories")
		s.MemoryBytes = int64(r.minimum()) * PageBytes
	case globalSection:
		s.readGlobals(r)
	case exportSection:
		s.readExports(r)
	case startSection:
		s.export(Start, kindFunction, s.shifted(r.unsigned()))
	case elementSection:
		s.readElements(r)
	case dataCountSection:
		r.unsigned()
	case codeSection:
		s.readCode(r)
	case dataSection:
		s.readData(r)
	}
}

// shifted makes room for the host's functions, which follow the module's own imports.
func (s *source) shifted(function uint32) uint32 {
	if function < uint32(len(s.Imports)) {
		return function
	}
	return function + hostFunctions
}
