package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"aead.dev/minisign"
	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"aromba/internal/author"
	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/manifests"
)

func noPasswordFlag() cli.Flag {
	return &cli.BoolFlag{Name: "no-password", Usage: "leave new secret keys unencrypted, as for a test"}
}

func keygenCommand() *cli.Command {
	return &cli.Command{Name: "keygen", Usage: "make the release, freeze and rotation keys, and the build settings",
		Description: "Passwords are asked for, or read a line each from standard input.\n\nExample: aromba-release keygen --keys ~/aromba-keys --host https://example.com/aromba",
		Flags:       []cli.Flag{keysFlag(true), &cli.StringFlag{Name: "host", Required: true, Usage: "the `URL` at which the site will be served"}, noPasswordFlag()},
		Action:      keygen}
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
	draft, final := filepath.Join(publisher.Folder, fmt.Sprintf("%s-%d.key", purpose, time.Now().UnixNano())), filepath.Join(publisher.Folder, purpose+".key")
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

// An unlocker asks for a key's password, so a command calls it after its other checks.
type unlocker func() (minisign.PrivateKey, error)

// signing completes a command that signs with the key for a purpose.
func signing(command *cli.Command, purpose string, action func(*cli.Command, *publish.Publisher, unlocker) error) *cli.Command {
	command.Flags = append(command.Flags, keysFlag(true), siteFlag(), &cli.StringFlag{Name: "key", Usage: "the `FILE` of the secret " + purpose + " key, if it is kept elsewhere"})
	command.Action = func(_ context.Context, command *cli.Command) error {
		publisher, err := publish.Open(command.String("keys"), site(command))
		if err != nil {
			return err
		}
		return action(command, publisher, func() (key minisign.PrivateKey, err error) {
			file := cmp.Or(command.String("key"), filepath.Join(publisher.Folder, purpose+".key"))
			if _, err := os.Stat(file); err != nil {
				return key, fmt.Errorf("the %s key is not in %s; name its file with --key", purpose, file)
			}
			if key, err = readKey(file, func() (string, error) { return readPassword("Password of the " + purpose + " key") }); err != nil {
				return key, err
			}
			return key, publisher.CheckKey(purpose, key)
		})
	}
	return command
}

func readKey(file string, ask author.Password) (minisign.PrivateKey, error) {
	secret, err := author.ReadSecretKey(file)
	if err != nil {
		return minisign.PrivateKey{}, err
	}
	return secret.Unlock(ask)
}

func newPassword(command *cli.Command, name string) (string, error) {
	if command.Bool("no-password") {
		return "", nil
	}
	password, err := readPassword("Password for the " + name + " key")
	if err == nil && password == "" {
		err = fmt.Errorf("the %s key needs a password; type one, give it as a line of standard input, or say --no-password", name)
	}
	if err != nil || !atTerminal() {
		return password, err
	}
	again, err := readPassword("The same again")
	if err == nil && again != password {
		err = fmt.Errorf("the two passwords for the %s key differ; try again", name)
	}
	return password, err
}

func atTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

var input = bufio.NewScanner(io.LimitReader(os.Stdin, release.MaxText))

func readPassword(prompt string) (string, error) {
	if !atTerminal() {
		if !input.Scan() {
			return "", input.Err()
		}
		password, err := manifests.Text(input.Bytes())
		if err != nil {
			return "", fmt.Errorf("the password on standard input: %w", err)
		}
		return password, nil
	}
	fmt.Fprint(os.Stderr, prompt+": ")
	defer fmt.Fprintln(os.Stderr)
	password, err := term.ReadPassword(int(os.Stdin.Fd()))
	return string(password), err
}
