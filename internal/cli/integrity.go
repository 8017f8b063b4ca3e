package cli

import (
	"context"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func integrityCommand() *cli.Command {
	return &cli.Command{
		Name:        "integrity",
		Usage:       "check Aromba's own files, and say what differs",
		Description: example("aromba integrity"),
		Flags:       []cli.Flag{jsonFlag()},
		Action:      integrityAction(wire.CheckIntegrity),
		Commands: []*cli.Command{{
			Name:        "repair",
			Usage:       "keep what Aromba had written, and drop the edits",
			Description: example("aromba integrity repair"),
			Action:      integrityAction(wire.RepairIntegrity),
		}, {
			Name:        "accept",
			Usage:       "take the edited files, and a build of your own, as they are",
			Description: example("aromba integrity accept"),
			Action:      integrityAction(wire.AcceptIntegrity),
		}},
	}
}

func integrityAction(request wire.Request[wire.None, wire.Integrity]) cli.ActionFunc {
	return withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
		result, err := request.Send(ctx, instance.warden, wire.None{})
		if err != nil {
			return err
		}
		var lines []string
		for _, finding := range result.Findings {
			lines = append(lines, finding.String())
		}
		if len(lines) == 0 {
			lines = append(lines, "Nothing differs.")
			if status, _ := wire.Status.Send(ctx, instance.warden, wire.None{}); status.Ladder.Step == wire.Cut {
				lines[0] += ` "aromba resume" ends the Cut.`
			}
		}
		if !result.Release {
			lines = append(lines, "This is a private home, so its programs are yours to rebuild, and are not compared.")
		}
		if err = show(command, result, strings.Join(lines, "\n")); err == nil && len(result.Findings) > 0 {
			return errShown
		}
		return err
	})
}
