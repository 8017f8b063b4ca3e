package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"aead.dev/minisign"
	"github.com/urfave/cli/v3"

	"aromba/internal/release/build"
	"aromba/internal/release/publish"
)

const day = 24 * time.Hour

// signingManifest completes a command that ends in a new manifest. Check may be nil.
func signingManifest(command *cli.Command, check func(*cli.Command, *publish.Publisher) error,
	sign func(*cli.Command, *publish.Publisher, minisign.PrivateKey, time.Time) error) *cli.Command {
	command.Flags = append(command.Flags, &cli.IntFlag{Name: "days", Value: int(publish.Validity / day), Usage: "let the manifest expire after `N` days",
		Validator: func(days int) error {
			if days < 1 || days > 366 {
				return errors.New("give from 1 to 366")
			}
			return nil
		}})
	return signing(command, publish.ReleaseKey, func(command *cli.Command, publisher *publish.Publisher, unlock unlocker) error {
		if check != nil {
			if err := check(command, publisher); err != nil {
				return err
			}
		}
		key, err := unlock()
		if err == nil {
			err = sign(command, publisher, key, time.Now().Add(time.Duration(command.Int("days"))*day))
		}
		if err != nil {
			return err
		}
		// The release key's folder is in use, and so is not offline.
		for _, purpose := range []string{publish.FreezeKey, publish.RotationKey} {
			file := filepath.Join(publisher.Folder, purpose+".key")
			if _, absent := os.Stat(file); absent == nil {
				fmt.Fprintf(os.Stderr, "%s is not offline. Move it off this machine, and name it with --key when you need it.\n", file)
			}
		}
		return showRollout(publisher.Site)
	})
}

func publishCommand() *cli.Command {
	return signingManifest(&cli.Command{Name: "publish", Aliases: []string{"sign"}, ArgsUsage: "VERSION",
		Usage:       "sign a built version into the site, which starts its rollout",
		Description: "Example: aromba-release publish 1.4.2 --keys ~/aromba-keys",
		Flags:       []cli.Flag{distFlag()}}, checkBuild,
		func(command *cli.Command, publisher *publish.Publisher, key minisign.PrivateKey, expires time.Time) error {
			version, dist := command.Args().First(), command.String("dist")
			recipe, err := os.ReadFile(filepath.Join(dist, build.RecipeFile(version)))
			if err == nil {
				err = publisher.Publish(key, dist, version, time.Now(), expires)
			}
			if err != nil {
				return err
			}
			return publisher.Site.Write(build.RecipeFile(version), recipe)
		})
}

// checkBuild refuses a build that servers could not start, or after which they would never update again.
func checkBuild(command *cli.Command, publisher *publish.Publisher) error {
	version, dist := command.Args().First(), command.String("dist")
	if err := publish.Inspect(dist, version); err != nil {
		return err
	}
	if built, err := publish.ReadSettings(filepath.Join(dist, build.RecipeFile(version))); err != nil || built != publisher.Settings {
		return fmt.Errorf(`%s was not built with the present settings; run "aromba-release build --keys %s %s"`, version, publisher.Folder, version)
	}
	return nil
}

func renewCommand() *cli.Command {
	return signingManifest(&cli.Command{Name: "renew", Usage: "sign the manifest again before it expires",
		Description: "Example: aromba-release renew --keys ~/aromba-keys"}, nil,
		func(_ *cli.Command, publisher *publish.Publisher, key minisign.PrivateKey, expires time.Time) error {
			return publisher.Renew(key, expires)
		})
}

func withdrawCommand() *cli.Command {
	return signingManifest(&cli.Command{Name: "withdraw", ArgsUsage: "VERSION", Usage: "take a release out of the manifest",
		Description: "Example: aromba-release withdraw 1.4.2 --keys ~/aromba-keys"}, nil,
		func(command *cli.Command, publisher *publish.Publisher, key minisign.PrivateKey, expires time.Time) error {
			return publisher.Withdraw(key, command.Args().First(), expires)
		})
}

func freezeCommand() *cli.Command {
	return signing(&cli.Command{Name: "freeze", Usage: "put every installed server on the Freeze step, once",
		Description: "Example: aromba-release freeze --keys ~/aromba-keys --yes",
		Flags:       []cli.Flag{&cli.BoolFlag{Name: "yes", Usage: "confirm that every server is meant"}}}, publish.FreezeKey,
		func(command *cli.Command, publisher *publish.Publisher, unlock unlocker) error {
			if !command.Bool("yes") {
				return misusef(command, "this stops every server's watchers and chores, and cannot be taken back, so say --yes")
			}
			key, err := unlock()
			if err == nil {
				err = publisher.Freeze(key, time.Now())
			}
			if err == nil {
				fmt.Printf("Freeze %d is in %s. Servers obey within five minutes of its reaching the host.\n", publisher.Freezes, publisher.Site)
			}
			return err
		})
}
