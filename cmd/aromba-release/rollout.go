package main

import (
	"context"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/release/publish"
)

func rolloutCommand() *cli.Command {
	show := func(_ context.Context, command *cli.Command) error { return showRollout(site(command)) }
	move := func(move func(publish.Site, string, time.Time) error) cli.ActionFunc {
		return func(ctx context.Context, command *cli.Command) error {
			if err := move(site(command), command.Args().First(), time.Now()); err != nil {
				return err
			}
			return show(ctx, command)
		}
	}
	return &cli.Command{Name: "rollout", Usage: "show, halt or resume the rollout; needs no key",
		Description: "Example: aromba-release rollout halt 1.4.2", Flags: []cli.Flag{siteFlag()}, Action: show,
		Commands: []*cli.Command{
			{Name: "show", Usage: "show how far each release has come",
				Description: "Example: aromba-release rollout show", Action: show},
			{Name: "halt", ArgsUsage: "VERSION", Usage: "keep a release from any more servers",
				Description: "Example: aromba-release rollout halt 1.4.2", Action: move(publish.Site.Halt)},
			{Name: "resume", ArgsUsage: "VERSION", Usage: "start a halted release's stage again",
				Description: "Example: aromba-release rollout resume 1.4.2", Action: move(publish.Site.Resume)},
		}}
}

func showRollout(site publish.Site) error {
	manifest, rollout, err := site.Stages()
	if err != nil {
		return err
	}
	const minute = "2006-01-02 15:04 UTC"
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, offered := range manifest.Releases {
		stage := rollout.Stage(offered, time.Now())
		fmt.Fprintf(table, "%s\t%d%%\tsince %s\t%s\n", offered.Version, stage.Percent, stage.Since.UTC().Format(minute), stage.Pace)
	}
	expiry := "Manifest %d expires at %s; renew it before then.\n"
	if !time.Now().Before(manifest.Expires) {
		expiry = "Manifest %d expired at %s, and no server updates until you renew it.\n"
	}
	fmt.Fprintf(table, expiry, manifest.Serial, manifest.Expires.UTC().Format(minute))
	return table.Flush()
}
