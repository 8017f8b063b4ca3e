package chore

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/manifests"
)

// A yard is a folder that stands for a server. A script starts in work, which it touches, and has
// the yard's path in $top. It reads shown, and is given nothing of beside.
type yard struct {
	t         testing.TB
	top       string
	runner    Runner
	job       Job
	rehearsal bool
}

// private is the content of all that a chore must not read.
const private = "marmalade"

func newYard(t testing.TB, parent string) *yard {
	t.Helper()
	release, err := testbed.Built()
	testbed.Must(t, err)
	top, err := os.MkdirTemp(parent, "aromba-")
	testbed.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(top) })
	y := &yard{t: t, top: top, runner: Runner{Release: release, Redactor: redact.New(), Progress: func(string) {}}}
	y.job.Chore = &Chore{Origin: Owners, Chore: &manifests.Chore{Name: "test", Shell: "/bin/sh", Timeout: time.Minute,
		MaxFiles: manifests.DefaultMaxFiles, MaxBytes: manifests.DefaultMaxBytes,
		Touches: []string{y.path("work")}, Reads: []string{y.path("shown")}}}
	for _, folder := range []string{"work", "shown", "beside"} {
		y.write(folder+"/file", "plain\n")
		testbed.Must(t, os.Mkdir(y.path(folder+"/empty"), 0o755))
	}
	return y
}

// bothWays runs a test for real, and as a rehearsal.
func bothWays(t *testing.T, name string, test func(*testing.T, *yard)) {
	for _, way := range []string{"run", "rehearsal"} {
		t.Run(strings.TrimSpace(name+" "+way), func(t *testing.T) {
			t.Parallel()
			y := newYard(t, "/var/tmp")
			y.rehearsal = way == "rehearsal"
			test(t, y)
		})
	}
}

func (y *yard) path(name string) string { return filepath.Join(y.top, name) }

func (y *yard) write(name, content string) string { return testbed.Write(y.t, y.top, name, content) }

func (y *yard) run(script string) Outcome {
	y.t.Helper()
	y.job.Script = fmt.Appendf(nil, "top=%s; cd $top/work 2>/dev/null\n%s\n", y.top, script)
	var outcome Outcome
	var err error
	if y.rehearsal {
		outcome, err = y.runner.Rehearse(y.t.Context(), y.job)
	} else {
		outcome, err = y.runner.Run(y.t.Context(), y.job, nil)
	}
	testbed.Must(y.t, err)
	return outcome
}

// succeed runs a script in which no command may fail, and returns what it printed.
func (y *yard) succeed(script string) string {
	y.t.Helper()
	outcome := y.run("set -e\n" + script)
	printed := strings.Join(outcome.Output, "\n")
	if !outcome.Clean() {
		y.t.Fatalf("it %s:\n%s", outcome.Failure(y.job), printed)
	}
	return printed
}

// unchanged returns a check that a folder is as it is now.
func (y *yard) unchanged(folder string) (check func()) {
	describe := func() map[string]string {
		files := map[string]string{}
		testbed.Must(y.t, filepath.WalkDir(y.path(folder), func(path string, entry fs.DirEntry, err error) error {
			var stat unix.Stat_t
			var content []byte
			if unix.Lstat(path, &stat); err == nil && entry.Type().IsRegular() {
				content, err = os.ReadFile(path)
			}
			attributes, _ := unix.Llistxattr(path, nil)
			files[path] = fmt.Sprintf("%o %d %d %d %v %q", stat.Mode, stat.Uid, stat.Nlink, attributes, stat.Mtim, content)
			return err
		}))
		return files
	}
	before := describe()
	return func() {
		y.t.Helper()
		if diff := cmp.Diff(before, describe()); diff != "" {
			y.t.Errorf("%s has changed:\n%s", folder, diff)
		}
	}
}

// python returns the shell that runs a program. In it, refused says how a function must fail.
func python(program string) string {
	return `python3 -S - <<'END'
import ctypes, errno, os, sys
libc = ctypes.CDLL(None, use_errno=True)
def raw(*arguments):
    if libc.syscall(*arguments) < 0: raise OSError(ctypes.get_errno(), "")
def refused(why, function, *arguments):
    try: function(*arguments)
    except OSError as error: assert error.errno == why, (function, arguments, error)
    else: sys.exit(f"{function} {arguments} succeeded")
` + program + "\nEND\n"
}

// again runs the tests that match in another process of this program.
func again(t *testing.T, tests string, attributes *syscall.SysProcAttr, environment ...string) {
	t.Helper()
	// Another user may not be able to reach the programs where they are.
	built, err := testbed.Built()
	testbed.Must(t, err)
	folder := testbed.Folder(t)
	testbed.Must(t, exec.Command("cp", os.Args[0], built.Shim(), folder).Run())
	command := exec.Command(filepath.Join(folder, filepath.Base(os.Args[0])), "-test.v", "-test.run", tests)
	command.Dir, command.SysProcAttr, command.Env = "/", attributes, append(environment, "AROMBA_BIN="+folder, "PATH="+os.Getenv("PATH"))
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
		var failures []string
		for line := range strings.Lines(string(output)) {
			if !strings.HasPrefix(line, "=== ") && !strings.Contains(line, "--- PASS") {
				failures = append(failures, line)
			}
		}
		t.Fatalf("%v\n%s", err, strings.Join(failures, ""))
	}
}

// withOwnMounts reports whether the test is in a mount namespace of its own. If not, it has just
// been run in one.
func withOwnMounts(t *testing.T) bool {
	t.Helper()
	testbed.NeedRoot(t)
	if os.Getenv("AROMBA_OWN_MOUNTS") != "" {
		return true
	}
	t.Parallel()
	// Go makes every mount private in a namespace that it unshares.
	again(t, "^"+t.Name()+"$", &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}, "AROMBA_OWN_MOUNTS=yes")
	return false
}

func TestAsAnOrdinaryUser(t *testing.T) {
	testbed.NeedRoot(t)
	t.Parallel()
	again(t, "^Test(Ordinary|WritingOutside|Secrets|Protected|RefusedCalls|Network|NothingStray|LeftBehind|EdgesTooMany)",
		&syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}})
}
