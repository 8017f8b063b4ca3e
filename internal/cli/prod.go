package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func prodCommand() *cli.Command {
	return &cli.Command{
		Name:        "prod",
		Usage:       "say whether prod mode is on, in which every chore asks first",
		Description: example("aromba prod --json"),
		Flags:       []cli.Flag{yesToCardFlag(), jsonFlag()},
		Action: answerTo(wire.Status, func(command *cli.Command, status wire.WardenStatus) error {
			other := `"aromba prod on" turns it on.`
			if status.Prod.On {
				other = `"aromba prod off" turns it off, with the PIN.`
			}
			return show(command, status.Prod, oneLine(status.Prod.String())+"\n"+other)
		}),
		Commands: []*cli.Command{{
			Name:        "on",
			Usage:       "make every chore ask first, and keep saved files until you free them",
			Description: example("aromba prod on"),
			Action: answerTo(wire.ProdOn, func(command *cli.Command, prod wire.Prod) error {
				return show(command, prod, oneLine(prod.String()))
			}),
		}, {
			Name:        "off",
			Usage:       "let green and yellow chores run unasked again, with the PIN",
			Description: example("aromba prod off"),
			Action: withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
				return settle(ctx, command, instance, wire.ProdOff, wire.None{}, "")
			}),
		}},
	}
}
