package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func appLogsCommand() *cli.Command {
	return &cli.Command{
		Name:        "logs",
		Usage:       "show what an app printed, and what nginx logged of it",
		ArgsUsage:   "[NAME]",
		Description: example("aromba app logs -f shop"),
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "follow", Aliases: []string{"f"}, Usage: "go on showing new lines, until Ctrl-C"},
			&cli.IntFlag{Name: "lines", Aliases: []string{"n"}, Value: 50, Usage: "begin with the last `COUNT` lines"},
			&cli.BoolFlag{Name: "json", Usage: "print each line as a JSON object"},
		},
		Action: withAppHere(showAppLogs),
	}
}

func showAppLogs(ctx context.Context, command *cli.Command, instance *instance, app wire.AppName) error {
	wish := wire.AppLogWish{Name: app.Name, Lines: command.Int("lines")}
	if wish.Lines < 1 {
		return misusef(command, "--lines takes a number from 1")
	}
	for {
		log, err := wire.AppLogs.Send(ctx, instance.warden, wish)
		if err != nil {
			return err
		}
		for _, line := range log.Lines {
			if command.Bool("json") {
				// JSON escapes only some of what a terminal obeys.
				encoded, _ := json.Marshal(line)
				fmt.Println(plain(string(encoded)))
			} else {
				fmt.Printf("%s %s: %s\n", dateAndSecond(line.Time), oneLine(line.From), oneLine(line.Text))
			}
		}
		if !command.Bool("follow") {
			if len(log.Lines) == 0 {
				fmt.Fprintf(os.Stderr, "%s has logged nothing.\n", app.Name)
			}
			return nil
		}
		wish = wire.AppLogWish{Name: app.Name, After: log.Next}
		time.Sleep(500 * time.Millisecond)
	}
}
