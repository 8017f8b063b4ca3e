package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func calendarCommand() *cli.Command {
	return &cli.Command{
		Name:        "calendar",
		Usage:       "add, list or remove the calendars that the agenda shows",
		Description: example("aromba calendar add work"),
		Commands: []*cli.Command{{
			Name:        "add",
			Usage:       "add or replace one; its private address is asked for, or read from standard input",
			ArgsUsage:   "NAME",
			Description: example("aromba calendar add work", "aromba calendar add holidays --file holidays.ics"),
			Flags:       []cli.Flag{&cli.StringFlag{Name: "file", TakesFile: true, Usage: "copy an .ics `FILE`, once, in place of an address"}},
			Action:      withCalendar(addCalendar),
		}, {
			Name:        "list",
			Usage:       "list them, with the age of each one's copy",
			Description: example("aromba calendar list"),
			Flags:       []cli.Flag{jsonFlag()},
			Action:      withInstance(listCalendars),
		}, {
			Name:        "refresh",
			Usage:       "fetch them all now",
			Description: example("aromba calendar refresh"),
			Flags:       []cli.Flag{jsonFlag()},
			Action:      withInstance(refreshCalendars),
		}, {
			Name:        "remove",
			Usage:       "forget one's address and its copy",
			ArgsUsage:   "NAME",
			Description: example("aromba calendar remove work"),
			Action:      withCalendar(removeCalendar),
		}},
	}
}

func withCalendar(action func(context.Context, *cli.Command, *instance, string) error) cli.ActionFunc {
	return func(ctx context.Context, command *cli.Command) error {
		name := strings.ToLower(command.Args().First())
		if command.NArg() != 1 {
			return misusef(command, "it takes one NAME; add asks for the address, and takes a file with --file")
		} else if err := wire.CheckCalendarName(name); err != nil {
			return misusef(command, "%v", err)
		}
		return withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
			return action(ctx, command, instance, name)
		})(ctx, command)
	}
}

// addCalendar gives the Warden the host, and the Worker the address. The host is tried under a purpose
// of its own, so that a calendar which is being replaced keeps working whatever happens.
func addCalendar(ctx context.Context, command *cli.Command, instance *instance, name string) error {
	added, site, err := askCalendar(command, name)
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	allow := func(purpose, site string) error {
		_, err := wire.AllowAddress.Send(context.WithoutCancel(ctx), instance.warden, wire.Address{Purpose: wire.ForCalendar + purpose, URL: site})
		return err
	}
	if site != "" {
		if err := allow("", site); err != nil {
			return err
		}
		defer allow("", "")
	}
	if err := turnCalendarOn(ctx, instance); err != nil {
		return err
	}
	calendar, err := wire.AddCalendar.Send(ctx, instance.worker, added)
	if err == nil {
		err = allow(name, site)
	}
	if err != nil {
		return err
	}
	next := "It is fetched every half hour."
	if site == "" {
		next = "It is a copy: add it again when the file changes."
	}
	return say(fmt.Sprintf("Added %s\n%s \"aromba agenda\" and /agenda show the week.", calendar.Describe(time.Now()), next))
}

// askCalendar also returns as much of an address as the Warden may know.
func askCalendar(command *cli.Command, name string) (added wire.NewCalendar, site string, err error) {
	added.Name = name
	if command.IsSet("file") {
		path := command.String("file")
		if strings.Contains(path, "://") {
			return added, "", misusef(command, "--file takes a file; without it, the address is asked for")
		}
		added.Content, err = readPast(path, wire.MaxCalendar)
		if len(added.Content) > wire.MaxCalendar {
			err = fmt.Errorf("%s is over the limit of %d MiB; export fewer years", path, wire.MaxCalendar>>20)
		}
		return added, "", err
	}
	typed, err := openScreen().readSecret("The calendar's private address (it is not shown): ")
	if err != nil {
		return added, "", err
	}
	address, err := wire.CalendarAddress(typed)
	if err != nil {
		return added, "", err
	}
	added.URL = address.String()
	return added, address.Scheme + "://" + address.Host, nil
}

func turnCalendarOn(ctx context.Context, instance *instance) error {
	skills, err := wire.Skills.Send(ctx, instance.warden, wire.None{})
	if err == nil && !slices.ContainsFunc(skills, func(skill wire.Skill) bool { return skill.Name == wire.CalendarSkill && skill.On }) {
		if _, err = wire.SwitchSkill.Send(ctx, instance.warden, wire.SkillSwitch{Skill: wire.CalendarSkill, On: true}); err == nil {
			fmt.Fprintln(os.Stderr, "The calendar skill was off, and is now on.")
		}
	}
	return err
}

func listCalendars(ctx context.Context, command *cli.Command, instance *instance) error {
	calendars, err := wire.Calendars.Send(ctx, instance.worker, wire.None{})
	if err != nil {
		return err
	}
	return showCalendars(command, calendars)
}

func refreshCalendars(ctx context.Context, command *cli.Command, instance *instance) error {
	calendars, err := wire.Calendars.Send(ctx, instance.worker, wire.None{})
	if err != nil {
		return err
	}
	var failure error
	for i, calendar := range calendars {
		calendars[i], err = wire.RefreshCalendar.Send(ctx, instance.worker, wire.CalendarName{Name: calendar.Name})
		if err != nil {
			return err
		} else if calendars[i].Failure != "" {
			failure = errShown
		}
	}
	return cmp.Or(showCalendars(command, calendars), failure)
}

func showCalendars(command *cli.Command, calendars []wire.Calendar) error {
	var lines []string
	for _, calendar := range calendars {
		lines = append(lines, calendar.Describe(time.Now()))
	}
	return show(command, calendars, cmp.Or(strings.Join(lines, "\n"), `There is no calendar. "aromba calendar add NAME" adds one.`))
}

// removeCalendar closes the host first, so that a failure leaves none open without its calendar.
func removeCalendar(ctx context.Context, _ *cli.Command, instance *instance, name string) error {
	_, closing := wire.AllowAddress.Send(ctx, instance.warden, wire.Address{Purpose: wire.ForCalendar + name})
	if _, err := wire.RemoveCalendar.Send(ctx, instance.worker, wire.CalendarName{Name: name}); err != nil || closing != nil {
		return errors.Join(closing, err)
	}
	return say(fmt.Sprintf("The calendar %s is forgotten, with its address and its copy.", name))
}
