package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"aromba/internal/author"
)

func keyFlag() cli.Flag {
	return &cli.StringFlag{Name: "key", Usage: "the secret key's `FILE`, if not ~/.minisign/minisign.key"}
}

func keyFile(command *cli.Command) (string, error) {
	if file := command.String("key"); file != "" {
		return file, nil
	}
	return author.UsualKey()
}

func keygenCommand() *cli.Command {
	return &cli.Command{
		Name:        "keygen",
		Usage:       "make the minisign key that signs your packages; its password is asked for, or read from standard input",
		Description: example("aromba skill keygen"),
		Flags:       []cli.Flag{keyFlag()},
		Action:      makeKey,
	}
}

func makeKey(_ context.Context, command *cli.Command) error {
	file, err := keyFile(command)
	if err != nil {
		return err
	}
	guard := "It has no password, so whoever reads it can sign as you."
	public, err := author.NewKey(file, func() (string, error) {
		screen := openScreen()
		password, err := screen.readPassword("Password for the key (Enter for none): ")
		if err != nil || password == "" {
			return "", err
		}
		guard = "Its password cannot be recovered."
		return password, repeats(screen.readPassword, "Again: ", password, "the two differ, so no key was made; try again")
	})
	if err != nil {
		return err
	}
	return say(fmt.Sprintf(`The secret key is in %s. %s
Back it up: owners take upgrades only from the key that they first installed from.
The public key is in %s. Publish it:
%s`, file, guard, author.PublicKeyFile(file), public))
}

func packCommand() *cli.Command {
	return &cli.Command{
		Name:        "pack",
		Usage:       "build a skill, and write its signed package",
		ArgsUsage:   "[DIR]",
		Description: example("aromba skill pack slow-pages --output dist"),
		Flags: []cli.Flag{keyFlag(),
			&cli.StringFlag{Name: "public-key", Usage: "pack for the key in this .pub `FILE`, and leave the signing to minisign"},
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write into this `FOLDER`, not the skill's"}},
		Action: withSource(packSkill),
	}
}

func packSkill(ctx context.Context, command *cli.Command, source author.Source) error {
	pack, err := packer(command)
	if err != nil {
		return err
	}
	built, err := build(ctx, source)
	if err != nil {
		return err
	}
	packed, err := pack(built, cmp.Or(command.String("output"), command.Args().First(), "."))
	if err != nil {
		return err
	}
	path := shellWord(packed.Path)
	signature := "Signature: " + packed.SignaturePath
	if !packed.Signed {
		signature = "Sign it:   minisign -Sm " + path
	}
	return say(fmt.Sprintf(`Package:   %s
%s
Key:       %s

Publish both files side by side. To verify and to install:

  minisign -Vm %s -P %[3]s
  aromba skill install %[4]s --signer %[3]s`, packed.Path, signature, packed.Signer, path))
}

// packer finds the key before anything is built, and asks for its password only after.
func packer(command *cli.Command) (func(*author.Built, string) (author.Package, error), error) {
	if file := command.String("public-key"); file != "" && command.IsSet("key") {
		return nil, misusef(command, "give --key or --public-key, not both")
	} else if file != "" {
		public, err := author.ReadPublicKey(file)
		return func(built *author.Built, folder string) (author.Package, error) { return built.Pack(folder, public) }, err
	}
	file, err := keyFile(command)
	if err != nil {
		return nil, err
	}
	locked, err := author.ReadSecretKey(file)
	return func(built *author.Built, folder string) (author.Package, error) {
		key, err := locked.Unlock(func() (string, error) { return openScreen().readPassword("The key's password: ") })
		if err != nil {
			return author.Package{}, err
		}
		return built.PackAndSign(folder, key)
	}, err
}
