package host

import (
	"runtime/debug"
	"sync"

	"aromba/internal/resident"
)

// maxUncollected is more than a draft takes, unless its module is three times the usual size.
const maxUncollected = 384 << 20

// returnMemory also frees evicted code, which wazero unmaps in finalizers.
func returnMemory() { resident.Shrink() }

// collector has the settings of the garbage collector, which are the whole process's, while it is paused.
var collector struct {
	sync.Mutex
	pauses, percent int
	limit           int64
}

// pauseCollector lets the heap grow to maxUncollected. The interpreter's form of a Go module is some
// 100 MiB that all stay in use, so collecting while it is built or run only costs time.
func pauseCollector() (resume func()) {
	collector.Lock()
	defer collector.Unlock()
	collector.pauses++
	if collector.pauses == 1 {
		collector.limit = debug.SetMemoryLimit(min(maxUncollected, debug.SetMemoryLimit(-1)))
		collector.percent = debug.SetGCPercent(-1)
	}
	return func() {
		collector.Lock()
		defer collector.Unlock()
		collector.pauses--
		if collector.pauses == 0 {
			debug.SetGCPercent(collector.percent)
			debug.SetMemoryLimit(collector.limit)
		}
	}
}
