package sdk

import (
	"math/rand/v2"
	"slices"
	"unsafe"
)

// Every call starts from the same copy of memory, and with it the same state of the generators
// behind math/rand, map order and select. Go has no way to seed those again. But it promises
// to keep the two functions below, and they are enough to find the state and overwrite it.

//go:linkname currentThread runtime.getm
func currentThread() *[256]uint64

//go:linkname cheapRandom runtime.cheaprand
func cheapRandom() uint32

//go:wasmimport wasi_snapshot_preview1 random_get
func hostRandom(buffer unsafe.Pointer, length uint32) (errno uint32)

// generators is the state in the thread's record.
var generators [][]uint64

// draws is more than the main generator yields before its state has wholly turned over.
const draws = 256

// findGenerators panics rather than let calls share random numbers.
func findGenerators() {
	thread := currentThread()

	// The main generator, ChaCha8, hands out a buffer word by word. Its key follows the buffer.
	const keyWords = 4
	first, last := len(thread), -1
	for range draws {
		if place := slices.Index(thread[:], rand.Uint64()); place >= 0 {
			first, last = min(first, place), max(last, place)
		}
	}
	before := *thread
	cheapRandom()
	cheap := 0
	for cheap < len(thread) && thread[cheap] == before[cheap] {
		cheap++
	}
	if end := last + 1 + keyWords; last >= 0 && end <= cheap && cheap < len(thread) {
		generators = [][]uint64{thread[first:end], thread[cheap : cheap+1]}
		if reseedingWorks(thread[first : cheap+1]) {
			return
		}
	}
	panic("the SDK cannot seed the random numbers of this version of Go; build with a newer SDK")
}

// reseedingWorks plays two calls that start from one state, and looks for a number in common.
func reseedingWorks(state []uint64) bool {
	saved := slices.Clone(state)
	var numbers [2][draws]uint64
	var cheap [2]uint64
	for call := range numbers {
		copy(state, saved)
		reseed()
		for i := range draws {
			numbers[call][i] = rand.Uint64()
			cheap[call] = cheap[call]*31 + uint64(cheapRandom())
		}
	}
	for i := range draws {
		if numbers[0][i] == numbers[1][i] {
			return false
		}
	}
	return cheap[0] != cheap[1]
}

func reseed() {
	for _, words := range generators {
		if hostRandom(unsafe.Pointer(&words[0]), uint32(8*len(words))) != 0 {
			panic("the host gave no random numbers")
		}
	}
}
