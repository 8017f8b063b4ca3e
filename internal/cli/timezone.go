package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func timezoneCommand() *cli.Command {
	return &cli.Command{
		Name:        "timezone",
		Usage:       `show or set your time zone, for schedules, the receipt and messages; "server" is the server's own`,
		ArgsUsage:   "[NAME]",
		Description: example("aromba timezone berlin"),
		Action:      withInstance(timezone),
	}
}

func timezone(ctx context.Context, command *cli.Command, instance *instance) error {
	if command.Args().Present() {
		return settle(ctx, command, instance, wire.ProposeZone, wire.TimeZone{Name: strings.Join(command.Args().Slice(), " ")}, "")
	}
	saved, err := wire.Zone.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	} else if saved.Name == "" {
		return say(fmt.Sprintf("The time zone is the server's own, where it is %s.", time.Now().Format("15:04")))
	}
	zone, err := time.LoadLocation(saved.Name)
	if err != nil {
		return fmt.Errorf("this server no longer knows the time zone %s, so its own stands in; install the list with \"sudo apt-get install tzdata\"", saved.Name)
	}
	return say(fmt.Sprintf("The time zone is %s, where it is %s.", saved.Name, time.Now().In(zone).Format("15:04")))
}
