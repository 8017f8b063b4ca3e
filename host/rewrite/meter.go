package rewrite

import "slices"

const (
	// fullTank is the fuel between two calls of the host. A unit pays for a byte of code or four
	// bytes of a bulk operation, so a tank lasts a few milliseconds at most in ordinary code.
	fullTank = 1 << 24
	// smallBulk is the longest bulk operation that costs no more than a load that misses the cache.
	smallBulk = 512
)

// weigh returns what a function is charged, both as fuel and as stack.
//
// Between two checks it only runs forward, so its size bounds the work. And the compiler needs
// a slot only for a local or for a value that some instruction made.
func weigh(bytes, locals int) int { return 128 + bytes + 16*locals }

// A meter writes the injected code. Its fields are indexes of what was added to the module.
// They lie past all of the module's own, so code that was valid before cannot name them.
type meter struct {
	fuel, stack              uint32 // globals that count down
	refuel, spend, growTable uint32 // functions
	// helpers are the bodies of refuel and spend.
	helpers [][]byte
}

func (s *source) addMeter() meter {
	i32 := []byte{typeI32}
	passThrough := s.addType(functionType{i32, i32})
	addImport := func(name string, typeIndex uint32) uint32 {
		return s.vectors[importSection].add(appendIndexed(appendBytes(appendBytes(nil, HostModule), name), kindFunction, typeIndex))
	}
	addCounter := func(value int) uint32 {
		return s.vectors[globalSection].add(append(appendI32([]byte{typeI32, 1}, value), opEnd))
	}
	addFunction := func(typeIndex uint32) uint32 {
		return uint32(s.vectors[importSection].count) + s.vectors[functionSection].add(appendUnsigned(nil, typeIndex))
	}
	check := addImport(Check, s.addType(functionType{parameters: i32}))
	m := meter{growTable: addImport(GrowTable, passThrough), fuel: addCounter(fullTank), stack: addCounter(MaxStack)}
	m.refuel, m.spend = addFunction(s.addType(functionType{})), addFunction(passThrough)

	const noLocals = 0
	refuel := appendIndexed([]byte{noLocals}, opGlobalGet, m.stack)
	refuel = appendIndexed(refuel, opCall, check)
	refuel = appendIndexed(appendI32(refuel, fullTank), opGlobalSet, m.fuel)

	// A quarter of any length fits an i32, so the fuel cannot wrap around.
	spend := appendIndexed([]byte{noLocals}, opGlobalGet, m.fuel)
	spend = append(spend, opLocalGet, 0, opI32Const, 2, opI32ShiftDown, opI32Subtract)
	spend = m.appendTest(appendIndexed(spend, opGlobalSet, m.fuel), false)

	m.helpers = [][]byte{append(refuel, opEnd), append(spend, opLocalGet, 0, opEnd)}
	return m
}

func appendAdd(out []byte, global uint32, amount int) []byte {
	out = append(appendI32(appendIndexed(out, opGlobalGet, global), amount), opI32Add)
	return appendIndexed(out, opGlobalSet, global)
}

// appendTest calls the host if the fuel has run out, or on entering a function the stack.
func (m meter) appendTest(out []byte, entering bool) []byte {
	out = appendIndexed(out, opGlobalGet, m.fuel)
	if entering {
		out = append(appendIndexed(out, opGlobalGet, m.stack), opI32Or)
	}
	// wazero lays this out better with the rare case in the else.
	out = append(out, opI32Const, 0, opI32AtLeast, opIf, typeEmpty, opElse)
	return append(appendIndexed(out, opCall, m.refuel), opEnd)
}

func (m meter) appendCheck(out []byte, weight int, entering bool) []byte {
	return m.appendTest(appendAdd(out, m.fuel, -weight), entering)
}

// appendMetered writes a function's code with its checks. Its stack is given back before each
// return, and after a block around the code, which catches every other way out.
func (s *source) appendMetered(out []byte, m meter, f function, code []instruction) []byte {
	// A loop that is certain to come first makes the entry's check as well.
	first := slices.IndexFunc(code, func(in instruction) bool { return in.opcode == opLoop || in.transfers() })
	out = appendAdd(out, m.stack, -f.weight)
	if code[first].opcode != opLoop {
		out = m.appendCheck(out, f.weight, true)
	}
	out = s.appendResultType(append(out, opBlock), f.typeIndex)
	for i, in := range code {
		switch in.opcode {
		case opReturn:
			out = appendAdd(out, m.stack, f.weight)
		case opTableGrow:
			out = appendIndexed(out, opCall, m.growTable)
		case opMemoryInit, opMemoryCopy, opMemoryFill, opTableInit, opTableCopy, opTableFill:
			if length := code[i-1]; length.opcode != opI32Const || length.operand > smallBulk {
				out = appendIndexed(out, opCall, m.spend)
			}
		}
		out = s.appendInstruction(out, in)
		if in.opcode == opLoop {
			out = m.appendCheck(out, f.weight, i == first)
		}
	}
	return append(appendAdd(out, m.stack, f.weight), opEnd)
}

// appendResultType writes the type of a block that yields what the function type returns.
func (s *source) appendResultType(out []byte, typeIndex uint32) []byte {
	results := s.types[typeIndex].results
	switch len(results) {
	case 0:
		return append(out, typeEmpty)
	case 1:
		return append(out, results[0])
	}
	if _, known := s.resultTypes[typeIndex]; !known {
		s.resultTypes[typeIndex] = s.addType(functionType{results: results})
	}
	return appendSigned(out, int(s.resultTypes[typeIndex]))
}
