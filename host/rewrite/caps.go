package rewrite

import "fmt"

// The caps that the host enforces together with the injected code.
const (
	// MaxStack caps the sum of the weights of the functions that are running.
	MaxStack = 16 << 20
	// MaxTableEntries caps all of a module's tables together.
	MaxTableEntries = 100_000
)

// The caps that bound the compiler's time and memory.
const (
	maxModuleBytes   = 32 << 20
	maxFunctionBytes = 1 << 20
	maxFunctions     = 50_000
	maxLocals        = 10_000
	maxTypes         = 2_000
	maxTypeValues    = 100
	maxGlobals       = 1_000
	maxTables        = 16
	maxDataSegments  = 200_000
	maxNameBytes     = 200

	// A compiler may keep a copy of every variable at every branch and call, so a small function
	// can be a great deal of work. Complexity is the product of the two counts.
	maxFunctionComplexity = 1_000_000
	maxModuleComplexity   = 60_000_000
)

// A CapError says that a module is too large in some way.
type CapError struct {
	What       string
	Count, Cap int
}

func (e *CapError) Error() string {
	return fmt.Sprintf("it has %d %s, over the cap of %d", e.Count, e.What, e.Cap)
}

// within returns count, or fails and returns zero if it is over the cap.
func (r *reader) within(count, most int, what string) int {
	if count > most {
		r.fail(&CapError{what, count, most})
		return 0
	}
	return count
}
