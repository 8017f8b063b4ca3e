package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func appAdoptCommand() *cli.Command {
	return &cli.Command{
		Name:        "adopt",
		Usage:       "make an app of a unit and an nginx site that are there already",
		ArgsUsage:   "NAME",
		Description: example("aromba app adopt shop --dry-run"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "unit", Usage: "adopt the service `UNIT`, where the name or the site's port does not tell which"},
			&cli.StringFlag{Name: "site", Usage: "adopt nginx's `FILE`, where the name or the unit's port does not tell which"},
			&cli.BoolFlag{Name: "site-only", Usage: "adopt no unit"},
			&cli.BoolFlag{Name: "dry-run", Usage: "only show the manifest, and what would happen"},
			&cli.BoolFlag{Name: "undo", Usage: "swap the original unit and site back"},
			yesFlag("do not ask first"),
		},
		Action: withApp(1, func(ctx context.Context, command *cli.Command, instance *instance, app wire.AppName) error {
			wish := wire.AdoptionWish{Name: app.Name, Unit: command.String("unit"), Site: command.String("site"), SiteOnly: command.Bool("site-only")}
			switch {
			case command.Bool("undo") && (wish != wire.AdoptionWish{Name: app.Name} || command.Bool("dry-run")):
				return misusef(command, "--undo takes only the app's name")
			case command.Bool("undo"):
				return undoAdoption(ctx, command, instance, app)
			case wish.SiteOnly && wish.Unit != "":
				return misusef(command, "--site-only adopts no unit")
			case strings.Contains(wish.Site, "/"):
				wish.Site, _ = filepath.Abs(wish.Site)
			}
			return adopt(ctx, command, instance, wish)
		}),
	}
}

func adopt(ctx context.Context, command *cli.Command, instance *instance, wish wire.AdoptionWish) error {
	plan, err := wire.PlanAdoption.Send(ctx, instance.warden, wish)
	if err != nil {
		return err
	}
	lacking := []struct{ path, line string }{
		{instance.home.LegacyAllow(), plan.LegacyAllow},
		{instance.home.RootAllow(), plan.RootAllow},
	}
	for _, list := range lacking {
		if list.line != "" {
			plan.Effects = append(plan.Effects, fmt.Sprintf("The line %q is added to %s.", list.line, list.path))
		}
	}
	fmt.Println(plain(plan.Manifest + "\n" + strings.Join(plan.Effects, "\n")))
	if command.Bool("dry-run") {
		return nil
	} else if !agrees(command, fmt.Sprintf("Adopt %s?", wish.Name), false) {
		return errors.New("nothing was adopted; add --yes to agree")
	}
	for _, list := range lacking {
		if err := addLine(list.path, list.line); err != nil {
			return err
		}
	}
	wish.Digest = plan.Digest
	return changeApp(ctx, instance, wire.AdoptApp, wish)
}

// addLine adds to one of root's lists, whose last line may lack its end.
func addLine(list, line string) error {
	if line == "" {
		return nil
	} else if before, _ := os.ReadFile(list); len(before) > 0 && before[len(before)-1] != '\n' {
		line = "\n" + line
	}
	file, err := os.OpenFile(list, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Sync(), file.Close())
}

func undoAdoption(ctx context.Context, command *cli.Command, instance *instance, app wire.AppName) error {
	question := fmt.Sprintf("Swap the original unit and site of %s back, and forget its manifest and secrets with every change made since?", app.Name)
	if !agrees(command, question, false) {
		return errors.New("nothing was swapped back; add --yes to agree")
	}
	return changeApp(ctx, instance, wire.UndoAdoption, app)
}
