package actions

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/policy"
)

const questionLimit = 20 * time.Second

// Check is the part of the action table that only this machine can answer. It changes nothing.
func Check(ctx context.Context, action policy.Action) error {
	installed := slices.IndexFunc(action.Programs, func(program string) bool {
		_, err := os.Stat(program)
		return err == nil
	})
	if installed < 0 {
		return wire.Errorf(wire.Missing, "%s cannot run, since its program is not installed on this machine", strings.Join(action.Words, " "))
	}
	program := action.Programs[installed]
	for _, name := range action.Packages {
		if err := checkPackage(ctx, path.Join(path.Dir(program), "dpkg-query"), name); err != nil {
			return err
		}
	}
	if action.Unit != "" {
		return checkService(ctx, program, action.Words[1], action.Unit)
	}
	return nil
}

func checkPackage(ctx context.Context, dpkgQuery, name string) error {
	exit, states, err := ask(ctx, dpkgQuery, "--show", `--showformat=${db:Status-Status}\n`, name)
	switch {
	case err != nil:
		return err
	case exit.Status != 0 && exit.Status != 1: // 1 is for a name that it has never seen
		return withLines(fmt.Errorf("dpkg cannot say whether %s is installed", name), exit.Stderr)
	case !slices.Contains(strings.Fields(states), "installed"):
		return fmt.Errorf("%s is not installed, and is not among the few packages that Aromba may add; install it by SSH", name)
	}
	return nil
}

// ask runs a program that only reads. Part of an answer is no answer.
func ask(ctx context.Context, program string, args ...string) (wire.Exit, string, error) {
	command := policy.Command{Name: path.Base(program), Programs: []string{program}, Args: args}
	exit, answer, err := execute(ctx, command, questionLimit, wire.Filter{}, redact.New())
	if err == nil && (exit.Partial || exit.More) {
		err = fmt.Errorf("%s did not answer in full; try again", command.Name)
	}
	return exit, answer, err
}
