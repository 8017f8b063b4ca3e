package cage

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const bubblewrap = "/usr/bin/bwrap"

// SystemFolders are in every cage, read-only.
var SystemFolders = []string{"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64"}

// devices are the only ones in a cage. A terminal is not among them, since the recorder would
// open its own.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// stage is where the shim prepares mounts. It is gone before the chore starts.
const stage = "/.stage"

// The descriptors that the shim is started with.
const (
	shimSocket = 3 + iota
	shimProgram
)

// HasBubblewrap reports whether bubblewrap is installed.
func HasBubblewrap() bool { return unix.Access(bubblewrap, unix.X_OK) == nil }

// A sandbox is a started bubblewrap, with the shim inside it waiting for its plan.
type sandbox struct {
	command *exec.Cmd
	socket  *os.File
	// errors is nil if they join the output.
	output, errors *os.File
	// lifeline is a pipe that this process alone holds. See tie.
	lifeline [2]*os.File
}

// kill ends a cage that is being built. Its first process may not be tied to bubblewrap's life yet,
// but it is then still in that one's group, or will give up when its socket ends.
func (s *sandbox) kill() {
	unix.Kill(-s.command.Process.Pid, unix.SIGKILL)
	if socket, err := s.socket.SyscallConn(); err == nil {
		socket.Control(func(fd uintptr) { unix.Shutdown(int(fd), unix.SHUT_RDWR) })
	}
}

// tie has the kernel kill the sandbox's process group if this process dies. The cage goes too,
// since its first process is tied to bubblewrap. Until then, the shim gives up when its socket ends.
//
// A parent-death signal cannot do this. It misses a bare run's children, and a bubblewrap that is
// killed just after it forks leaves its child waiting for ever.
func (s *sandbox) tie() (err error) {
	if s.lifeline[0], s.lifeline[1], err = os.Pipe(); err != nil {
		return err
	}
	// Whichever end is closed first signals the owner of the other.
	for _, end := range s.lifeline {
		_, owned := unix.FcntlInt(end.Fd(), unix.F_SETOWN, -s.command.Process.Pid)
		_, chosen := unix.FcntlInt(end.Fd(), unix.F_SETSIG, int(unix.SIGKILL))
		_, armed := unix.FcntlInt(end.Fd(), unix.F_SETFL, unix.O_ASYNC)
		err = errors.Join(err, owned, chosen, armed)
	}
	return err
}

func (s *sandbox) wait() (status int) {
	s.command.Wait()
	return s.command.ProcessState.ExitCode()
}

func (s *sandbox) close() {
	for _, file := range []*os.File{s.socket, s.output, s.errors, s.lifeline[0], s.lifeline[1]} {
		file.Close()
	}
}

func (c Cage) start() (*sandbox, error) {
	shim, err := os.Open(c.Shim)
	if err != nil {
		return nil, err
	}
	defer shim.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	words := KeepingProfile(bubblewrap)
	s := &sandbox{command: exec.Command(words[0], words[1:]...), socket: os.NewFile(uintptr(pair[0]), "socket")}
	if c.Bare {
		s.command = bareCommand()
	}
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	defer theirs.Close()
	output, input, err := os.Pipe()
	defer input.Close()
	s.output = output
	complaints := input
	if c.Errors != nil && err == nil {
		s.errors, complaints, err = os.Pipe()
		defer complaints.Close()
	}
	command := s.command
	command.Dir, command.Env, command.Stdout, command.Stderr = "/", []string{}, input, complaints
	command.SysProcAttr = &unix.SysProcAttr{Setsid: true}
	command.ExtraFiles = []*os.File{theirs, shim}
	if !c.Bare {
		command.Args = append(command.Args, c.arguments(func(file *os.File) string {
			command.ExtraFiles = append(command.ExtraFiles, file)
			return strconv.Itoa(2 + len(command.ExtraFiles))
		})...)
	}
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		s.close()
	}
	return s, err
}

// arguments lays out the cage. pass hands a file to bubblewrap, and returns its number there.
func (c Cage) arguments(pass func(*os.File) string) []string {
	// The shim needs capabilities to finish the mounts, and gives them up before the chore starts.
	words := []string{"--cap-add", "ALL", "--unshare-pid", "--as-pid-1", "--unshare-ipc", "--unshare-uts", "--new-session"}
	add := func(more ...string) { words = append(words, more...) }
	if os.Geteuid() != 0 {
		add("--unshare-user")
	}
	if !c.Network {
		add("--unshare-net")
	}
	for _, folder := range SystemFolders {
		if target, err := os.Readlink(folder); err == nil {
			add("--symlink", target, folder)
		} else {
			add("--ro-bind-try", folder, folder)
		}
	}
	if resolver, err := filepath.EvalSymlinks("/etc/resolv.conf"); c.Network && err == nil && within(resolver, "/run") {
		add("--ro-bind", resolver, resolver)
	}
	for _, device := range devices {
		add("--dev-bind", device, device)
	}
	add("--proc", "/proc", "--dir", FilesFolder, "--dir", stage, "--tmpfs", c.scratch())

	// Beside a place in the scratch folder lie the machine's files, and a write there must not
	// seem to succeed.
	places, veiled := slices.Concat(c.Reads, c.Touches), slices.Clone(c.Veiled)
	for _, place := range places {
		if inside, ok := strings.CutPrefix(place.Path, c.scratch()+"/"); ok && strings.Contains(inside, "/") {
			veiled = append(veiled, c.scratch()+"/"+inside[:strings.IndexByte(inside, '/')])
		}
	}
	slices.Sort(veiled)
	veiled = slices.DeleteFunc(slices.Compact(veiled), func(folder string) bool {
		return slices.ContainsFunc(places, func(place Place) bool { return within(folder, place.Path) })
	})
	for _, folder := range veiled {
		add("--tmpfs", folder)
	}
	slices.SortStableFunc(places, func(a, b Place) int { return cmp.Compare(a.Path, b.Path) })
	for _, place := range places {
		// A rehearsal never has the real thing writable, whatever becomes of its overlay.
		if slices.Contains(c.Touches, place) && !c.Rehearsal {
			add("--bind-fd", pass(place.Handle), place.Path)
		} else {
			add("--ro-bind-fd", pass(place.Handle), place.Path)
		}
	}
	for i, touch := range c.Touches {
		if lower := touch.Handle; c.Rehearsal {
			if !touch.Folder {
				lower = touch.parent
			}
			add("--ro-bind-fd", pass(lower), lowerLayer(i))
		}
	}
	for _, folder := range veiled {
		add("--remount-ro", folder)
	}
	return append(words, fmt.Sprintf("/proc/self/fd/%d", shimProgram), "chore")
}

func lowerLayer(touch int) string { return fmt.Sprintf("/.lower/%d", touch) }

// scratch returns where the chore's private folder is: /tmp, unless it needs the real one.
func (c Cage) scratch() string {
	if c.Bare {
		return "/"
	}
	if slices.ContainsFunc(slices.Concat(c.Reads, c.Touches), func(place Place) bool { return place.Path == "/tmp" }) {
		return "/.scratch"
	}
	return "/tmp"
}

func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, folder+"/")
}
