package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/redact"
	"aromba/internal/wire"
)

func skillCommand() *cli.Command {
	return &cli.Command{
		Name:        "skill",
		Usage:       "install, set up, call and write skills",
		Description: example("aromba skill list"),
		Commands: slices.Concat([]*cli.Command{{
			Name:        "list",
			Usage:       "list the skills, their tools, and what each may see",
			Description: example("aromba skill list --json"),
			Flags:       []cli.Flag{jsonFlag()},
			Action:      answerTo(wire.Skills, listSkills),
		}, {
			Name:        "show",
			Usage:       "show who signed a skill, where it came from, what it may do, and its thresholds",
			ArgsUsage:   "SKILL",
			Description: example("aromba skill show system"),
			Flags:       []cli.Flag{jsonFlag()},
			Action:      withSkill(showSkill),
		}, callCommand(), {
			Name:        "set",
			Usage:       "save a setting; with no value, empty it",
			ArgsUsage:   "SKILL SETTING [VALUE...]",
			Description: example("aromba skill set system folders --add /srv/shop/logs"),
			Flags:       []cli.Flag{&cli.BoolFlag{Name: "add", Usage: "keep the values that it has"}},
			Action:      withInstance(setSetting),
		}, {
			Name:        "secret",
			Usage:       "save a skill's secret, which is prompted for or read from standard input",
			ArgsUsage:   "SKILL SECRET",
			Description: example("aromba skill secret api-check api"),
			Flags:       []cli.Flag{&cli.BoolFlag{Name: "forget", Usage: "remove it instead"}},
			Action:      withInstance(setSecret),
		}, switchCommand("on"), switchCommand("off")}, skillInstallCommands(), authorCommands()),
	}
}

// withSkill makes an action whose one argument is a skill's name.
func withSkill(action func(context.Context, *cli.Command, *instance, string) error) cli.ActionFunc {
	return withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
		if err := needArguments(command, 1, 1); err != nil {
			return err
		}
		return action(ctx, command, instance, command.Args().First())
	})
}

func showSkill(ctx context.Context, command *cli.Command, instance *instance, name string) error {
	details, err := wire.ShowSkill.Send(ctx, instance.warden, wire.SkillName{Skill: name})
	if err != nil {
		return err
	}
	return show(command, details, details.String())
}

func setSecret(ctx context.Context, command *cli.Command, instance *instance) (err error) {
	if err := needArguments(command, 2, 2); err != nil {
		return err
	}
	secret := wire.Secret{Skill: command.Args().Get(0), Name: command.Args().Get(1)}
	if !command.Bool("forget") {
		if secret.Value, err = openScreen().readSecret("The secret: "); err != nil {
			return err
		} else if secret.Value == "" {
			return errors.New("no secret was given, so nothing was changed; --forget removes the saved one")
		}
	}
	place, err := wire.SetSecret.Send(ctx, instance.warden, secret)
	switch {
	case err != nil:
		return err
	case secret.Value == "":
		return say("The secret is forgotten.")
	}
	return say(fmt.Sprintf("Saved. It is sent only to %s, and neither the skill nor the model ever sees it.", place.Host))
}

func listSkills(command *cli.Command, skills []wire.Skill) error {
	text := ""
	for _, skill := range skills {
		text += skill.String() + "\n\n"
	}
	if text == "" {
		text = `There are no skills beside this program; "make build" puts them there.`
	}
	return show(command, skills, text)
}

func setSetting(ctx context.Context, command *cli.Command, instance *instance) error {
	if err := needArguments(command, 2, math.MaxInt); err != nil {
		return err
	}
	words := command.Args().Slice()
	saved, err := wire.SetSetting.Send(ctx, instance.warden, wire.Setting{Skill: words[0], Name: words[1], Values: words[2:], Add: command.Bool("add")})
	if err != nil {
		return err
	}
	if len(saved.Values) == 0 {
		saved.Values = []string{"nothing"}
	}
	text := fmt.Sprintf("The %s skill's %s: %s", saved.Skill, saved.Name, strings.Join(saved.Values, ", "))
	if strings.Contains(text, redact.Mark) {
		text += "\nPart of that looks like a secret, so the skill's module gets it as shown. Save a secret with \"aromba skill secret\" instead."
	}
	return say(text)
}

func switchCommand(position string) *cli.Command {
	return &cli.Command{
		Name:        position,
		Usage:       "turn a skill " + position,
		ArgsUsage:   "SKILL",
		Description: example("aromba skill " + position + " system"),
		Action: withSkill(func(ctx context.Context, command *cli.Command, instance *instance, name string) error {
			text := fmt.Sprintf("The %s skill is %s.", name, position)
			if position == "on" {
				needs, err := prepareSkill(ctx, instance, name)
				if err != nil {
					return err
				} else if len(needs) > 0 {
					text += " It still needs:\n  " + strings.Join(needs, "\n  ")
				}
			}
			if _, err := wire.SwitchSkill.Send(ctx, instance.warden, wire.SkillSwitch{Skill: name, On: position == "on"}); err != nil {
				return err
			}
			return say(text)
		}),
	}
}

// prepareSkill gets the assets of a skill that starts off, and returns the commands that are left to the owner.
func prepareSkill(ctx context.Context, instance *instance, name string) (needs []string, err error) {
	details, err := wire.ShowSkill.Send(ctx, instance.warden, wire.SkillName{Skill: name})
	if err != nil || !details.StartsOff {
		return nil, err
	}
	for _, download := range details.Downloads {
		fmt.Printf("Downloading %s.\n", plain(download))
	}
	if _, err = follow(ctx, owner{instance, openScreen()}, wire.BringAssets, wire.SkillName{Skill: name}); errors.Is(err, errInterrupted) {
		err = fmt.Errorf("%w; the same command goes on with the file that it was at", errInterrupted)
	}
	return details.Needs, err
}
