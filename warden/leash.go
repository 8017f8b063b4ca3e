package warden

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"aromba/warden/chore"
	"aromba/warden/ladder"
)

// mostMemory is far over what the Worker keeps, and over what compiling the largest module takes
// for a moment. Only tests change it.
var mostMemory int64 = 1 << 30

// A leash is the Warden's hold on the Worker's process.
type leash struct {
	mutex   sync.Mutex
	process *os.Process
	// pulled is set from the Warden's wish to end the Worker until that has been seen to.
	pulled bool
	// heavy is set if the Worker had too much memory at the last look.
	heavy bool
}

// pull kills the Worker, or the one that is just starting.
func (l *leash) pull() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.pulled = true
	if l.process != nil {
		l.process.Kill()
	}
}

func (l *leash) hold(process *os.Process) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.process, l.heavy = process, false
	if l.pulled {
		process.Kill()
	}
}

// release reports whether the Worker's end was the Warden's wish.
func (l *leash) release() (pulled bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	pulled, l.pulled, l.process = l.pulled, false, nil
	return pulled
}

// ownMemory matches what a process holds beyond its files' pages, which the kernel can take back.
var ownMemory = regexp.MustCompile(`(?m)^(?:RssAnon|RssShmem|VmSwap):\s+(\d+) kB`)

// runaway returns the Worker's memory, if that is too much for the second look in a row.
func (l *leash) runaway() (bytes int64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.process == nil {
		return 0
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", l.process.Pid))
	for _, match := range ownMemory.FindAllSubmatch(status, -1) {
		kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
		bytes += kilobytes << 10
	}
	var machine unix.Sysinfo_t
	unix.Sysinfo(&machine)
	was := l.heavy
	if l.heavy = bytes > min(mostMemory, int64(machine.Totalram)*int64(machine.Unit)/2); !was || !l.heavy {
		return 0
	}
	return bytes
}

func (w *Warden) weighWorker() {
	if bytes := w.leash.runaway(); bytes > 0 {
		w.leash.pull()
		w.trip(ladder.Memory, fmt.Sprintf("The part of Aromba that talks to the model kept %s of memory for a minute, so it was started again.", chore.Size(bytes)))
	}
}
