package actions

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/policy"
	"aromba/warden/programs"
)

const questionLimit = 20 * time.Second

// Check is the part of the action table that only this machine can answer. It changes nothing.
func Check(ctx context.Context, action policy.Action) error {
	program := programs.Installed(action.Programs)
	if program == "" {
		return wire.Errorf(wire.Missing, "%s cannot run, since its program is not installed on this machine", strings.Join(action.Words, " "))
	}
	for _, name := range action.Packages {
		if err := checkPackage(ctx, program, name); err != nil {
			return err
		}
	}
	if action.Unit != "" {
		return checkService(ctx, program, action.Words[1], action.Unit)
	}
	return nil
}

// onlyUpgrades reports whether a checked action is of packages that are all installed.
func onlyUpgrades(ctx context.Context, action policy.Action) bool {
	return len(action.Packages)+len(action.Addable) > 0 &&
		!slices.ContainsFunc(action.Addable, func(name string) bool { return checkPackage(ctx, programs.Installed(action.Programs), name) != nil })
}

func checkPackage(ctx context.Context, aptGet, name string) error {
	exit, states, err := ask(ctx, path.Join(path.Dir(aptGet), "dpkg-query"), "--show", `--showformat=${db:Status-Status}\n`, name)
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
