package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func alertsCommand() *cli.Command {
	return &cli.Command{
		Name:        "alerts",
		Usage:       "list what is wrong now",
		Description: example("aromba alerts --json"),
		Flags:       []cli.Flag{jsonFlag()},
		Action: withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
			digest, err := wire.Digest.Send(ctx, instance.worker, wire.Since{Time: time.Now().Add(-24 * time.Hour)})
			if err != nil {
				return err
			}
			text := "No alert is open.\n"
			if len(digest.Open) > 0 {
				text = describeAlerts(digest.Open) + "In \"aromba chat\", /explain, /fix, /snooze and /mute take an alert's number.\n"
			}
			if digest.LastRun.IsZero() {
				text += "No watcher has looked yet. They begin a minute after a start, or with /check in \"aromba chat\".\n"
			} else {
				text += fmt.Sprintf("Watchers on: %d. The last look was at %s.\n", digest.Watchers, dayAndMinute(digest.LastRun))
			}
			if len(digest.Stalled) > 0 {
				text += "These could not look: " + strings.Join(digest.Stalled, ", ") + "."
			}
			return show(command, digest, text)
		}),
	}
}

func describeAlerts(open []wire.OpenAlert) (text string) {
	for _, alert := range open {
		standing := "since " + dayAndMinute(alert.Since)
		if alert.Critical {
			standing = "critical, " + standing
		}
		if alert.Muted {
			standing += ", muted"
		} else if !alert.Snoozed.IsZero() {
			standing += ", snoozed until " + dayAndMinute(alert.Snoozed)
		}
		text += fmt.Sprintf("%d. %s (%s)\n", alert.Number, oneLine(alert.Text), standing)
	}
	return text
}
