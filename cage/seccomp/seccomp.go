// Package seccomp builds and loads the filters that limit which system calls a process may make.
package seccomp

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// An action is what the kernel does with a call.
type action uint32

const (
	allow  action = unix.SECCOMP_RET_ALLOW
	refuse action = unix.SECCOMP_RET_ERRNO | action(unix.EPERM)
)

// A rule gives the action for a call, if its arguments pass every test.
type rule struct {
	call  uint32
	tests []test
	then  action
}

// A test holds when the low 32 bits of an argument, under a mask, have a value.
type test struct{ argument, mask, value uint32 }

func equals(argument, value uint32) test { return test{argument, ^uint32(0), value} }

func all(then action, calls ...uint32) (rules []rule) {
	for _, call := range calls {
		rules = append(rules, rule{call: call, then: then})
	}
	return rules
}

// Offsets in the kernel's struct seccomp_data, on a little-endian machine.
const (
	callOffset         = 0
	architectureOffset = 4
	argumentsOffset    = 16
)

// x32Calls is where the numbers of amd64's second calling convention begin.
const x32Calls = 0x40000000

// compile returns a program in which the first rule that fits decides. Calls of another
// architecture are refused, since their numbers mean other things.
func compile(rules []rule, otherwise action) []bpf.Instruction {
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: architectureOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: architecture, SkipTrue: 2},
		bpf.LoadAbsolute{Off: callOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Calls, SkipTrue: 1},
		bpf.RetConstant{Val: uint32(refuse)},
	}
	for _, rule := range rules {
		left := uint8(3*len(rule.tests) + 1)
		program = append(program,
			bpf.LoadAbsolute{Off: callOffset, Size: 4},
			bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: rule.call, SkipTrue: left})
		for _, test := range rule.tests {
			left -= 3
			program = append(program,
				bpf.LoadAbsolute{Off: argumentsOffset + 8*test.argument, Size: 4},
				bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: test.mask},
				bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: test.value, SkipTrue: left})
		}
		program = append(program, bpf.RetConstant{Val: uint32(rule.then)})
	}
	return append(program, bpf.RetConstant{Val: uint32(otherwise)})
}

// load adds a filter for good, and returns what the kernel returned for the given flags.
func load(program []bpf.Instruction, flags uintptr) (int, error) {
	raw, err := bpf.Assemble(program)
	if err != nil {
		return 0, err
	}
	filter := make([]unix.SockFilter, len(raw))
	for i, instruction := range raw {
		filter[i] = unix.SockFilter{Code: instruction.Op, Jt: instruction.Jt, Jf: instruction.Jf, K: instruction.K}
	}
	// Both calls must be made by one thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("giving up new privileges: %w", err)
	}
	header := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return 0, fmt.Errorf("the kernel would not load a seccomp filter: %w", errno)
	}
	return int(result), nil
}
