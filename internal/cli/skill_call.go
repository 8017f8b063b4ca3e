package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/author"
	"aromba/internal/wire"
)

func callCommand() *cli.Command {
	return &cli.Command{
		Name:      "call",
		Usage:     "call one tool or watcher, as the model would; SKILL is an installed name, or a folder to build and try",
		ArgsUsage: "SKILL TOOL [JSON]",
		Description: example(`aromba skill call system biggest '{"path": "/var"}'`,
			`aromba skill call ./greeter hello '{"name": "Ada"}' --trace`),
		Flags: []cli.Flag{jsonFlag(), setFlag(),
			&cli.BoolFlag{Name: "trace", Usage: "show the skill's log, and each request with its verdict"}},
		DisableSliceFlagSeparator: true,
		Action:                    callSkill,
	}
}

func callSkill(ctx context.Context, command *cli.Command) error {
	if err := needArguments(command, 2, 3); err != nil {
		return err
	}
	call := wire.ToolCall{Skill: command.Args().Get(0), Tool: command.Args().Get(1),
		Input: json.RawMessage(command.Args().Get(2)), Trace: command.Bool("trace")}
	if !isInput(call.Input) {
		return misusef(command, notInput)
	}
	source, noSource := author.Open(call.Skill)
	switch {
	case isPath(call.Skill) && noSource != nil:
		return noSource
	case isPath(call.Skill), noSource == nil && !isInstalled(ctx, command, call.Skill):
		return interruptible(ctx, func(ctx context.Context) error { return callFolder(ctx, command, source, call) })
	case command.IsSet("set"):
		return misusef(command, `--set is for a skill's folder; "aromba skill set" saves an installed skill's setting`)
	}
	return withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
		answer, err := instance.call(ctx, call)
		if err == nil {
			err = answer.show(command, call.Trace)
		}
		if err == nil && len(answer.Proposals) > 0 {
			err = instance.showCards(ctx, `It waits under /cards in "aromba chat".`)
		}
		return err
	})(ctx, command)
}

const notInput = `the input is not JSON: write it like '{"path": "/var"}'`

func isInput(input json.RawMessage) bool { return len(input) == 0 || json.Valid(input) }

// isPath reports whether a word can only be a folder's path, and never a name.
func isPath(word string) bool { return strings.Contains(word, "/") || word == "." || word == ".." }

func isInstalled(ctx context.Context, command *cli.Command, name string) (installed bool) {
	withInstance(func(ctx context.Context, _ *cli.Command, instance *instance) error {
		skills, err := wire.Skills.Send(ctx, instance.warden, wire.None{})
		installed = slices.ContainsFunc(skills, func(skill wire.Skill) bool { return skill.Name == name })
		return err
	})(ctx, command)
	return installed
}

func callFolder(ctx context.Context, command *cli.Command, source author.Source, call wire.ToolCall) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var built *author.Built
	building := make(chan error)
	go func() {
		var err error
		built, err = source.Refresh(ctx)
		building <- err
	}()
	studio, err := openStudio(ctx, command)
	if err != nil {
		stop()
	} else {
		defer studio.close()
	}
	if err := cmp.Or(err, <-building); err != nil {
		return err
	}
	if err := studio.install(ctx, source, built); err != nil {
		return err
	}
	if err := studio.configure(ctx, built.Manifest); err != nil {
		return err
	}
	call.Skill, call.Trace = studio.name, true
	answer, err := studio.call(ctx, call)
	if err != nil {
		return err
	}
	return cmp.Or(answer.show(command, command.Bool("trace")), studio.showCards(ctx, unanswered))
}

const unanswered = "An owner would get this card. Here it stays unanswered."
