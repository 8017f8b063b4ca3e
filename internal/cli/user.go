package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/credential"
	"aromba/internal/wire"
)

func userCommand() *cli.Command {
	return &cli.Command{
		Name:        "user",
		Usage:       "manage who can log in to the dashboard",
		Description: example("aromba user add ada"),
		Commands: []*cli.Command{{
			Name:        "add",
			Usage:       "add a user; the password is asked for, or read from standard input",
			ArgsUsage:   "NAME",
			Description: example("aromba user add ada"),
			Flags:       []cli.Flag{yesToCardFlag()},
			Action:      withInstance(givePassword(wire.AddUser, "%s can log in to the dashboard, and set up an authenticator code there.")),
		}, {
			Name:        "list",
			Usage:       "list the users",
			Description: example("aromba user list"),
			Flags:       []cli.Flag{jsonFlag()},
			Action:      withInstance(listUsers),
		}, {
			Name:        "remove",
			Usage:       "remove a user, whose sessions end at once",
			ArgsUsage:   "NAME",
			Description: example("aromba user remove ada"),
			Flags:       []cli.Flag{yesToCardFlag()},
			Action:      withInstance(removeUser),
		}, {
			Name:        "passwd",
			Usage:       "set a user's password and end their sessions; it is asked for, or read from standard input",
			ArgsUsage:   "NAME",
			Description: example("aromba user passwd ada --no-code"),
			Flags: []cli.Flag{yesToCardFlag(),
				&cli.BoolFlag{Name: "no-code", Usage: "also turn off their authenticator code, as when the phone is lost"}},
			Action: withInstance(givePassword(wire.SetPassword, "%s has a new password, and their sessions have ended.")),
		}},
	}
}

// userNamed takes a name in any case, as the login page does.
func userNamed(command *cli.Command) (string, error) {
	if err := needArguments(command, 1, 1); err != nil {
		return "", err
	}
	name := strings.ToLower(command.Args().First())
	if !wire.IsUserName(name) {
		return "", misusef(command, "%s", wire.UserNames)
	}
	return name, nil
}

func givePassword(request wire.Request[wire.UserWish, wire.None], done string) func(context.Context, *cli.Command, *instance) error {
	return func(ctx context.Context, command *cli.Command, instance *instance) error {
		name, err := userNamed(command)
		if err != nil {
			return err
		}
		// A name that will not do gets the Warden's refusal before a password is typed.
		users, err := wire.Users.Send(ctx, instance.warden, wire.None{})
		if err != nil {
			return err
		}
		exists := slices.ContainsFunc(users, func(user wire.User) bool { return user.Name == name })
		if isAdding := request == wire.AddUser; exists == isAdding {
			_, err := request.Send(ctx, instance.warden, wire.UserWish{Name: name})
			return err
		}
		typed, err := openScreen().readNewSecret(fmt.Sprintf("Password for %s (%d characters or more): ", name, credential.ShortestPassword),
			func(typed string) bool { return typed != "" })
		if err != nil {
			return err
		}
		password, err := credential.NewPassword(typed)
		if err != nil {
			return err
		}
		wish := wire.UserWish{Name: name, Salt: password.Salt, Hash: password.Hash, CodeOff: command.Bool("no-code")}
		if _, err := request.Send(ctx, instance.warden, wish); err != nil {
			return err
		} else if wish.CodeOff {
			done += " Logging in takes no code."
		}
		if place, err := wire.ShowDashboard.Send(ctx, instance.warden, wire.None{}); err == nil && !place.On {
			done += "\n" + dashboardIsOff
		}
		return say(fmt.Sprintf(done, name))
	}
}

func removeUser(ctx context.Context, command *cli.Command, instance *instance) error {
	name, err := userNamed(command)
	if err != nil {
		return err
	}
	if _, err := wire.RemoveUser.Send(ctx, instance.warden, wire.UserWish{Name: name}); err != nil {
		return err
	}
	return say(name + " is removed.")
}

func listUsers(ctx context.Context, command *cli.Command, instance *instance) error {
	users, err := wire.Users.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	} else if len(users) == 0 {
		return show(command, users, `Nobody can log in to the dashboard. "aromba user add NAME" makes the first user.`)
	}
	var rows [][]string
	for _, user := range users {
		login, seen := "password", "never logged in"
		if user.HasCode {
			login = "password and code"
		}
		if !user.Seen.IsZero() {
			seen = "logged in " + dateAndSecond(user.Seen)
		}
		rows = append(rows, []string{user.Name, login, seen})
	}
	return show(command, users, columns(rows))
}
