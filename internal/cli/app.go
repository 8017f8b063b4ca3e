package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
	"aromba/manifests"
)

func appCommand() *cli.Command {
	return &cli.Command{
		Name:        "app",
		Usage:       "host apps on systemd and nginx",
		Description: example("cd /srv/shop && aromba app init && aromba app apply"),
		Commands: []*cli.Command{
			appInitCommand(), appCheckCommand(), appPlanCommand(), appApplyCommand(), appDeployCommand(),
			appListCommand(), appStatusCommand(), appLogsCommand(), appHistoryCommand(),
			appVerb("start", "start an app that was stopped", wire.StartApp),
			appVerb("stop", "stop an app, and keep it stopped through a reboot", wire.StopApp),
			appVerb("restart", "start an app's processes anew", wire.RestartApp),
			appVerb("rollback", "go back to the version before", wire.RollBackApp),
			appSecretCommand(), appCertCommand(), appDNSCommand(), appAdoptCommand(), appRemoveCommand(),
		},
	}
}

func appVerb(verb, usage string, request wire.Request[wire.AppName, wire.AppStep]) *cli.Command {
	return &cli.Command{
		Name:        verb,
		Usage:       usage,
		ArgsUsage:   "NAME",
		Description: example("aromba app " + verb + " shop"),
		Action: withApp(1, func(ctx context.Context, _ *cli.Command, instance *instance, app wire.AppName) error {
			return changeApp(ctx, instance, request, app)
		}),
	}
}

func appRemoveCommand() *cli.Command {
	return &cli.Command{
		Name:        "remove",
		Usage:       "stop serving an app, and forget its manifest and secrets; its own files stay",
		ArgsUsage:   "NAME",
		Description: example("aromba app remove shop"),
		Flags:       []cli.Flag{yesFlag("do not ask first")},
		Action: withApp(1, func(ctx context.Context, command *cli.Command, instance *instance, app wire.AppName) error {
			if _, err := wire.ShowApp.Send(ctx, instance.warden, app); err != nil {
				return err
			}
			if !agrees(command, fmt.Sprintf("Stop serving %s, and forget its manifest and secrets?", app.Name), false) {
				return errors.New("nothing was removed; add --yes to agree")
			}
			return changeApp(ctx, instance, wire.RemoveApp, app)
		}),
	}
}

// withApp makes an action whose first argument, of up to most, is an app's name.
func withApp(most int, action func(context.Context, *cli.Command, *instance, wire.AppName) error) cli.ActionFunc {
	return withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
		if err := needArguments(command, 1, most); err != nil {
			return err
		} else if err := manifests.CheckAppName(command.Args().First()); err != nil {
			return misusef(command, "%v", err)
		}
		return action(ctx, command, instance, wire.AppName{Name: command.Args().First()})
	})
}

// withAppHere is withApp for a command that changes nothing. With no name, it takes the app of ./app.toml.
func withAppHere(action func(context.Context, *cli.Command, *instance, wire.AppName) error) cli.ActionFunc {
	return func(ctx context.Context, command *cli.Command) error {
		if command.Args().Present() {
			return withApp(1, action)(ctx, command)
		} else if _, absent := os.Lstat(appFile); absent != nil {
			return misusef(command, `name an app, or run this in its folder; "aromba app list" shows them`)
		}
		return withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
			manifest, err := manifestArgumentOf(command, instance.home)
			if err != nil {
				return err
			}
			return action(ctx, command, instance, wire.AppName{Name: manifest.app.Name})
		})(ctx, command)
	}
}

// changeApp shows a change's progress, and then how it went.
func changeApp[Arguments any](ctx context.Context, instance *instance,
	request wire.Request[Arguments, wire.AppStep], arguments Arguments) error {
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	screen, last := openScreen(), wire.AppStep{}
	err := request.Stream(ctx, instance.warden, arguments, func(step wire.AppStep, _ []byte) bool {
		if step.Progress != last.Progress {
			screen.progress(oneLine(step.Progress))
		}
		last = step
		return !step.Done
	})
	screen.working("")
	switch {
	case err == nil && last.Said == "" && last.Notes == nil:
	case err == nil:
		fmt.Println(plain(strings.Join(append([]string{last.Said}, last.Notes...), "\n")))
	case ctx.Err() != nil:
		return fmt.Errorf(`%w; a change is made whole or not at all, and "aromba app history" shows which`, errInterrupted)
	}
	return err
}
