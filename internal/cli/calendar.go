package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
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
			Description: example("aromba calendar add work\n         aromba calendar add holidays --file holidays.ics"),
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
			Action:      withInstance(listCalendars),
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
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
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
	next := map[bool]string{true: "It is a copy: add it again when the file changes.", false: "It is fetched every half hour."}[site == ""]
	return show(command, nil, fmt.Sprintf("Added %s\n%s \"aromba agenda\" and /agenda show the week.", calendar.Describe(time.Now()), next))
}

// askCalendar also returns as much of an address as the Warden may know.
func askCalendar(command *cli.Command, name string) (added wire.NewCalendar, site string, err error) {
	if added.Name = name; command.IsSet("file") {
		path := command.String("file")
		if strings.Contains(path, "://") {
			return added, "", misusef(command, "--file takes a file; without it, the address is asked for")
		}
		file, err := os.Open(path)
		if err != nil {
			return added, "", err
		}
		defer file.Close()
		if added.Content, err = io.ReadAll(io.LimitReader(file, wire.MaxCalendar+1)); len(added.Content) > wire.MaxCalendar {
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
	var lines []string
	var failure error
	for i := 0; i < len(calendars) && err == nil; i++ {
		if command.Name == "refresh" {
			if calendars[i], err = wire.RefreshCalendar.Send(ctx, instance.worker, wire.CalendarName{Name: calendars[i].Name}); calendars[i].Failure != "" {
				failure = errShown
			}
		}
		lines = append(lines, calendars[i].Describe(time.Now()))
	}
	if err != nil {
		return err
	}
	return cmp.Or(show(command, calendars, cmp.Or(strings.Join(lines, "\n"), `There is no calendar. "aromba calendar add NAME" adds one.`)), failure)
}

// removeCalendar closes the host first, so that a failure leaves none open without its calendar.
func removeCalendar(ctx context.Context, command *cli.Command, instance *instance, name string) error {
	_, closing := wire.AllowAddress.Send(ctx, instance.warden, wire.Address{Purpose: wire.ForCalendar + name})
	if _, err := wire.RemoveCalendar.Send(ctx, instance.worker, wire.CalendarName{Name: name}); err != nil || closing != nil {
		return errors.Join(closing, err)
	}
	return show(command, nil, fmt.Sprintf("The calendar %s is forgotten, with its address and its copy.", name))
}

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
