package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/dyndns"
	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
)

func appDNSCommand() *cli.Command {
	return &cli.Command{
		Name:      "dns",
		Usage:     "have ddclient keep a domain pointing at a server whose address changes; the token is asked for; with no DOMAIN, list them",
		ArgsUsage: "[DOMAIN]",
		Description: example("aromba app dns shop.duckdns.org",
			"aromba app dns shop.example.com --provider dyndns2 --server dynupdate.no-ip.com --login me"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "provider", Usage: "the provider's `NAME`: duckdns, cloudflare or dyndns2"},
			&cli.StringFlag{Name: "server", Usage: "the provider's `HOST`, which dyndns2 needs"},
			&cli.StringFlag{Name: "login", Usage: "the account's `NAME`, which dyndns2 needs"},
			&cli.StringFlag{Name: "zone", Usage: "the `DOMAIN` at Cloudflare, if not the last two parts of the name"},
			&cli.StringFlag{Name: "ip-from", Value: dyndns.UsualFinder, Usage: "the `ADDRESS` of a page that tells this server its own"},
			&cli.BoolFlag{Name: "off", Usage: "stop updating it, and forget the token"},
			addPackagesFlag(), jsonFlag(),
		},
		Action: dynamicDNS,
	}
}

func dynamicDNS(ctx context.Context, command *cli.Command) error {
	instance, err := findInstance(command)
	switch {
	case err != nil:
		return err
	case command.NArg() > 1 || command.NArg() == 0 && (command.Bool("off") || command.IsSet("provider")):
		return misusef(command, "it takes one DOMAIN")
	case instance.home != layout.Installed:
		return errors.New(`a private instance makes no unit; set this up after "sudo aromba install"`)
	case os.Geteuid() != 0:
		return errors.New("only root may set up dynamic DNS; try again with sudo")
	case command.NArg() == 0:
		return listDynamicDNS(command)
	case command.Bool("off"):
		return stopDynamicDNS(ctx, command)
	}
	entry := dyndns.Entry{Domain: command.Args().First(), Provider: command.String("provider"), Server: command.String("server"),
		Login: command.String("login"), Zone: command.String("zone"), Finder: command.String("ip-from")}
	if err := entry.Complete(); err != nil {
		return misusef(command, "%v", err)
	} else if err := offerPackages(ctx, command, instance, "ddclient", perlTLS); err != nil {
		return err
	}
	screen := openScreen()
	if entry.Token, err = screen.readSecret("The provider's token or password (it is not shown): "); err != nil {
		return err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	subject := entry.Domain + " at " + cmp.Or(entry.Server, entry.Provider)
	if err := journalDNS(ctx, "dns.on.begin", subject, nil); err != nil {
		return fmt.Errorf("nothing was changed, since %w", err)
	}
	screen.working("Asking the provider to point " + entry.Domain + " here")
	address, err := dyndns.TurnOn(ctx, entry)
	screen.working("")
	if err := errors.Join(err, journalDNS(ctx, "dns.on", subject, err)); err != nil {
		return err
	}
	return show(command, dyndns.Status{Domain: entry.Domain, Address: address}, fmt.Sprintf("%s points to %s, and follows when that changes. "+
		"Have your router pass ports 80 and 443 on to this server.", entry.Domain, address))
}

func listDynamicDNS(command *cli.Command) error {
	list, err := dyndns.List()
	if err != nil {
		return err
	}
	text := ""
	for _, status := range list {
		if status.Address == "" {
			text += fmt.Sprintf("%s could not be updated; \"journalctl -u %s\" says why\n", status.Domain, status.Unit)
		} else {
			text += fmt.Sprintf("%s points to %s, since %s\n", status.Domain, status.Address, dateAndMinute(status.Set))
		}
	}
	if text == "" {
		text = `No domain follows this server's address. "aromba app dns DOMAIN" has one do so.`
	}
	return show(command, list, text)
}

func stopDynamicDNS(ctx context.Context, command *cli.Command) error {
	domain, err := manifests.CleanDomain(command.Args().First())
	if err != nil {
		return misusef(command, "%v", err)
	}
	if list, _ := dyndns.List(); !slices.ContainsFunc(list, func(status dyndns.Status) bool { return status.Domain == domain }) {
		return fmt.Errorf(`%s does not follow this server's address; "aromba app dns" lists those that do`, domain)
	}
	// A token can be forgotten even on a full disk.
	unjournaled := journalDNS(ctx, "dns.off", domain, nil)
	if err := dyndns.TurnOff(domain); err != nil {
		return errors.Join(err, journalDNS(ctx, "dns.off", domain, err))
	} else if unjournaled != nil {
		return fmt.Errorf("%s is no longer updated, but %w", domain, unjournaled)
	}
	return show(command, dyndns.Status{Domain: domain}, domain+" is no longer updated, and its token is forgotten. Its record stays as it is.")
}

// journalDNS leaves out all but a fault's first line, since the rest is what the provider has said.
func journalDNS(ctx context.Context, action, subject string, fault error) error {
	line := wire.RootsLine{Action: action, Subject: subject}
	if fault != nil {
		line.Fault, _, _ = strings.Cut(fault.Error(), "\n")
	}
	encoded, _ := json.Marshal(line)
	program, err := wardenProgram(context.WithoutCancel(ctx), layout.Installed, "journal")
	if err == nil {
		program.Stdin = bytes.NewReader(encoded)
		err = runWarden(program)
	}
	if err != nil {
		return fmt.Errorf(`the journal got no line of it (%w); "aromba doctor" looks for the cause`, err)
	}
	return nil
}
