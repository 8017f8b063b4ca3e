package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func costCommand() *cli.Command {
	return &cli.Command{
		Name:        "cost",
		Usage:       "show what the model has cost, or set the daily cap",
		Description: example("aromba cost --cap 2.50"),
		Flags:       []cli.Flag{jsonFlag(), &cli.StringFlag{Name: "cap", Usage: "let it cost up to `DOLLARS` a day"}},
		Action:      withInstance(cost),
	}
}

func cost(ctx context.Context, command *cli.Command, instance *instance) error {
	if command.IsSet("cap") {
		limit, err := wire.ParseCap(command.String("cap"))
		if err != nil {
			return err
		}
		return settle(ctx, command, instance, wire.ProposeCap, limit, "")
	}
	spending, err := wire.Spent.Send(ctx, instance.worker, wire.None{})
	if err != nil {
		return err
	}
	return show(command, spending, spending.String())
}

func logAICommand() *cli.Command {
	return &cli.Command{
		Name:        "ai",
		Usage:       "show seven days of the model's tool calls and costs, with no question or answer",
		Description: example("aromba log ai"),
		Action:      withInstance(showTurns),
	}
}

func showTurns(ctx context.Context, command *cli.Command, instance *instance) error {
	week, err := wire.TurnLog.Send(ctx, instance.worker, wire.None{})
	if err != nil {
		return err
	}
	var text strings.Builder
	if week.Earlier > 0 {
		fmt.Fprintf(&text, "%d earlier turns, and then\n", week.Earlier)
	}
	for _, turn := range week.Turns {
		price := turn.Cost.String()
		if turn.Estimated {
			price = "about " + price
		}
		if turn.Product != "" {
			turn.End += ", for " + turn.Product
		}
		fmt.Fprintf(&text, "%s  %s  steps: %d  %s  (%s)\n", dateAndSecond(turn.Time),
			oneLine(strings.Join(turn.Models, ", ")), turn.Steps, price, oneLine(turn.End))
		for _, tool := range turn.Tools {
			line := tool.Name + " " + cmp.Or(string(tool.Arguments), "(arguments not logged)")
			if tool.Failed {
				line += "  (failed)"
			}
			fmt.Fprintf(&text, "    %s\n", oneLine(line))
		}
	}
	fmt.Fprintf(&text, "The week's total is %v.", week.Total)
	return show(command, week, text.String())
}
