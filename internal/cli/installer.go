package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
)

var skippable = []string{"packages", "try", "scan", "resume", "pin", "telegram", "model"}

func installCommand() *cli.Command {
	return &cli.Command{
		Name:  "install",
		Usage: "install Aromba as a service, or repair it, and set it up; secrets are asked for, or read a line each from standard input",
		Description: example("sudo aromba install\n" +
			"         printf '%s\\n' \"$PIN\" \"$TOKEN\" \"$KEY\" | sudo aromba install --yes --pin --telegram --provider anthropic"),
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: "ask nothing, and set up only what other flags name"},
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
		return errors.New(`some of Aromba's files differ, so it stands at Cut; a damaged release cannot repair itself, so run "aromba install" from a fresh copy`)
	}
	return g.instance.explain(err)
}

// asInstaller has the Warden's program do what changes the machine.
func asInstaller(ctx context.Context, command *cli.Command, words ...string) error {
	if command.String("home") != "" {
		return misusef(command, "it is about the whole machine, and so takes no --home or AROMBA_HOME")
	}
	installer, err := wardenProgram(ctx, layout.Installed, words...)
	if err != nil {
		return err
	}
	installer.Stdout = os.Stdout
	return runWarden(installer)
}

func uninstallCommand() *cli.Command {
	return &cli.Command{
		Name:        "uninstall",
		Usage:       "remove Aromba's service, users, programs and decoys; its data is kept, and hosted apps go on serving",
		Description: example("sudo aromba uninstall --purge"),
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: "do not ask first"},
			&cli.BoolFlag{Name: "purge", Usage: "remove its data too: settings, keys, journal, your chores, and the files saved for undo"},
		},
		Action: uninstall,
	}
}

func uninstall(ctx context.Context, command *cli.Command) error {
	home := layout.Installed
	words, question := []string{"uninstall"}, "Remove Aromba from this server, and keep its data?"
	outcome := fmt.Sprintf("Aromba is removed. Its data, with any keys and the bot's token, is kept for root alone in %s and %s, where a later install finds it.", home.Config(), home.Data())
	if command.Bool("purge") {
		words, question = append(words, "purge"), "Remove Aromba and all its data, so that no run can be undone?"
		outcome = "Aromba and its data are removed."
	}
	// Anyone but root is refused without being asked first.
	if screen := openScreen(); os.Geteuid() == 0 && !command.Bool("yes") && !(screen.interactive() && screen.confirm(question, false)) {
		return errors.New("nothing was removed; add --yes to agree")
	}
	if err := asInstaller(ctx, command, words...); err != nil {
		return err
	}
	return show(command, nil, outcome+stillServed())
}

// stillServed tells of the apps, which need nothing of Aromba's to run.
func stillServed() string {
	applied, _ := apps.ReadApplied()
	if delete(applied, manifests.Dashboard); len(applied) == 0 {
		return ""
	}
	return fmt.Sprintf("\nThese apps stay as they are, served by systemd and nginx: %s. Their secrets stay in %s, and a later install takes them up again.",
		strings.Join(slices.Sorted(maps.Keys(applied)), ", "), layout.Installed.AppRecords())
}

// confirm asks until it gets a yes or a no. Enter alone gives the usual answer, and the end of input is no.
func (s *screen) confirm(question string, usual bool) bool {
	for {
		fmt.Fprintln(s, question, map[bool]string{true: "[Y/n]", false: "[y/N]"}[usual])
		line, err := s.readLine()
		switch line = strings.ToLower(strings.TrimSpace(line)); {
		case err != nil || slices.Contains([]string{"n", "no"}, line):
			return false
		case line == "":
			return usual
		case slices.Contains([]string{"y", "yes"}, line):
			return true
		}
	}
}
