package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

// perlTLS is how ddclient reaches a provider before version 3.11. Its package only recommends it.
const perlTLS = "libio-socket-ssl-perl"

// packageFiles tell that a package is there.
var packageFiles = map[string][]string{
	"nginx":    {"/usr/sbin/nginx"},
	"git":      {"/usr/bin/git"},
	"certbot":  {"/usr/bin/certbot", "/snap/bin/certbot"},
	"ddclient": {"/usr/bin/ddclient", "/usr/sbin/ddclient"},
	perlTLS:    {"/usr/share/perl5/IO/Socket/SSL.pm"},
}

func addPackagesFlag() cli.Flag {
	return yesFlag("install the packages that it needs without asking")
}

// lackedBy returns those of some packages that are missing. A private instance needs none.
func lackedBy(instance *instance, packages ...string) []string {
	return slices.DeleteFunc(slices.Clone(packages), func(name string) bool {
		return instance.home != layout.Installed || slices.ContainsFunc(packageFiles[name], func(file string) bool {
			_, absent := os.Stat(file)
			return absent == nil
		})
	})
}

func offerPackages(ctx context.Context, command *cli.Command, instance *instance, packages ...string) error {
	missing := lackedBy(instance, packages...)
	if len(missing) == 0 {
		return nil
	}
	lack := "this needs " + strings.Join(missing, " and ") + ", which this server lacks"
	if !agrees(command, wire.Sentence(lack)+" Install now?", true) {
		return errors.New(lack + `; add --yes, or run "apt-get install ` + strings.Join(missing, " ") + `"`)
	}
	return runInstaller(ctx, append([]string{"add-packages"}, missing...)...)
}
