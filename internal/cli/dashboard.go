package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

const dashboardIsOff = `The dashboard is off. "aromba dashboard on" turns it on.`

func dashboardCommand() *cli.Command {
	return &cli.Command{
		Name:        "dashboard",
		Usage:       "show whether the dashboard is on, and how to reach it",
		Description: example("aromba dashboard on --domain admin.example.com"),
		Flags:       []cli.Flag{jsonFlag()},
		Action:      withInstance(showDashboard),
		Commands: []*cli.Command{{
			Name:        "on",
			Usage:       "turn it on; until it is given a domain, it is reached by an SSH tunnel only",
			Description: example("aromba dashboard on --domain admin.example.com"),
			Flags: []cli.Flag{addPackagesFlag(),
				&cli.StringFlag{Name: "domain", Usage: "publish it through nginx with HTTPS, at `DOMAIN`, which it has to itself"}},
			Action: withInstance(switchDashboard),
		}, {
			Name:        "off",
			Usage:       "turn it off, and give up its domain; its users are kept",
			Description: example("aromba dashboard off"),
			Flags:       []cli.Flag{yesToCardFlag()},
			Action:      withInstance(switchDashboard),
		}, {
			Name:        "status",
			Usage:       "show whether it is on, and how to reach it",
			Description: example("aromba dashboard status --json"),
			Action:      withInstance(showDashboard),
		}},
	}
}

func switchDashboard(ctx context.Context, command *cli.Command, instance *instance) error {
	wish := wire.DashboardWish{On: command.Name == "on"}
	if wish.On {
		wish.Domain = command.String("domain")
	}
	if wish.Domain != "" {
		if err := offerPackages(ctx, command, instance, "nginx", "certbot"); err != nil {
			return err
		}
	}
	if err := changeApp(ctx, instance, wire.SetDashboard, wish); err != nil {
		return err
	}
	return showDashboard(ctx, command, instance)
}

func showDashboard(ctx context.Context, command *cli.Command, instance *instance) error {
	place, err := wire.ShowDashboard.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	} else if !place.On {
		return show(command, place, dashboardIsOff)
	}
	users, err := wire.Users.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	}
	var text strings.Builder
	if place.Fault != "" {
		text.WriteString(wire.Sentence(place.Fault) + "\n\n")
	}
	if place.Domain != "" {
		fmt.Fprintf(&text, "The dashboard is on, at https://%s/\nIf strangers' wrong tries hold up your login there, use the tunnel.\n", place.Domain)
	} else {
		fmt.Fprintf(&text, "The dashboard is on, at http://127.0.0.1:%d/\n", place.Port)
	}
	if place.Private {
		text.WriteString("It runs for as long as \"aromba try\" or \"aromba up\" does.\n")
	} else if place.Domain == "" {
		text.WriteString("Only this server can reach it. \"aromba dashboard on --domain NAME\" publishes it with HTTPS.\n")
	}
	fmt.Fprintf(&text, "\nTo reach it by an SSH tunnel, run this on your own computer:\n"+
		"  ssh -N -L %d:127.0.0.1:%[1]d %s\nand open\n  http://%s:%[1]d/\n"+
		"A browser sends a cookie to every port of a name. This name keeps your login from whatever else you open on localhost.\n",
		place.Port, sshTarget(), place.Tunnel)
	if len(users) == 0 {
		text.WriteString("\nNobody can log in yet. \"aromba user add NAME\" makes the first user.\n")
	}
	return show(command, place, text.String())
}

// sshTarget is how the owner has come to this terminal, as far as that can be told.
func sshTarget() string {
	server, _ := os.Hostname()
	if ends := strings.Fields(os.Getenv("SSH_CONNECTION")); len(ends) == 4 {
		server = ends[2]
		if ends[3] != "22" {
			server += " -p " + ends[3]
		}
	}
	for _, variable := range []string{"SUDO_USER", "USER"} {
		if name := os.Getenv(variable); name != "" {
			return name + "@" + server
		}
	}
	return server
}
