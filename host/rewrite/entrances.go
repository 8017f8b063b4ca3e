package rewrite

import "slices"

// knownGo is the compiler whose habits closeEntrances relies on, as its modules name it. Before
// adding a version, read where it resumes a function in cmd/internal/obj/wasm. Other modules are
// left as they are, and one that lies about its compiler can only make itself trap.
const knownGo = "go1.26"

// callPreamble is the number of instructions with which Go sets up a call without arguments,
// and room for two nops.
const callPreamble = 9 + 2

// closeEntrances makes a Go function's dispatcher trap for the parts that it never leads to.
// It runs after shortenJumps.
//
// The table has an entry for every basic block, so the compiler must assume that each can be
// entered from outside, and carries nothing that it knows from one to the next. Yet Go enters
// only at the start, after a call (to resume a goroutine), at a bare call (to run deferred
// functions after a recovery), and by the backward jumps that are left.
func closeEntrances(code []instruction) {
	loop := slices.IndexFunc(code, func(in instruction) bool { return in.opcode == opLoop })
	if loop < 0 {
		return
	}
	d := dispatcherAt(code, loop, 0)
	if d.blocks == 0 || d.labels[0] != 0 {
		return
	}
	// Label n leads to part n, which follows the end of the nth block from the inside.
	used := map[uint32]bool{0: true}
	for i, depth, start := d.table+1, d.blocks, 0; depth >= 0; i++ {
		part := uint32(d.blocks - d.open - 1)
		switch in := code[i]; {
		case in.opensBlock():
			depth++
		case in.opcode == opEnd:
			depth--
			if depth < d.open {
				d.open, start = depth, i+1
			}
		case (in.opcode == opCall || in.opcode == opCallIndirect) && depth == d.open:
			used[part+1] = true
			used[part] = used[part] || i-start <= callPreamble
		case in.opcode == opBranchTable, in.opcode == opBranchIf && int(in.operand) == depth:
			return
		case in.opcode == opBranch && int(in.operand) == depth:
			label, known := d.target(code, i)
			if !known {
				return
			}
			used[label] = true
		}
	}
	// An ordinary call now falls through to the first part, without an indirect jump:
	//
	//	local.get $next  if  block  local.get $next  br_table ...  end  unreachable  end
	const trap, addedBlocks = 0, 2
	table := append(appendIndexed([]byte{opIf, typeEmpty, opBlock, typeEmpty}, opLocalGet, d.local), opBranchTable)
	table = appendUnsigned(table, len(d.labels)-1)
	for _, label := range d.labels {
		if used[label] {
			table = appendUnsigned(table, label+addedBlocks)
		} else {
			table = append(table, trap)
		}
	}
	code[d.table].bytes = append(table, opEnd, opUnreachable, opEnd)
}
