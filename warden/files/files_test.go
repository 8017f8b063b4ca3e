package files

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/policy"
)

// viewWith returns a view that is granted everything.
func viewWith(fences ...string) View {
	return View{Policy: policy.New(fences), Grant: Anywhere}
}

func sieveOf(filter wire.Filter) *excerpt.Sieve {
	sieve, _ := excerpt.NewSieve(filter, redact.New())
	return sieve
}

// readOut returns a file's text, or else the kind and words of the error.
func readOut(t *testing.T, view View, name string) string {
	lines, err := view.Read(t.Context(), name, sieveOf(wire.Filter{}))
	if failure := wire.AsError(err); failure != nil {
		return fmt.Sprint(failure.Kind, ": ", failure.Message)
	}
	return string(lines.Text)
}

func link(t *testing.T, target, folder, name string) string {
	t.Helper()
	testbed.Must(t, os.Symlink(target, filepath.Join(folder, name)))
	return filepath.Join(folder, name)
}

func outputOf(t *testing.T, arguments ...string) string {
	t.Helper()
	command := exec.Command(arguments[0], arguments[1:]...)
	command.Env = append(os.Environ(), "LC_ALL=C")
	output, err := command.Output()
	testbed.Must(t, err)
	return string(output)
}

// inOwnMounts reports whether the test has a mount namespace to itself. If not, it runs the test
// again in one, and the caller must return.
func inOwnMounts(t *testing.T) bool {
	const mark = "AROMBA_TEST_IN_OWN_MOUNTS"
	if os.Getenv(mark) == t.Name() {
		return true
	}
	testbed.NeedRoot(t)
	command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), mark+"="+t.Name())
	// Go also makes every mount private there, so none reaches the machine.
	command.SysProcAttr = &unix.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	if output, err := command.CombinedOutput(); command.Process == nil {
		corpus.Lacks(t, fmt.Sprint("no mount namespace can be made here: ", err))
	} else if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

func mount(t *testing.T, source, target, kind string, flags uintptr) {
	t.Helper()
	testbed.Must(t, unix.Mount(source, target, kind, flags, ""))
	t.Cleanup(func() { unix.Unmount(target, unix.MNT_DETACH) })
}

// meanwhile repeats act until the test ends.
func meanwhile(t *testing.T, act func()) {
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for t.Context().Err() == nil {
			act()
		}
	}()
}
