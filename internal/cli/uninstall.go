package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/apps"
)

func uninstallCommand() *cli.Command {
	return &cli.Command{
		Name:        "uninstall",
		Usage:       "remove Aromba's service, users, programs and decoys; its data is kept, and hosted apps go on serving",
		Description: example("sudo aromba uninstall --purge"),
		Flags: []cli.Flag{
			yesFlag("do not ask first"),
			&cli.BoolFlag{Name: "purge", Usage: "remove its data too: settings, keys, journal, your chores, and the files saved for undo"},
		},
		Action: uninstall,
	}
}

func uninstall(ctx context.Context, command *cli.Command) error {
	home := layout.Installed
	words := []string{"uninstall"}
	question := "Remove Aromba from this server, and keep its data?"
	outcome := fmt.Sprintf("Aromba is removed. Its data, with any keys and the bot's token, "+
		"is kept for root alone in %s and %s, where a later install finds it.", home.Config(), home.Data())
	if command.Bool("purge") {
		words = append(words, "purge")
		question = "Remove Aromba and all its data, so that no run can be undone?"
		outcome = "Aromba and its data are removed."
	}
	// Anyone but root is refused without being asked first.
	if os.Geteuid() == 0 && !agrees(command, question, false) {
		return errors.New("nothing was removed; add --yes to agree")
	}
	if err := asInstaller(ctx, command, words...); err != nil {
		return err
	}
	return say(outcome + stillServed())
}

// stillServed tells of the apps, which need nothing of Aromba's to run.
func stillServed() string {
	applied, _ := apps.ReadApplied()
	delete(applied, manifests.Dashboard)
	if len(applied) == 0 {
		return ""
	}
	return fmt.Sprintf("\nThese apps stay as they are, served by systemd and nginx: %s. "+
		"Their secrets stay in %s, and a later install takes them up again.",
		strings.Join(slices.Sorted(maps.Keys(applied)), ", "), layout.Installed.AppRecords())
}
