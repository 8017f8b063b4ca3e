package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func agendaCommand() *cli.Command {
	return &cli.Command{
		Name:        "agenda",
		Usage:       "show your events and reminders; today and the next six days unless told others",
		Description: example("aromba agenda --from 2027-01-04 --to 2027-01-10 --json"),
		Flags: []cli.Flag{jsonFlag(), &cli.StringFlag{Name: "from", Usage: "the first `DAY`, such as 2027-01-04 or monday, or a day and a time"},
			&cli.StringFlag{Name: "to", Usage: "the last `DAY`, which is included, or the day and time at which to stop"}},
		Action: withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
			agenda, err := wire.ShowAgenda.Send(ctx, instance.worker, wire.Days{From: command.String("from"), To: command.String("to")})
			if errors.Is(err, wire.Invalid) {
				return misusef(command, "%v", err)
			} else if err != nil {
				return err
			} else if command.Bool("json") && len(agenda.Notes) > 0 {
				fmt.Fprintln(os.Stderr, plain(strings.Join(agenda.Notes, "\n")))
			}
			return show(command, agenda.Occurrences, agenda.Text(math.MaxInt))
		}),
	}
}

// showToday follows a receipt, as the Worker's message does in the morning. A receipt is worth having without it.
func showToday(ctx context.Context, instance *instance, to io.Writer) {
	ctx, stop := context.WithTimeout(ctx, 5*time.Second)
	defer stop()
	if agenda, _ := wire.ShowAgenda.Send(ctx, instance.worker, wire.Days{To: "today"}); len(agenda.Occurrences) > 0 {
		fmt.Fprintf(to, "%s\n\n", plain(agenda.Text(math.MaxInt)))
	}
}
