package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/author"
	"aromba/internal/release"
	"aromba/internal/release/publish"
)

func noPasswordFlag() cli.Flag {
	return &cli.BoolFlag{Name: "no-password", Usage: "leave new secret keys unencrypted, as for a test"}
}

func keygenCommand() *cli.Command {
	return &cli.Command{Name: "keygen", Usage: "make the release, freeze and rotation keys, and the build settings",
		Description: "Passwords are asked for, or read a line each from standard input.\n\n" +
			"Example: aromba-release keygen --keys ~/aromba-keys --host https://example.com/aromba",
		Flags: []cli.Flag{keysFlag(true),
			&cli.StringFlag{Name: "host", Required: true, Usage: "the `URL` at which the site will be served"}, noPasswordFlag()},
		Action: keygen}
}

func keygen(_ context.Context, command *cli.Command) error {
	folder, settings := command.String("keys"), release.Settings{Host: command.String("host")}
	if err := release.CheckHost(settings.Host); err != nil {
		return err
	}
	if inside, _ := os.ReadDir(folder); len(inside) > 0 {
		return fmt.Errorf(`%s is not empty, and servers may trust the keys in it; name a new folder, or replace a key with "aromba-release rotate"`, folder)
	}
	purposes := []string{publish.ReleaseKey, publish.FreezeKey, publish.RotationKey}
	passwords := make([]string, len(purposes))
	for i, purpose := range purposes {
		var err error
		if passwords[i], err = newPassword(command, purpose); err != nil {
			return err
		}
	}
	for i, public := range []*string{&settings.ReleaseKey, &settings.FreezeKey, &settings.RotationKey} {
		key, err := author.NewKey(filepath.Join(folder, purposes[i]+".key"), func() (string, error) { return passwords[i], nil })
		if err != nil {
			return err
		}
		*public = key.String()
	}
	if err := publish.WriteSettings(folder, settings); err != nil {
		return err
	}
	fmt.Printf("Made three keys in %s. Back that folder up, and then move freeze.key and rotation.key offline.\n", folder)
	return nil
}

func rotateCommand() *cli.Command {
	return signing(&cli.Command{Name: "rotate", ArgsUsage: "release|freeze", Usage: "replace the release key or the freeze key with a new one",
		Description: "Example: aromba-release rotate release --keys ~/aromba-keys",
		Flags:       []cli.Flag{noPasswordFlag()}}, publish.RotationKey, rotate)
}

func rotate(command *cli.Command, publisher *publish.Publisher, unlock unlocker) error {
	purpose := command.Args().First()
	if purpose != publish.ReleaseKey && purpose != publish.FreezeKey {
		return misusef(command, "it takes %s", command.ArgsUsage)
	}
	key, err := unlock()
	if err != nil {
		return err
	}
	password, err := newPassword(command, "new "+purpose)
	if err != nil {
		return err
	}
	// The new key is on disk before anything names it, and takes the old one's name only after.
	known := func() (string, error) { return password, nil }
	draft := filepath.Join(publisher.Folder, fmt.Sprintf("%s-%d.key", purpose, time.Now().UnixNano()))
	final := filepath.Join(publisher.Folder, purpose+".key")
	if _, err := author.NewKey(draft, known); err != nil {
		return err
	}
	replacement, err := readKey(draft, known)
	if err == nil {
		err = publisher.Rotate(key, purpose, replacement, time.Now())
	}
	if err != nil {
		return fmt.Errorf("%w; the new key is in %s", err, draft)
	}
	if err := cmp.Or(os.Rename(draft, final), os.Rename(author.PublicKeyFile(draft), author.PublicKeyFile(final))); err != nil {
		return err
	}
	fmt.Printf("Rotation %d is in %s, and the new key is %s.\n", publisher.Rotations, publisher.Site, final)
	return nil
}
