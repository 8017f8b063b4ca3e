package testbed

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"aromba/internal/layout"
)

// An Instance is a private Aromba.
type Instance struct {
	Release layout.Release
	Home    layout.Home
	// User, if set, is an ordinary user who runs every command.
	User *syscall.Credential
	// BrandNew leaves the home as an owner's is at first: on probation, and about to scan the machine.
	BrandNew bool
	// Modules are what a settled home's cache starts with.
	Modules map[string][]byte

	up      *exec.Cmd
	printed *strings.Builder
	hasPIN  bool
	// hasRaced is set once the race detector has spoken in any of its processes.
	hasRaced bool
}

// settling keeps a command from starting on a home that another is still settling.
var settling sync.Mutex

// Settle has a home that was never started skip the first scan and probation, unless it is to be brand new.
func (i *Instance) Settle() error {
	settling.Lock()
	defer settling.Unlock()
	if _, unused := os.Stat(i.Home.WardenData()); unused == nil || i.BrandNew {
		return nil
	}
	err := i.Home.Settle()
	if err == nil && i.User == nil {
		err = warm(i.Home, i.Modules)
	}
	for path := i.Home.WardenState(); err == nil && i.User != nil && len(path) >= len(i.Home); path = filepath.Dir(path) {
		err = os.Lchown(path, int(i.User.Uid), int(i.User.Gid))
	}
	return err
}

// Command returns an aromba command for this instance, which it settles first.
func (i *Instance) Command(arguments ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(string(i.Release), "aromba"), arguments...)
	command.Env = append(os.Environ(), "AROMBA_HOME="+string(i.Home))
	command.Dir, command.Err = "/", i.Settle()
	command.SysProcAttr = &syscall.SysProcAttr{Credential: i.User}
	return command
}

// Up starts the instance, and waits until it is ready.
func (i *Instance) Up() error {
	i.up = i.Command("up")
	i.printed = &strings.Builder{}
	i.up.Stderr = io.MultiWriter(os.Stderr, i.printed)
	stdout, err := i.up.StdoutPipe()
	if err != nil {
		return err
	}
	if err := startTied(i.up); err != nil {
		return err
	}
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
		return fmt.Errorf("aromba up printed %q: %v", line, i.Stop(syscall.SIGKILL))
	}
	return nil
}

// startTied starts a command that ends with this process. The kernel ties it to a thread, and tests
// end threads, so the one that starts it is kept for good.
func startTied(command *exec.Cmd) error {
	command.SysProcAttr.Pdeathsig = syscall.SIGKILL
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		started <- command.Start()
		select {}
	}()
	return <-started
}

// Stop signals the Warden, and waits for it to end.
func (i *Instance) Stop(signal syscall.Signal) error {
	if i.up == nil || i.up.Process == nil {
		return nil
	}
	up := i.up
	i.up = nil
	up.Process.Signal(signal)
	err := up.Wait()
	i.hasRaced = i.hasRaced || strings.Contains(i.Printed(), "WARNING: DATA RACE")
	return err
}

// Printed returns what the Warden and its children logged, once it has been stopped.
func (i *Instance) Printed() string { return i.printed.String() }

// PIN is what Install sets the PIN to.
const PIN = "246810"

// Install installs a skill as its owner would, and sets the PIN first if it has not yet.
func (i *Instance) Install(source string, flags ...string) error {
	commands := []*exec.Cmd{i.Command("pin"), i.Command(append([]string{"skill", "install", "--yes", source}, flags...)...)}
	if i.hasPIN {
		commands = commands[1:]
	}
	for _, command := range commands {
		command.Stdin = strings.NewReader(PIN + "\n")
		if err := quietly(command); err != nil {
			return err
		}
		i.hasPIN = true
	}
	return nil
}

// Warden returns the Warden's process id.
func (i *Instance) Warden() int { return i.up.Process.Pid }

// Worker returns the Worker's process id, or zero while there is none.
func (i *Instance) Worker() int { return i.child(i.Release.Worker()) }

// Relay returns the local relay's process id, or zero while there is none.
func (i *Instance) Relay() int { return i.child(i.Release.Relay()) }

// Dashboard returns the dashboard's process id, or zero while there is none.
func (i *Instance) Dashboard() int { return i.child(i.Release.Dashboard()) }

func (i *Instance) child(wanted string) int {
	for _, child := range Children(i.Warden()) {
		if program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", child)); filepath.Base(program) == filepath.Base(wanted) {
			return child
		}
	}
	return 0
}

// Children returns the ids of a process's children.
func Children(parent int) []int {
	return processes(func(id int) bool { return ProcessField(id, "status", "PPid") == strconv.Itoa(parent) })
}

// Naming returns the ids of the processes whose command lines hold all these texts.
func Naming(texts ...string) []int {
	return processes(func(id int) bool {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id))
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(line), text) })
	})
}

func processes(isWanted func(id int) bool) (ids []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if id, _ := strconv.Atoi(filepath.Base(folder)); isWanted(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// ProcessField returns the first word after "name:" in one of a process's files in /proc.
func ProcessField(process int, file, name string) string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", process, file))
	for line := range strings.Lines(string(content)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == name+":" {
			return fields[1]
		}
	}
	return ""
}
