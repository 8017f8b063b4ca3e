package testbed

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed/corpus"
)

// vmPatience is how long one command may take. Without KVM, all is ten or twenty times slower.
const vmPatience = 15 * time.Minute

// A VM is a throwaway Debian under qemu, with Debian's own kernel and no network device. Its clock,
// its memory and its power are the test's to play with. It runs one command at a time.
type VM struct {
	inside
	*machine
}

type machine struct {
	kernel, disk string
	qemu         *exec.Cmd
	commands     io.Writer
	answers      *bufio.Reader
}

// BootVM starts one that has a copy of the release at [Unpacked], and any more packages that are named.
func BootVM(t testing.TB, release layout.Release, packages ...string) *VM {
	t.Helper()
	NeedRoot(t)
	if runtime.GOARCH != "amd64" {
		t.Skip("the virtual machine is an amd64")
	} else if _, err := exec.LookPath("qemu-system-x86_64"); err != nil {
		corpus.Lacks(t, "this test needs qemu-system-x86")
	}
	m := &machine{}
	m.kernel, m.disk = makeDisk(t, release, packages)
	t.Cleanup(m.CutPower)
	vm := (&VM{machine: m}).For(t)
	vm.PowerOn()
	return vm
}

// For returns the same VM for a subtest to use.
func (v *VM) For(t testing.TB) *VM {
	same := &VM{machine: v.machine}
	same.inside = inside{t, same.attempt}
	return same
}

// accelerators goes by the processor too, since some clouds have a /dev/kvm that runs only kernels made for it.
func accelerators() []string {
	if processor, _ := os.ReadFile("/proc/cpuinfo"); regexp.MustCompile(`\b(vmx|svm)\b`).Match(processor) {
		return []string{"-accel", "kvm", "-accel", "tcg"}
	}
	return []string{"-accel", "tcg"}
}

// PowerOn boots from the disk as it was left, with the clock at this machine's time.
func (v *VM) PowerOn() {
	v.t.Helper()
	const options = "root=/dev/nvme0n1 rw console=ttyS0 quiet panic=-1 mitigations=off no_timer_check cryptomgr.notests systemd.mask=getty.target"
	v.qemu = exec.Command("qemu-system-x86_64", append(accelerators(), "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
		"-m", "2G", "-smp", "2", "-kernel", v.kernel, "-append", options,
		"-drive", "if=none,id=disk,format=raw,cache=unsafe,file="+v.disk, "-device", "nvme,drive=disk,serial=disk",
		"-serial", "file:"+v.console(), "-serial", "stdio")...)
	v.qemu.Stderr, v.qemu.SysProcAttr = os.Stderr, &syscall.SysProcAttr{}
	commands, commandsError := v.qemu.StdinPipe()
	answers, answersError := v.qemu.StdoutPipe()
	Must(v.t, commandsError, answersError, startTied(v.qemu))
	v.commands, v.answers = commands, bufio.NewReader(answers)
	v.readUntil("ready")
}

// CutPower ends the VM at once. What its kernel had not yet sent to the disk is lost.
func (m *machine) CutPower() {
	if m.qemu != nil && m.qemu.Process != nil {
		m.qemu.Process.Kill()
		m.qemu.Wait()
	}
}

func (m *machine) console() string { return m.disk + ".console" }

func (v *VM) attempt(input string, words []string) (string, int) {
	v.t.Helper()
	quoted := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	line, mark := "printf %s "+quoted(input)+" |", rand.Text()
	for _, word := range words {
		line += " " + quoted(word)
	}
	_, err := fmt.Fprintf(v.commands, "%s 2>&1; echo %s$?\n", line, mark)
	Must(v.t, err)
	output, rest := v.readUntil(mark)
	status, err := strconv.Atoi(rest)
	Must(v.t, err)
	return output, status
}

// readUntil returns what comes before a mark, and the rest of its line.
func (v *VM) readUntil(mark string) (before, rest string) {
	v.t.Helper()
	qemu := v.qemu.Process
	defer time.AfterFunc(vmPatience, func() { qemu.Kill() }).Stop()
	for {
		line, err := v.answers.ReadString('\n')
		start, rest, found := strings.Cut(line, mark)
		before += start
		if found {
			return before, strings.TrimSpace(rest)
		} else if err != nil {
			console, _ := os.ReadFile(v.console())
			v.t.Fatalf("the VM has ended or hung, after:\n%s\nIts console has:\n%s", before, console)
		}
	}
}
