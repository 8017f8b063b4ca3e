package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
	"aromba/manifests"
)

func appSecretCommand() *cli.Command {
	return &cli.Command{
		Name:      "secret",
		Usage:     "set a secret variable of an app, from a prompt or all of standard input; with no KEY, list their names",
		ArgsUsage: "NAME [KEY]",
		Description: example("aromba app secret shop DATABASE_URL",
			"aromba app secret shop SIGNING_KEY < signing.pem"),
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "remove", Usage: "remove it instead"}, jsonFlag()},
		Action: withApp(2, appSecret),
	}
}

func appSecret(ctx context.Context, command *cli.Command, instance *instance, app wire.AppName) (err error) {
	wish := wire.AppSecretWish{Name: app.Name, Key: command.Args().Get(1), Remove: command.Bool("remove")}
	switch {
	case wish.Key == "" && wish.Remove:
		return misusef(command, "--remove takes NAME KEY")
	case wish.Key == "":
		return listAppSecrets(ctx, command, instance, app)
	case strings.Contains(wish.Key, "="):
		return misusef(command, "give the key alone, and the value is asked for; other users can see a command's arguments")
	case !wish.Remove:
		if wish.Value, err = readValue(); err != nil {
			return err
		} else if wish.Value == "" {
			return errors.New("no value was given, so nothing was changed; --remove removes a secret")
		}
	}
	return changeApp(ctx, instance, wire.AppSecret, wish)
}

func listAppSecrets(ctx context.Context, command *cli.Command, instance *instance, name wire.AppName) error {
	app, err := wire.ShowApp.Send(ctx, instance.warden, name)
	if err != nil {
		return err
	} else if len(app.Names) == 0 {
		return show(command, []string{}, fmt.Sprintf(`%s has no secrets. "aromba app secret %[1]s KEY" sets one.`, name.Name))
	}
	return show(command, app.Names, strings.Join(app.Names, "\n"))
}

// readValue takes all of standard input, less its last line ending. At a prompt it takes a line, or a pasted PEM block.
func readValue() (string, error) {
	if !isTerminal(os.Stdin) {
		content, unread := io.ReadAll(io.LimitReader(&standardInput, manifests.MaxSize+1))
		value, err := manifests.TextWithReturns(content)
		if err = cmp.Or(unread, err); err != nil {
			return "", fmt.Errorf("the value on standard input: %w", err)
		}
		return strings.TrimRight(strings.TrimSuffix(value, "\n"), "\r"), nil
	}
	screen := openScreen()
	value, err := screen.readPassword("The value (it is not shown): ")
	isPEM := strings.HasPrefix(value, "-----BEGIN ")
	for err == nil && isPEM && !strings.Contains(value, "-----END ") {
		var line string
		line, err = screen.readPassword("")
		value += "\n" + line
	}
	return value, err
}
