package cli

import (
	"context"
	"fmt"
	"math"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

// usualDocs are sites on which no stranger can publish a page, or read who asked for one.
var usualDocs = []string{"docs.docker.com", "httpd.apache.org", "man7.org", "manpages.debian.org", "manpages.ubuntu.com", "nginx.org"}

func webCommand() *cli.Command {
	// change makes a subcommand from what it does to the list, given that and its arguments.
	change := func(name, arguments, usage, sample string, edit func(listed, given []string) wire.DocsChange) *cli.Command {
		return &cli.Command{Name: name, ArgsUsage: arguments, Usage: usage, Description: example("aromba web " + name + sample),
			Action: withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
				if err := needArguments(command, min(len(arguments), 1), math.MaxInt); err != nil {
					return err
				}
				listed, err := wire.Docs.Send(ctx, instance.warden, wire.None{})
				if err == nil {
					_, err = wire.SetDocs.Send(ctx, instance.warden, edit(listed, command.Args().Slice()))
				}
				if err != nil {
					return err
				}
				return showWeb(ctx, command, instance)
			})}
	}
	return &cli.Command{
		Name:        "web",
		Usage:       "show which documentation sites the assistant may read; none at first",
		Description: example("aromba web on"),
		Flags:       []cli.Flag{jsonFlag()},
		Action:      withInstance(showWeb),
		Commands: []*cli.Command{
			change("on", "", "add the usual sites: "+wire.ListDomains(usualDocs), "",
				func(_, _ []string) wire.DocsChange { return wire.DocsChange{Add: usualDocs} }),
			change("off", "", "remove every site", "",
				func(listed, _ []string) wire.DocsChange { return wire.DocsChange{Remove: listed} }),
			change("add", "DOMAIN...", "add a site on which strangers can neither publish nor see who visits", " caddyserver.com",
				func(_, given []string) wire.DocsChange { return wire.DocsChange{Add: given} }),
			change("remove", "DOMAIN...", "remove a site", " docs.docker.com",
				func(_, given []string) wire.DocsChange { return wire.DocsChange{Remove: given} }),
		},
	}
}

func showWeb(ctx context.Context, command *cli.Command, instance *instance) error {
	listed, err := wire.Docs.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	} else if len(listed) == 0 {
		return show(command, listed, `The web tool is off. "aromba web on" lets the assistant read a few documentation sites.`)
	}
	return show(command, listed, fmt.Sprintf("The web tool is on, for %s.\n"+
		"Each of these sites can see which of its pages the assistant asks for.", wire.ListDomains(listed)))
}
