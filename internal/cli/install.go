package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

var skippable = []string{"packages", "try", "scan", "resume", "pin", "telegram", "model"}

func installCommand() *cli.Command {
	return &cli.Command{
		Name:  "install",
		Usage: "install Aromba as a service, or repair it, and set it up; secrets are asked for, or read a line each from standard input",
		Description: example("sudo aromba install",
			"printf '%s\\n' \"$PIN\" \"$TOKEN\" \"$KEY\" | sudo aromba install --yes --pin --telegram --provider anthropic"),
		Flags: []cli.Flag{
			yesFlag("ask nothing, and set up only what other flags name"),
			&cli.StringSliceFlag{Name: "skip", Usage: "leave out `STEPS`: " + strings.Join(skippable, ", ")},
			&cli.BoolFlag{Name: "from-try", Usage: `take over what was set up in "aromba try"`},
			&cli.BoolFlag{Name: "resume", Usage: `end a Cut, as after "aromba panic"`},
			&cli.BoolFlag{Name: "pin", Usage: "set the PIN"},
			&cli.BoolFlag{Name: "telegram", Usage: "pair by a bot of your own"},
			&cli.StringFlag{Name: "telegram-url", Usage: "the Bot API's `ADDRESS`, if not Telegram's own"},
			&cli.StringFlag{Name: "relay", Usage: "pair by the relay at `ADDRESS`"},
			&cli.StringFlag{Name: "provider", Usage: "set the model, from the provider `NAME`: " + providerNames()},
			&cli.StringFlag{Name: "url", Usage: "the model's `ADDRESS`, if not the provider's own"},
			&cli.StringFlag{Name: "model", Usage: "the model's `NAME`, if not the provider's cheap one"},
		},
		Action: install,
	}
}

func install(ctx context.Context, command *cli.Command) error {
	g := guide{command: command, screen: openScreen(), instance: instanceAt(layout.Installed, false)}
	if err := g.checkFlags(); err != nil {
		return err
	}
	_, absent := os.Stat(layout.Installed.WardenState())
	isNew := absent != nil
	words := []string{"install"}
	if g.skips("packages") {
		words = append(words, "no-packages")
	}
	if err := asInstaller(ctx, command, words...); err != nil {
		return err
	}
	fmt.Printf("Aromba %s is installed and running, and starts with the server.\n\n", wire.Version)
	taken, untaken := g.takeOverTry(ctx, isNew)
	if err := g.checkIntegrity(ctx); err != nil {
		return errors.Join(untaken, err)
	}
	var unscanned error
	switch {
	case !isNew && !taken:
	case g.skips("scan"):
		fmt.Print("The first scan goes on by itself. Until it has fenced your data, no chore changes anything.\n\n")
	default:
		fmt.Println("Looking over this server for data to fence.")
		unscanned = scan(ctx, command, g.instance)
	}
	unset := g.instance.explain(g.setUp(ctx))
	return cmp.Or(errors.Join(untaken, unscanned), unset)
}

// checkIntegrity tells of what the install could not repair.
func (g guide) checkIntegrity(ctx context.Context) error {
	result, err := wire.CheckIntegrity.Send(ctx, g.instance.warden, wire.None{})
	for _, finding := range result.Findings {
		g.screen.fromWarden(finding.String())
	}
	if len(result.Findings) > 0 {
		return errors.New(`some of Aromba's files differ, so it stands at Cut; a damaged release cannot repair itself, ` +
			`so run "aromba install" from a fresh copy`)
	}
	return g.instance.explain(err)
}

// asInstaller has the Warden's program do what changes the machine.
func asInstaller(ctx context.Context, command *cli.Command, words ...string) error {
	if command.String("home") != "" {
		return misusef(command, "it is about the whole machine, and so takes no --home or AROMBA_HOME")
	}
	return runInstaller(ctx, words...)
}
