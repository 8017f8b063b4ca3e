package rewrite

// A dispatcher is the way Go spells goto in WebAssembly, which has none:
//
//	loop  block ... block  local.get $next  br_table ...  end ... end  end
//
// Every jump sets $next to a constant and branches to the loop.
type dispatcher struct {
	table  int // the place of its branch table in the code
	depth  int // of the loop
	open   int // how many of its blocks have not ended yet
	blocks int
	local  uint32
	labels []uint32
}

// shortenJumps makes each forward jump through a dispatcher branch straight to where the table
// would send it. That saves an indirect jump, and leaves the loop's check to backward jumps.
func shortenJumps(code []instruction) {
	var d dispatcher
	depth := 0
	for i, in := range code {
		switch {
		case in.opensBlock():
			depth++
			if in.opcode == opLoop && d.open == 0 {
				d = dispatcherAt(code, i, depth)
			}
		case in.opcode == opEnd:
			depth--
			d.open = max(0, min(d.open, depth-d.depth))
		case in.opcode == opBranch && d.open > 0 && depth-int(in.operand) == d.depth:
			label, known := d.target(code, i)
			if block := d.blocks - int(label); known && block >= 1 && block <= d.open {
				code[i].operand -= uint32(block)
			}
		}
	}
}

// target returns the label that the table will pick after the branch at code[i], if that is certain.
func (d dispatcher) target(code []instruction, i int) (label uint32, known bool) {
	constant, set := code[i-2], code[i-1]
	known = constant.opcode == opI32Const && set.opcode == opLocalSet && set.operand == d.local
	return d.labels[min(int(constant.operand), len(d.labels)-1)], known
}

// dispatcherAt returns the dispatcher that a loop is, or one with no open blocks.
func dispatcherAt(code []instruction, loop, depth int) dispatcher {
	code = code[loop:]
	plain := func(in instruction, opcode uint16) bool { return in.opcode == opcode && in.bytes[1] == typeEmpty }
	blocks := 0
	for plain(code[1+blocks], opBlock) {
		blocks++
	}
	// Valid code ends with an end, so these are in range.
	get := code[1+blocks]
	if !plain(code[0], opLoop) || get.opcode != opLocalGet || code[2+blocks].opcode != opBranchTable {
		return dispatcher{}
	}
	table := reader{rest: code[2+blocks].bytes[1:]}
	labels := make([]uint32, table.count()+1)
	for i := range labels {
		labels[i] = table.unsigned()
	}
	return dispatcher{table: loop + 2 + blocks, depth: depth, open: blocks, blocks: blocks, local: get.operand, labels: labels}
}
