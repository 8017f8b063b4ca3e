package rewrite

import (
	"slices"
	"strings"
	"unicode/utf8"
)

func (s *source) readTypes(r *reader) {
	values := func() []byte {
		count := r.within(r.count(), maxTypeValues, "parameters or results in a type")
		mark := r.rest
		for range count {
			r.valueType()
		}
		return r.since(mark)
	}
	for range r.within(r.count(), maxTypes, "types") {
		r.expect(typeFunction, "the form of a type")
		t := functionType{values(), values()}
		s.types = append(s.types, t)
		s.addType(t)
		s.widestType = max(s.widestType, len(t.parameters), len(t.results))
	}
}

func (s *source) addType(t functionType) uint32 {
	return s.vectors[typeSection].add(appendBytes(appendBytes([]byte{typeFunction}, t.parameters), t.results))
}

func (s *source) readTypeIndex(r *reader) uint32 {
	index := r.unsigned()
	if index >= uint32(len(s.types)) {
		r.refuse("it names a type that it lacks")
	}
	return index
}

func (r *reader) name() string {
	name := r.bytes()
	r.within(len(name), maxNameBytes, "bytes in a name")
	return string(name)
}

func (s *source) readImports(r *reader) {
	for range r.within(r.count(), maxFunctions, "imports") {
		mark := r.rest
		module, name := r.name(), r.name()
		if r.byte() != kindFunction || module == HostModule {
			r.refuse("it imports %q from %q, which no module may", name, module)
		}
		index := s.readTypeIndex(r)
		if r.err != nil {
			return
		}
		s.Imports = append(s.Imports, Import{module, name, s.types[index].String()})
		s.vectors[importSection].add(r.since(mark))
	}
}

func (s *source) appendConstant(out []byte, constant instruction) []byte {
	if constant.opcode == opRefFunc {
		return append(appendIndexed(out, opRefFunc, s.shifted(constant.operand)), opEnd)
	}
	return append(append(out, constant.bytes...), opEnd)
}

func (s *source) readGlobals(r *reader) {
	for range r.within(r.count(), maxGlobals, "globals") {
		valueType, mutable := r.valueType(), r.byte()
		index := s.vectors[globalSection].add(s.appendConstant([]byte{valueType, mutable}, r.constant()))
		if mutable == 0 {
			continue
		}
		s.mutableGlobals++
		if valueType < typeF64 { // a vector or a reference
			s.HiddenState = true
			continue
		}
		s.export(Global(s.Globals), kindGlobal, index)
		s.Globals++
	}
}

// readExports keeps only the module's own functions. The host needs no other export.
func (s *source) readExports(r *reader) {
	s.Exports = map[string]string{}
	for range r.within(r.count(), maxFunctions, "exports") {
		name, kind, index := r.name(), r.byte(), r.unsigned()
		if strings.HasPrefix(name, HostModule) {
			r.refuse("it exports %q, a name that is the host's", name)
		}
		if own := int(index) - len(s.Imports); kind == kindFunction && own >= 0 && own < len(s.functions) {
			s.Exports[name] = s.types[s.functions[own].typeIndex].String()
			s.export(name, kindFunction, s.shifted(index))
		}
	}
}

func (s *source) export(name string, kind byte, index uint32) {
	s.vectors[exportSection].add(appendIndexed(appendBytes(nil, name), kind, index))
}

func (s *source) readElements(r *reader) {
	const inactive, explicit, expressions = 1, 2, 4
	entries := 0
	for range r.within(r.count(), MaxTableEntries, "element segments") {
		mark := r.rest
		flags := r.byte()
		if flags > inactive|explicit|expressions {
			r.refuse("it has a kind of element segment that WebAssembly 2.0 does not")
		}
		if flags&inactive == 0 {
			if flags&explicit != 0 {
				r.unsigned()
			}
			r.offset()
		}
		if typed := flags&(inactive|explicit) != 0; typed && flags&expressions != 0 {
			r.valueType()
		} else if typed {
			r.expect(0, "the kind of an element")
		}
		count := r.count()
		entries = r.within(entries+count, MaxTableEntries, "table entries in segments")
		segment := slices.Clone(r.since(mark))
		for i := 0; i < count && r.err == nil; i++ {
			if flags&expressions != 0 {
				segment = s.appendConstant(segment, r.constant())
			} else {
				segment = appendUnsigned(segment, s.shifted(r.unsigned()))
			}
		}
		if r.err != nil {
			return
		}
		s.vectors[elementSection].add(segment)
	}
}

func (r *reader) offset() uint32 {
	offset := r.constant()
	if offset.opcode != opI32Const {
		r.refuse("it has a segment whose offset is no i32")
	}
	return offset.operand
}

func (s *source) readCode(r *reader) {
	if r.count() != len(s.functions) {
		r.refuse("its functions and their bodies differ in number")
	}
	var code []instruction
	complexity := 0
	for i := 0; i < len(s.functions) && r.err == nil; i++ {
		f, content := &s.functions[i], r.bytes()
		body := &reader{rest: content}
		body.within(len(content), maxFunctionBytes, "bytes in one function")
		locals := len(s.types[f.typeIndex].parameters)
		for range body.count() {
			locals = body.within(locals+int(body.unsigned()), maxLocals, "locals in one function")
			body.valueType()
		}
		f.locals, f.code = body.since(content), body.rest
		f.weight = weigh(len(content), locals)
		code = body.instructions(code)
		variables := locals + s.mutableGlobals + s.widestType
		complexity += body.within(variables*s.survey(code), maxFunctionComplexity, "variables times branches in one function")
		body.within(complexity, maxModuleComplexity, "variables times branches")
		body.within(s.vectors[globalSection].count, maxGlobals, "globals and function references")
		if body.err != nil {
			r.fail(body.err)
		}
	}
}

// survey notes what code needs from the rest of the rewrite, and counts its branches and calls.
func (s *source) survey(code []instruction) (branches int) {
	for _, in := range code {
		if in.transfers() {
			branches++
		}
		switch in.opcode {
		case opBranchTable:
			branches += int(in.operand)
		case opMemoryInit:
			s.usesData = true
		case opDataDrop:
			s.usesData, s.HiddenState = true, true
		case opTableSet, opTableInit, opElemDrop, opTableCopy, opTableGrow, opTableFill:
			s.HiddenState = true
		case opRefFunc:
			// wazero allocates at every ref.func and frees nothing until the instance ends,
			// so each reference is made once, in a global.
			if _, known := s.references[in.operand]; !known {
				s.references[in.operand] = s.vectors[globalSection].add(s.appendConstant([]byte{typeFuncref, 0}, in))
			}
		}
	}
	return branches
}

// readData lifts out the active segments. An empty passive one keeps the place of each,
// which is just what an active segment becomes once it has been applied.
func (s *source) readData(r *reader) {
	const active, passive, activeWithIndex = 0, 1, 2
	for range r.within(r.count(), maxDataSegments, "data segments") {
		var kept []byte
		switch flags := r.byte(); flags {
		case passive:
			kept = r.bytes()
		case activeWithIndex:
			r.memoryIndex()
			fallthrough
		case active:
			offset, content := r.offset(), r.bytes()
			if int64(offset)+int64(len(content)) > s.MemoryBytes {
				r.refuse("it has data outside its memory")
			}
			s.Data = appendBytes(appendUnsigned(s.Data, offset), content)
		default:
			r.refuse("it has a kind of data segment that WebAssembly 2.0 does not")
		}
		if s.usesData {
			s.vectors[dataSection].add(appendBytes([]byte{passive}, kept))
		}
	}
}

// readNames keeps the names of functions, for stack traces. A fault here only loses names.
func (s *source) readNames(r *reader) {
	for r.more() {
		if id, names := r.byte(), (reader{rest: r.bytes()}); id == functionNames {
			for range min(names.count(), len(s.Imports)+len(s.functions)-s.names.count) {
				index, name := names.unsigned(), names.bytes()
				if name = name[:min(len(name), maxNameBytes)]; names.err == nil && utf8.Valid(name) {
					s.names.add(appendBytes(appendUnsigned(nil, s.shifted(index)), name))
				}
			}
		}
	}
}
