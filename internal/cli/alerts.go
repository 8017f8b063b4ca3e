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
				text += fmt.Sprintf("Watchers on: %d. The last look was at %s.\n", digest.Watchers, digest.LastRun.Local().Format("2 Jan 15:04"))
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
		standing := "since " + alert.Since.Local().Format("2 Jan 15:04")
		if alert.Critical {
			standing = "critical, " + standing
		}
		if alert.Muted {
			standing += ", muted"
		} else if !alert.Snoozed.IsZero() {
			standing += ", snoozed until " + alert.Snoozed.Local().Format("2 Jan 15:04")
		}
		text += fmt.Sprintf("%d. %s (%s)\n", alert.Number, oneLine(alert.Text), standing)
	}
	return text
}

// showUnheard is for a chat that a script feeds, which waits for nothing.
func (s *session) showUnheard(ctx context.Context) {
	unheard, _ := wire.NextAlerts.Send(ctx, s.worker, wire.Notices{Number: -1})
	for _, text := range unheard.Texts {
		fmt.Fprintf(s.screen, "%s\n\n", plain(text))
	}
}

// watchAlerts shows what is open, and then each message about an alert as it comes.
func (s *session) watchAlerts(ctx context.Context) {
	// The number is taken first, so that nothing falls between the two.
	seen, _ := wire.NextAlerts.Send(ctx, s.worker, wire.Notices{Number: -1})
	if digest, _ := wire.Digest.Send(ctx, s.worker, wire.Since{}); len(digest.Open) > 0 {
		seen.Texts = append(seen.Texts, "Open alerts:\n"+describeAlerts(digest.Open)+"/alerts tells more.")
	}
	for ctx.Err() == nil {
		s.mutex.Lock()
		for _, text := range seen.Texts {
			fmt.Fprintf(s.screen, "%s\n\n", plain(text))
		}
		s.mutex.Unlock()
		var err error
		// Only a Worker that has gone down fails this, and the next one counts from nothing.
		if seen, err = wire.NextAlerts.Send(ctx, s.worker, wire.Notices{Number: seen.Number}); err != nil {
			time.Sleep(time.Second)
		}
	}
}
