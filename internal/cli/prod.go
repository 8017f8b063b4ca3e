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
		Flags:       []cli.Flag{yesFlag(), jsonFlag()},
		Action: answerTo(wire.Status, func(command *cli.Command, status wire.WardenStatus) error {
			other := map[bool]string{true: `"aromba prod off" turns it off, with the PIN.`, false: `"aromba prod on" turns it on.`}[status.Prod.On]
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
				if command.Args().Present() {
					return misusef(command, "it does not take %q", command.Args().First())
				}
				return settle(ctx, command, instance, wire.ProdOff, wire.None{}, "")
			}),
		}},
	}
}

func probationCommand() *cli.Command {
	tell := func(command *cli.Command, probation wire.Probation) error {
		return show(command, probation, probation.String()+map[bool]string{true: "\n\"aromba probation end\" ends it now."}[probation.On])
	}
	return &cli.Command{
		Name:        "probation",
		Usage:       "say for how many more days only green chores run",
		Description: example("aromba probation --json"),
		Flags:       []cli.Flag{yesFlag(), jsonFlag()},
		Action:      answerTo(wire.Status, func(command *cli.Command, status wire.WardenStatus) error { return tell(command, status.Probation) }),
		Commands: []*cli.Command{{
			Name:        "end",
			Usage:       "let yellow and red chores, and commands, run from now on",
			Description: example("aromba probation end"),
			Action:      answerTo(wire.EndProbation, tell),
		}},
	}
}

// answerTo is the action of a command that takes no arguments, and makes one request of the Warden.
func answerTo[Data any](request wire.Request[wire.None, Data], tell func(*cli.Command, Data) error) cli.ActionFunc {
	return withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
		if command.Args().Present() {
			return misusef(command, "it does not take %q", command.Args().First())
		}
		data, err := request.Send(ctx, instance.warden, wire.None{})
		if err != nil {
			return err
		}
		return tell(command, data)
	})
}
