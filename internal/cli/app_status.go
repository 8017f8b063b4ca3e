package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func appListCommand() *cli.Command {
	return &cli.Command{
		Name:        "list",
		Usage:       "list the apps, how they are, and where they are served",
		Description: example("aromba app list --json"),
		Flags:       []cli.Flag{jsonFlag()},
		Action:      withInstance(listApps),
	}
}

func listApps(ctx context.Context, command *cli.Command, instance *instance) error {
	apps, err := wire.Apps.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	} else if len(apps) == 0 {
		return show(command, []wire.App{}, `There are no apps. In an app's folder, "aromba app init" writes its manifest.`)
	}
	rows := [][]string{{"APP", "STATE", "VERSION", "ADDRESS"}}
	for _, app := range apps {
		rows = append(rows, []string{app.Name, stateOfApp(app), describeVersion(app.Version, app.Commit), strings.Join(app.Addresses, " ")})
	}
	return show(command, apps, columns(rows))
}

func stateOfApp(app wire.App) string {
	if app.Doing != "" {
		return app.State + " (" + app.Doing + ")"
	} else if app.Edited && app.State != wire.AppDraft {
		return app.State + ", edited"
	}
	return app.State
}

func describeVersion(number int, commit string) string {
	if number == 0 {
		return "-"
	} else if commit == "" {
		return strconv.Itoa(number)
	}
	return fmt.Sprintf("%d (%.7s)", number, commit)
}

func appStatusCommand() *cli.Command {
	return &cli.Command{
		Name:        "status",
		Usage:       "show an app's addresses, processes, certificate and last change",
		ArgsUsage:   "[NAME]",
		Description: example("aromba app status shop"),
		Flags:       []cli.Flag{jsonFlag()},
		Action: withAppHere(func(ctx context.Context, command *cli.Command, instance *instance, name wire.AppName) error {
			app, err := wire.ShowApp.Send(ctx, instance.warden, name)
			if err != nil {
				return err
			}
			return show(command, app, describeApp(app))
		}),
	}
}

func describeApp(app wire.AppDetail) string {
	var rows [][]string
	add := func(label, value string) {
		if value != "" {
			rows = append(rows, []string{label, value})
		}
	}
	add(app.Name, stateOfApp(app.App))
	add("address", strings.Join(app.Addresses, " "))
	add("leads to", strings.Join(app.Routed, ", "))
	if app.Version != 0 {
		add("version", describeVersion(app.Version, app.Commit)+", of "+dateAndMinute(app.Applied))
	}
	add("source", app.Source)
	if len(app.Processes) > 0 {
		add("runs as", app.User+", with the sandbox "+app.Sandbox)
	}
	for _, process := range app.Processes {
		add("process", describeAppProcess(process))
		add("", process.Fault)
	}
	if !app.Certified.IsZero() {
		add("certificate", "until "+app.Certified.Local().Format(time.DateOnly))
	}
	add("secrets", strings.Join(app.Names, ", "))
	if len(app.History) > 0 {
		add("last change", app.History[0].What+" by "+app.History[0].By+": "+cmp.Or(app.History[0].Fault, "done"))
	}
	if app.Back != 0 {
		add("rollback", "leads to version "+strconv.Itoa(app.Back))
	}
	switch text := columns(rows); {
	case app.State == wire.AppFailing:
		return text + fmt.Sprintf("\n\"aromba app logs %s\" shows what it printed.", app.Name)
	case app.Edited:
		return text + fmt.Sprintf("\nIts manifest is not the one applied. \"aromba app plan %s\" shows the difference.", app.Name)
	default:
		return text
	}
}

func describeAppProcess(process wire.AppProcess) string {
	facts := []string{process.Name + " is " + process.State}
	if !process.Since.IsZero() {
		facts[0] += " since " + dateAndMinute(process.Since)
	}
	if process.Port != 0 {
		facts = append(facts, "port "+strconv.Itoa(process.Port))
	}
	if process.Memory > 0 {
		facts = append(facts, humanize.IBytes(uint64(process.Memory)))
	}
	if process.Restarts > 0 {
		facts = append(facts, "restarts: "+strconv.Itoa(process.Restarts))
	}
	if process.Unit != "" {
		facts = append(facts, process.Unit)
	}
	return strings.Join(facts, ", ")
}

func appHistoryCommand() *cli.Command {
	return &cli.Command{
		Name:        "history",
		Usage:       "list the changes to an app, the newest first, with who made each and how it went",
		ArgsUsage:   "[NAME]",
		Description: example("aromba app history shop"),
		Flags:       []cli.Flag{jsonFlag()},
		Action: withAppHere(func(ctx context.Context, command *cli.Command, instance *instance, name wire.AppName) error {
			app, err := wire.ShowApp.Send(ctx, instance.warden, name)
			if err != nil {
				return err
			} else if len(app.History) == 0 {
				return show(command, []wire.AppEvent{}, name.Name+" has never been applied.")
			}
			rows := [][]string{{"TIME", "BY", "CHANGE", "VERSION", "RESULT"}}
			for _, event := range app.History {
				version := describeVersion(event.Version, event.Commit)
				rows = append(rows, []string{dateAndMinute(event.Time), event.By, event.What, version, cmp.Or(event.Fault, "done")})
			}
			return show(command, app.History, columns(rows))
		}),
	}
}
