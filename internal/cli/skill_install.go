package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"aead.dev/minisign"
	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func skillInstallCommands() []*cli.Command {
	wider := func() cli.Flag {
		return &cli.BoolFlag{Name: "wider", Usage: "let it ask for more than the installed version; the difference is shown, and needs the PIN"}
	}
	return []*cli.Command{{
		Name:        "install",
		Usage:       "install or upgrade a skill from a package, an HTTPS address or a folder",
		ArgsUsage:   "SOURCE",
		Description: example("aromba skill install https://example.com/slow-pages.aromba"),
		Flags: []cli.Flag{wider(), yesToCardFlag(),
			&cli.StringFlag{Name: "signer", Usage: "refuse it unless it is signed by this public `KEY`"}},
		Action: withInstance(installSkill),
	}, {
		Name:        "update",
		Usage:       "install a skill again from where it came from; with no name, every skill",
		ArgsUsage:   "[SKILL]",
		Description: example("aromba skill update slow-pages"),
		Flags:       []cli.Flag{wider(), yesToCardFlag()},
		Action:      withInstance(updateSkills),
	}, {
		Name:        "rollback",
		Usage:       "restore the version before the installed one",
		ArgsUsage:   "SKILL",
		Description: example("aromba skill rollback slow-pages"),
		Flags:       []cli.Flag{wider(), yesToCardFlag()},
		Action: withSkill(func(ctx context.Context, command *cli.Command, instance *instance, name string) error {
			return settle(ctx, command, instance, wire.RollBackSkill, wire.RollBack{Skill: name, Wider: command.Bool("wider")}, "")
		}),
	}, {
		Name:        "remove",
		Usage:       "remove a skill, with its settings, secrets and state",
		ArgsUsage:   "SKILL",
		Description: example("aromba skill remove slow-pages"),
		Flags:       []cli.Flag{yesToCardFlag()},
		Action: withSkill(func(ctx context.Context, command *cli.Command, instance *instance, name string) error {
			return settle(ctx, command, instance, wire.RemoveSkill, wire.SkillName{Skill: name}, "")
		}),
	}}
}

func installSkill(ctx context.Context, command *cli.Command, instance *instance) error {
	if err := needArguments(command, 1, 1); err != nil {
		return err
	}
	ask := wire.Install{Source: command.Args().First()}
	// An empty one, as from a variable that is not set, must not pass for none.
	if command.IsSet("signer") {
		var key minisign.PublicKey
		if key.UnmarshalText([]byte(strings.TrimSpace(command.String("signer")))) != nil {
			return misusef(command, "--signer takes the author's public key itself, which begins with RW and is the last line of their .pub file")
		}
		ask.Signer = key.String()
	}
	return installFrom(ctx, command, instance, ask)
}

func installFrom(ctx context.Context, command *cli.Command, instance *instance, ask wire.Install) error {
	ask.Wider = command.Bool("wider")
	if err := takeSource(ctx, &ask); err != nil {
		return err
	}
	err := settle(ctx, command, instance, wire.InstallSkill, ask, "")
	if errors.Is(err, errInterrupted) {
		return fmt.Errorf(`%w; a skill is installed whole or not at all, and "aromba skill list" shows which`, errInterrupted)
	}
	return err
}

func updateSkills(ctx context.Context, command *cli.Command, instance *instance) error {
	if err := needArguments(command, 0, 1); err != nil {
		return err
	}
	update := func(name string) error {
		details, err := wire.ShowSkill.Send(ctx, instance.warden, wire.SkillName{Skill: name})
		if err != nil {
			return err
		} else if details.Ours {
			return fmt.Errorf("the %s skill comes with Aromba, and is updated with it", name)
		}
		return installFrom(ctx, command, instance, wire.Install{Source: details.Source, Skill: name})
	}
	if command.Args().Present() {
		return update(command.Args().First())
	}
	skills, err := wire.Skills.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	}
	// One that fails does not hold the others back.
	var failures []error
	for _, skill := range skills {
		if skill.Ours {
			continue
		}
		err := update(skill.Name)
		if errors.Is(err, errInterrupted) {
			return err
		}
		failures = append(failures, err)
		if err != nil && err != errShown {
			fmt.Fprintf(os.Stderr, "aromba: %s: %s\n", skill.Name, plain(err.Error()))
		}
	}
	if len(failures) == 0 {
		return say("No skill has been installed, so there is nothing to update.")
	} else if errors.Join(failures...) != nil {
		return errShown
	}
	return nil
}
