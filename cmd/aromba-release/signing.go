package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"aead.dev/minisign"
	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"aromba/internal/author"
	"aromba/internal/prompt"
	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/manifests"
)

// An unlocker asks for a key's password, so a command calls it after its other checks.
type unlocker func() (minisign.PrivateKey, error)

// signing completes a command that signs with the key for a purpose.
func signing(command *cli.Command, purpose string, action func(*cli.Command, *publish.Publisher, unlocker) error) *cli.Command {
	command.Flags = append(command.Flags, keysFlag(true), siteFlag(),
		&cli.StringFlag{Name: "key", Usage: "the `FILE` of the secret " + purpose + " key, if it is kept elsewhere"})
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

func readPassword(question string) (string, error) {
	if atTerminal() {
		return prompt.Hidden(question + ": ")
	} else if !input.Scan() {
		return "", input.Err()
	}
	password, err := manifests.TextWithReturns(input.Bytes())
	if err != nil {
		return "", fmt.Errorf("the password on standard input: %w", err)
	}
	return password, nil
}
