package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/author"
	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
)

// authorCommands are the commands of "aromba skill" that need no root and no instance.
func authorCommands() []*cli.Command {
	commands := []*cli.Command{{
		Name:        "new",
		Usage:       "start a working skill, named after its folder",
		ArgsUsage:   "DIR",
		Description: example("aromba skill new slow-pages"),
		Flags:       []cli.Flag{&cli.StringFlag{Name: "lang", Value: "go", Usage: "its `LANGUAGE`: go or rust"}},
		Action:      newSkill,
	}, {
		Name:        "test",
		Usage:       `run a skill's own tests, by "go test" or "cargo test"`,
		ArgsUsage:   "[DIR]",
		Description: example("aromba skill test slow-pages"),
		Action: withSource(func(ctx context.Context, _ *cli.Command, source author.Source) error {
			return source.Test(ctx, os.Stdout, os.Stderr)
		}),
	}, {
		Name:        "build",
		Usage:       "write a skill's skill.wasm and tools.json, and check it as installing would",
		ArgsUsage:   "[DIR]",
		Description: example("aromba skill build slow-pages"),
		Action:      withSource(buildSkill),
	}, devCommand(), {
		Name:        "sdk",
		Usage:       "replace a skill's copy of the SDK with this Aromba's",
		ArgsUsage:   "[DIR]",
		Description: example("aromba skill sdk slow-pages"),
		Action: withSource(func(_ context.Context, command *cli.Command, source author.Source) error {
			if err := source.RenewSDK(); err != nil {
				return err
			}
			return say(fmt.Sprintf("%s now holds the SDK of Aromba %s.", filepath.Join(source.Folder, author.SDKFolder), wire.Version))
		}),
	}, keygenCommand(), packCommand(), {
		Name:        "bundle",
		Usage:       `build every skill in a folder into a release, as "make build" does`,
		ArgsUsage:   "SOURCES RELEASE",
		Description: example("aromba skill bundle skills bin"),
		Hidden:      true,
		Action: func(ctx context.Context, command *cli.Command) error {
			return interruptible(ctx, func(ctx context.Context) error {
				if err := needArguments(command, 2, 2); err != nil {
					return err
				}
				return author.Bundle(ctx, command.Args().Get(0), layout.Release(command.Args().Get(1)))
			})
		},
	}}
	for _, command := range commands {
		command.Category = "For authors, with no root or install"
	}
	return commands
}

// withSource makes an action on the skill in the folder that is its argument, or else in this one.
func withSource(action func(context.Context, *cli.Command, author.Source) error) cli.ActionFunc {
	return func(ctx context.Context, command *cli.Command) error {
		if err := needArguments(command, 0, 1); err != nil {
			return err
		}
		source, err := author.Open(cmp.Or(command.Args().First(), "."))
		if err != nil {
			return err
		}
		return action(ctx, command, source)
	}
}

func newSkill(_ context.Context, command *cli.Command) error {
	if err := needArguments(command, 1, 1); err != nil {
		return err
	}
	folder, language := command.Args().First(), strings.ToLower(command.String("lang"))
	if !slices.Contains(author.Languages, language) {
		return misusef(command, "a new skill is in %s", strings.Join(author.Languages, " or "))
	}
	release, err := layout.ThisRelease()
	if err != nil {
		return err
	}
	if err := author.New(folder, language, release); err != nil {
		return err
	}
	return say(fmt.Sprintf(`Made a skill in %s. Try it:

  cd %[1]s
  aromba skill test
  aromba skill call . hello '{"name": "Ada"}'
  aromba skill dev . hello '{"name": "Ada"}'    # calls it again on every save
  sudo aromba skill install .                   # gives it to this server's assistant

To share it, run "aromba skill keygen" once, and then "aromba skill pack".`, shellWord(folder)))
}

func buildSkill(ctx context.Context, _ *cli.Command, source author.Source) error {
	built, err := build(ctx, source)
	if err != nil {
		return err
	}
	text := offerOf(built) + "\nIt asks for no permissions."
	if rights := built.Manifest.Rights(built.Caged()); len(rights) > 0 {
		text = offerOf(built) + "\nIt may:\n  " + strings.Join(rights, "\n  ")
	}
	return say("Built " + text)
}

func build(ctx context.Context, source author.Source) (built *author.Built, err error) {
	if source.HasOtherSDK() {
		note("Its copy of the SDK differs from this Aromba's; \"aromba skill sdk %s\" replaces it.", shellWord(source.Folder))
	}
	err = interruptible(ctx, func(ctx context.Context) error {
		built, err = source.Build(ctx)
		return err
	})
	if err == nil {
		noteLosses(source, built)
	}
	return built, err
}

// noteLosses tells the author which of their files and words no owner or model will see.
func noteLosses(source author.Source, built *author.Built) {
	if left := source.LeftOut(built); len(left) > 0 {
		note("These are no part of the skill, since a script or a chore is a file NAME.sh: %s", strings.Join(left, ", "))
	}
	shortened := built.Disarm()
	if _, removed := manifests.WithoutCommands(built.Instructions); removed > 0 {
		shortened = append(shortened, fmt.Sprintf(`its instructions ("aromba skill call DIR/ %s" shows what remains)`, wire.InstructionsTool))
	}
	if len(shortened) > 0 {
		note("Installing leaves out code, addresses and sentences that say to run something. Reword these, or they lose text:\n  %s",
			strings.Join(shortened, "\n  "))
	}
}

// offerOf says what a skill offers, in the words of "aromba skill list".
func offerOf(built *author.Built) string {
	skill := wire.Skill{Name: built.Manifest.Name, Version: built.Manifest.Version, Summary: built.Manifest.Summary, Offer: built.Offer,
		Chores: slices.Sorted(maps.Keys(built.Chores)), Instructions: built.Instructions != "", Ours: true}
	for _, name := range slices.Sorted(maps.Keys(built.Scripts)) {
		skill.Scripts = append(skill.Scripts, wire.Tool{Name: name})
	}
	var commands []string
	for _, command := range built.Offer.Commands {
		commands = append(commands, "/"+command.Name)
	}
	if len(commands) == 0 {
		return skill.String()
	}
	return skill.String() + "\nChat commands: " + strings.Join(commands, ", ")
}
