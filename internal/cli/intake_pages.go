package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func reviewCommand() *cli.Command {
	return &cli.Command{
		Name:        "review",
		Usage:       "list the jobs, or see one's page and approve it, reject it or add it to the library",
		ArgsUsage:   "[JOB]",
		Description: example("aromba intake review 7"),
		Flags:       []cli.Flag{jsonFlag()},
		Action:      withInstance(review),
	}
}

func libraryCommand() *cli.Command {
	return &cli.Command{
		Name:        "library",
		Usage:       "list the pages that are kept for reuse, or show one",
		ArgsUsage:   "[NUMBER]",
		Description: example("aromba intake library 2"),
		Flags:       []cli.Flag{jsonFlag(), &cli.BoolFlag{Name: "remove", Usage: "take the page out; users keep the copies that they have"}},
		Action:      withInstance(showLibrary),
	}
}

// numbered reads a command's one number, which is 0 if it has none.
func numbered(command *cli.Command) (wire.Numbered, error) {
	number, err := strconv.Atoi(command.Args().First())
	if command.Args().Present() && (err != nil || number < 1 || command.NArg() > 1) {
		return wire.Numbered{}, misusef(command, "it takes one number, or none")
	}
	return wire.Numbered{Number: number}, nil
}

func review(ctx context.Context, command *cli.Command, instance *instance) error {
	ask, err := numbered(command)
	if err != nil {
		return err
	}
	jobs, err := wire.Jobs.Send(ctx, instance.worker, ask)
	if err != nil {
		return err
	}
	hasPage := len(jobs) == 1 && jobs[0].Preview != "" && jobs[0].Outcome != wire.Rejected && jobs[0].Outcome != wire.NoPage
	if ask.Number != 0 && hasPage && !command.Bool("json") {
		return settle(ctx, command, instance, wire.ProposePage, jobs[0], "")
	}
	var text strings.Builder
	for _, job := range jobs {
		fmt.Fprintf(&text, "%d  %s  %s  %s  %s\n", job.Number, dateAndSecond(job.Taken),
			oneLine(job.Product), oneLine(string(job.Outcome)), oneLine(cmp.Or(job.Reason, job.Title)))
	}
	return show(command, jobs, cmp.Or(text.String(), "No product has asked for a page lately."))
}

func showLibrary(ctx context.Context, command *cli.Command, instance *instance) error {
	ask, err := numbered(command)
	if err != nil {
		return err
	}
	if command.Bool("remove") {
		if ask.Number == 0 {
			return misusef(command, "--remove takes a page's number")
		}
		page, err := wire.ForgetPage.Send(ctx, instance.worker, ask)
		if err != nil {
			return err
		}
		return show(command, page, fmt.Sprintf("Took page %d out of the library: %s", page.Number, page.Title))
	}
	pages, err := wire.Library.Send(ctx, instance.worker, ask)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, page := range pages {
		if ask.Number == 0 {
			fmt.Fprintf(&text, "%d. %s\n", page.Number, page.Title)
		} else {
			text.WriteString(page.Preview)
		}
	}
	return show(command, pages, cmp.Or(text.String(), `The library is empty. "Add to library" on a page's card keeps one.`))
}
