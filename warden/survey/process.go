package survey

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"aromba/warden/mounts"
)

// Argument is what makes the Warden's program [Serve].
const Argument = "scan"

const (
	progressEvery = 250 * time.Millisecond
	// A process that has been silent for so long gets no processor time, and would be cut short.
	starved = time.Second
)

// patience is how long the process may take in all, even with a disk that hangs.
var patience = walkTime + repositoriesTime + signsTime + time.Minute

// A message is a line of what the process prints. The last has the report.
type message struct {
	Progress string  `json:",omitempty"`
	Report   *Report `json:",omitempty"`
}

// Run has another process carry out an order. Idle threads in the Warden itself would hold up its
// answers on a busy machine, whenever they held one of the runtime's locks.
//
// It calls watch a few times a second. The process has the usual priority while that says to hurry,
// and for a moment whenever it is starved.
func Run(ctx context.Context, order Order, watch func(progress string) (hurry bool)) (Report, error) {
	ctx, stop := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it did not end within %v", patience))
	defer stop()
	command := exec.CommandContext(ctx, order.Release.Warden(), Argument)
	command.Dir, command.Env, command.Stderr = "/", []string{}, os.Stderr
	input, err := command.StdinPipe()
	if err != nil {
		return Report{}, err
	}
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return Report{}, err
	}
	messages := make(chan message)
	go func() {
		defer close(messages)
		defer command.Wait()
		json.NewEncoder(input).Encode(order)
		for lines, next := json.NewDecoder(output), (message{}); lines.Decode(&next) == nil; next = (message{}) {
			select {
			case messages <- next:
			case <-ctx.Done():
			}
		}
	}()
	progress, heard, hurried := "starting", time.Now(), false
	for tick := time.Tick(progressEvery); ; {
		select {
		case next, more := <-messages:
			if next.Report != nil {
				return *next.Report, nil
			} else if !more {
				return Report{}, fmt.Errorf("its process ended early, with %v", command.ProcessState)
			}
			progress, heard = next.Progress, time.Now()
		case <-tick:
			if hurry := watch(progress) || time.Since(heard) > starved; hurry || hurried {
				setIdle(command.Process.Pid, !hurry)
				hurried = hurry
			}
		case <-ctx.Done():
			return Report{}, context.Cause(ctx)
		}
	}
}

// Serve is the process that [Run] starts. It gives up when its input ends, as when the Warden has.
func Serve(input io.Reader, output io.Writer) error {
	setIdle(os.Getpid(), true)
	var order Order
	if err := json.NewDecoder(input).Decode(&order); err != nil {
		return fmt.Errorf(`there is no order to scan (%w); use "aromba scan"`, err)
	}
	table, err := mounts.Table("self")
	if err != nil {
		return err
	}
	s, done := newSurvey(order, table), make(chan *Report, 2)
	go func() {
		io.Copy(io.Discard, input)
		done <- nil
	}()
	go func() {
		report := s.run(context.Background())
		done <- &report
	}()
	for lines, tick := json.NewEncoder(output), time.Tick(progressEvery); ; {
		select {
		case <-tick:
			lines.Encode(message{Progress: s.progress()})
		case report := <-done:
			return lines.Encode(message{Report: report})
		}
	}
}

// setIdle gives each of a process's threads idle priority for processor and disk, or the usual. A
// new thread takes after the one that starts it, so a second round gets any that the first missed.
func setIdle(process int, idle bool) {
	const ofThread, idleClass = 1, 3 << 13 // for ioprio_set
	scheduling, class := unix.SchedAttr{Policy: unix.SCHED_NORMAL}, 0
	if idle {
		scheduling.Policy, class = unix.SCHED_IDLE, idleClass
	}
	for range 2 {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", process))
		for _, thread := range threads {
			if id, err := strconv.Atoi(thread.Name()); err == nil {
				unix.SchedSetAttr(id, &scheduling, 0)
				unix.Syscall(unix.SYS_IOPRIO_SET, ofThread, uintptr(id), uintptr(class))
			}
		}
	}
}
