// Package watchdog tells systemd that a program is ready, and for as long as it is not hung.
// Outside a unit it does nothing.
package watchdog

import (
	"fmt"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// Ready says so, and from then on sends a sign of life each time that probe returns. A probe waits
// for what all work waits for, since a timer goes on ticking in a program that is deadlocked.
func Ready(probe func()) {
	daemon.SdNotify(false, daemon.SdNotifyReady)
	limit, _ := daemon.SdWatchdogEnabled(false)
	if limit == 0 {
		return
	}
	go func() {
		for range time.Tick(limit / 3) {
			probe()
			daemon.SdNotify(false, daemon.SdNotifyWatchdog)
		}
	}()
}

// Pass is for probes. It waits for each of some locks in turn.
func Pass(locks ...sync.Locker) {
	for _, lock := range locks {
		lock.Lock()
		//lint:ignore SA2001 To get it is all that is asked.
		lock.Unlock()
	}
}

// Linger keeps systemd from killing a program that it has asked to stop, for as long as busy says so.
func Linger(busy func() bool) {
	const every = time.Second
	for ; busy(); time.Sleep(every) {
		daemon.SdNotify(false, fmt.Sprintf("EXTEND_TIMEOUT_USEC=%d", (30*every).Microseconds()))
	}
}
