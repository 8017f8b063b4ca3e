package testbed

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/testbed/corpus"
	"aromba/internal/wire"
)

// A Bed is an instance that belongs to one test, and fails it when anything goes wrong.
type Bed struct {
	Instance
	t testing.TB
	// Folder is for the test's own files. Any user may enter it.
	Folder string
}

// New returns a bed with a release of its own, not yet started. It needs root, so that each
// process has its own user.
func New(t testing.TB) *Bed {
	t.Helper()
	NeedRoot(t)
	top := Folder(t)
	release, err := CopyRelease(filepath.Join(top, "bin"))
	modules, uncompiled := compiled()
	bed := &Bed{Instance{Release: release, Home: layout.Home(filepath.Join(top, "home")), Modules: modules}, t, filepath.Join(top, "files")}
	Must(t, err, uncompiled, os.Mkdir(bed.Folder, 0o755))
	t.Cleanup(func() {
		if err := bed.Stop(syscall.SIGTERM); err != nil {
			t.Errorf("the Warden did not stay up and stop cleanly: %v", err)
		}
		if bed.hasRaced {
			t.Error("the race detector has reported on a program")
		}
	})
	return bed
}

// NeedRoot ends a test that is not run by root.
func NeedRoot(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		corpus.Lacks(t, "this test needs root")
	}
}

// Folder returns a temporary folder that any user may enter.
func Folder(t testing.TB) string {
	t.Helper()
	folder, err := os.MkdirTemp("", "aromba-")
	Must(t, err, os.Chmod(folder, 0o755))
	t.Cleanup(func() { os.RemoveAll(folder) })
	return folder
}

// Must ends the test at any error.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Write makes a file and its folders, and returns its path.
func Write(t testing.TB, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Has fails the test unless text holds each of the parts.
func Has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// HasNot fails the test if text holds any of the parts.
func HasNot(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q must not be in:\n%.3000s", part, text)
		}
	}
}

// Await waits until something holds that another process brings about.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Start starts the instance.
func (b *Bed) Start() *Bed {
	b.t.Helper()
	Must(b.t, b.Up())
	return b
}

// Try runs an aromba command, and returns all that it printed and its exit status.
func (b *Bed) Try(input string, arguments ...string) (string, int) {
	command := b.Command(arguments...)
	command.Stdin = strings.NewReader(input)
	output, _ := command.CombinedOutput()
	return string(output), command.ProcessState.ExitCode()
}

// Run is Try for a command that must succeed.
func (b *Bed) Run(input string, arguments ...string) string {
	b.t.Helper()
	output, status := b.Try(input, arguments...)
	if status != 0 {
		b.t.Fatalf("aromba %q ended with %d:\n%s", arguments, status, output)
	}
	return output
}

// Chat says each message in one chat, and returns all the answers.
func (b *Bed) Chat(messages ...string) string {
	b.t.Helper()
	return b.Run(strings.Join(messages, "\n")+"\n", "chat")
}

// Journal returns the journal's newest lines.
func (b *Bed) Journal() []wire.JournalLine {
	b.t.Helper()
	client := wire.NewClient(b.Home.WardenForRoot())
	defer client.Close()
	lines, err := wire.Journal.Send(context.Background(), client, wire.Last{Lines: 10_000, All: true})
	Must(b.t, err)
	return lines
}

// Owner returns the user who owns a path.
func Owner(t testing.TB, path string) int {
	t.Helper()
	var stat unix.Stat_t
	Must(t, unix.Stat(path, &stat))
	return int(stat.Uid)
}

// As runs act on a thread that has only the given user's rights, with a group of the same number.
func As(t testing.TB, uid int, act func()) {
	t.Helper()
	done := make(chan syscall.Errno)
	go func() {
		// Never unlocked, so the thread ends with the goroutine. Raw calls change only this thread.
		runtime.LockOSThread()
		id := uintptr(uid)
		_, _, groups := unix.RawSyscall(unix.SYS_SETGROUPS, 0, 0, 0)
		_, _, group := unix.RawSyscall(unix.SYS_SETRESGID, id, id, id)
		_, _, user := unix.RawSyscall(unix.SYS_SETRESUID, id, id, id)
		defer func() { done <- groups | group | user }()
		if groups|group|user == 0 {
			act()
		}
	}()
	if <-done != 0 {
		t.Fatalf("could not become user %d", uid)
	}
}
