// Package programs runs the commands of the allow list: a fixed path and its arguments, with no
// shell, no environment, and caps on time and output.
package programs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/policy"
)

const (
	// maxOutput is the most that a command may print, before any filter.
	maxOutput     = 256 << 20
	maxErrorLines = 10
	maxErrorText  = 2 << 10
)

// Run runs a command and returns what the sieve picks from its output. A command that passes a cap
// is killed, and its answer is marked as partial.
func Run(ctx context.Context, allowed policy.Command, sieve *excerpt.Sieve, redactor *redact.Redactor) (wire.Exit, []byte, error) {
	installed := Installed(allowed.Programs)
	if installed == "" {
		program, _, _ := strings.Cut(allowed.Name, " ")
		return wire.Exit{}, nil, wire.Errorf(wire.Missing, "%s is not installed on this machine", program)
	}
	command := exec.Command(installed, allowed.Args...)
	command.Dir, command.Env = "/", append([]string{}, allowed.Env...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdout, err := command.StdoutPipe()
	if err != nil {
		return wire.Exit{}, nil, err
	}
	var stderr io.ReadCloser = io.NopCloser(strings.NewReader(""))
	if allowed.MergeErrors {
		command.Stderr = command.Stdout
	} else if stderr, err = command.StderrPipe(); err != nil {
		return wire.Exit{}, nil, err
	}
	if allowed.Outlives {
		dismiss, err := appointHeir(stdout.(*os.File))
		if err != nil {
			return wire.Exit{}, nil, err
		}
		defer dismiss()
	}
	if err := command.Start(); err != nil {
		return wire.Exit{}, nil, fmt.Errorf("%s did not start (%w); install it again", allowed.Name, err)
	}
	// Hanging up comes before any kill. The end of a killed command's output would look like the
	// end of a line, and half a secret is not recognized.
	hangUp := func() {
		stdout.Close()
		stderr.Close()
	}
	defer context.AfterFunc(ctx, hangUp)()
	complaint := make(chan string, 1)
	go func() { complaint <- FirstLines(ctx, stderr, redactor) }()

	output := &capped{source: stdout, left: maxOutput}
	lines, err := sieve.Stream(ctx, output)
	if errors.Is(err, errTooMuch) {
		lines.Partial, err = true, nil
	}
	if !output.ended {
		hangUp()
	}
	exit := wire.Exit{Excerpt: lines.Excerpt, Stderr: <-complaint}
	if output.ended {
		exit.Status, exit.Partial = finish(ctx, command)
	} else {
		kill(command)
	}
	return exit, lines.Text, err
}

// Installed returns the first of a program's paths that exists, or nothing.
func Installed(paths []string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// finish waits for a command whose output has ended, and leaves none of its group behind.
func finish(ctx context.Context, command *exec.Cmd) (status int, partial bool) {
	exited := make(chan struct{})
	go func() {
		// It is not reaped yet, so its group's number cannot pass to another before the kill.
		for unix.Waitid(unix.P_PID, command.Process.Pid, nil, unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
		}
		close(exited)
	}()
	select {
	case <-exited:
		<-kill(command)
		return command.ProcessState.ExitCode(), ctx.Err() != nil
	case <-ctx.Done():
		kill(command)
		return 0, true
	}
}

// kill ends a command's whole group. It does not wait, since the kernel cannot yet kill a process
// that is stuck on a hung mount.
func kill(command *exec.Cmd) (reaped <-chan error) {
	syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
	done := make(chan error, 1)
	go func() { done <- command.Wait() }()
	return done
}

// FirstLines reads all of a standard error, and returns its beginning without secrets.
func FirstLines(ctx context.Context, source io.Reader, redactor *redact.Redactor) string {
	sieve, _ := excerpt.NewSieve(wire.Filter{Head: maxErrorLines}, redactor)
	lines, _ := sieve.Stream(ctx, source)
	io.Copy(io.Discard, source) // or the command would block on a full pipe
	return strings.ToValidUTF8(strings.TrimSpace(string(lines.Text[:min(len(lines.Text), maxErrorText)])), "")
}

var errTooMuch = errors.New("too much output")

// capped ends in an error rather than io.EOF, so that a line cut in two is dropped.
type capped struct {
	source io.Reader
	left   int
	ended  bool
}

func (c *capped) Read(into []byte) (int, error) {
	if c.left < 0 {
		return 0, errTooMuch
	}
	length, err := c.source.Read(into)
	c.left -= length
	c.ended = err == io.EOF
	return length, err
}
