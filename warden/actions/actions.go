// Package actions runs the rows of the action table, outside any cage. Whether a chore may ask for
// one, and whether the owner agreed, is for the caller to know.
package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/policy"
	"aromba/warden/programs"
)

// The end of a program's output is where it says how things went.
const (
	keptLines = 20
	// goodLines are enough when all went well.
	goodLines = 5
	keptBytes = 4 << 10
)

// running makes a reboot wait for the other actions, such as an upgrade that is under way.
var running sync.RWMutex

// Underway reports whether an action is running.
func Underway() bool {
	idle := running.TryLock()
	if idle {
		running.Unlock()
	}
	return !idle
}

// Run checks an action again, runs it, and returns the redacted end of what it printed. Once begun,
// it is stopped only by its own time limit and never by ctx: half an upgrade is worse than a whole one.
func Run(ctx context.Context, action policy.Action, redactor *redact.Redactor) (said string, err error) {
	if err := Check(ctx, action); err != nil {
		return "", err
	}
	turn := running.RLocker()
	if action.Reboot {
		turn = &running
	}
	turn.Lock()
	defer turn.Unlock()
	name := strings.Join(action.Words, " ")
	if err := ctx.Err(); err != nil {
		return "", fmt.Errorf("%s was not started: %w", name, err)
	}
	command := policy.Command{Name: name, Programs: action.Programs, Args: action.Args, Env: action.Env, MergeErrors: true, Outlives: true}
	if onlyUpgrades(ctx, action) {
		// Or apt marks each as wanted for its own sake, and no old kernel would ever be removed.
		command.Args = append(slices.Clone(command.Args), "--only-upgrade", "--mark-auto")
	}
	exit, said, err := execute(context.WithoutCancel(ctx), command, action.Limit, wire.Filter{Tail: keptLines}, redactor)
	if len(said) > keptBytes {
		said = "…" + strings.ToValidUTF8(said[len(said)-keptBytes:], "")
	}
	switch {
	case err != nil:
		return said, err
	case exit.Partial:
		return said, withLines(fmt.Errorf("%s was stopped, since it ran for over %s or printed without end; see by SSH how far it got", name, action.Limit), said)
	case exit.Status != 0:
		return said, withLines(fmt.Errorf("%s failed with status %d", name, exit.Status), said)
	}
	lines := strings.Split(said, "\n")
	return strings.Join(lines[max(0, len(lines)-goodLines):], "\n"), nil
}

func execute(ctx context.Context, command policy.Command, limit time.Duration, kept wire.Filter, redactor *redact.Redactor) (wire.Exit, string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	sieve, err := excerpt.NewSieve(kept, redactor)
	if err != nil {
		return wire.Exit{}, "", err
	}
	exit, text, err := programs.Run(ctx, command, sieve, redactor)
	return exit, strings.TrimSpace(string(text)), err
}

func withLines(err error, lines string) error {
	if lines == "" {
		return err
	}
	return fmt.Errorf("%w. It said:\n%s", err, lines)
}
