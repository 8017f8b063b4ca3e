package survey

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
)

func TestItsProcessIsIdleUntilHurried(t *testing.T) {
	testbed.NeedRoot(t)
	release, err := testbed.Built()
	testbed.Must(t, err)
	command := exec.Command(release.Warden(), Argument)
	input, err := command.StdinPipe()
	testbed.Must(t, err, command.Start())
	all := func(policy uint32, class uintptr) func() bool {
		return func() bool {
			threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", command.Process.Pid))
			for _, thread := range threads {
				id, _ := strconv.Atoi(filepath.Base(thread))
				scheduling, err := unix.SchedGetAttr(id, 0)
				if disk, _, _ := unix.Syscall(unix.SYS_IOPRIO_GET, 1, uintptr(id), 0); err != nil || scheduling.Policy != policy || (disk>>13 == 3) != (class == 3) {
					return false
				}
			}
			return len(threads) > 0
		}
	}
	testbed.Await(t, "every thread is idle", all(unix.SCHED_IDLE, 3))
	testbed.Await(t, "none is", func() bool {
		setIdle(command.Process.Pid, false)
		return all(unix.SCHED_NORMAL, 0)()
	})
	// Its input ends when the Warden does.
	testbed.Must(t, json.NewEncoder(input).Encode(newTree(t, "").Order), input.Close(), command.Wait())
}
