package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"filippo.io/age"
	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

const leastPassphrase, mostPassphrase = 10, 1024

func backupCommand() *cli.Command {
	return &cli.Command{
		Name:        "backup",
		Usage:       "save all that you have set up, for another server; its passphrase is asked for, or read from standard input",
		ArgsUsage:   "FILE",
		Description: example("aromba backup aromba.age"),
		Flags:       []cli.Flag{&cli.BoolFlag{Name: "plain", Usage: "do not encrypt it, though it holds your keys"}},
		Action:      backUp,
	}
}

func backUp(ctx context.Context, command *cli.Command) error {
	if err := needArguments(command, 1, 1); err != nil {
		return err
	}
	instance, err := findInstance(command)
	if err != nil {
		return err
	}
	path := command.Args().First()
	taken := fmt.Errorf("%s is there already, and a backup overwrites nothing; choose another name", path)
	if _, absent := os.Lstat(path); absent == nil {
		return taken
	}
	var recipient age.Recipient
	if !command.Bool("plain") {
		if recipient, err = newPassphrase(openScreen()); err != nil {
			return err
		}
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return taken
	} else if err != nil {
		return fmt.Errorf("%w; choose a folder that you may write to", err)
	}
	described, err := pack(ctx, instance.home, file, recipient)
	if err = cmp.Or(err, file.Sync(), file.Close(), layout.SyncFolder(filepath.Dir(path))); err != nil {
		os.Remove(path)
		return fmt.Errorf("no backup was made: %w", err)
	}
	care := "Without the passphrase it cannot be opened."
	if recipient == nil {
		care = "It is not encrypted: whoever reads it has your keys and your chat."
	}
	return say(fmt.Sprintf("Saved %s, with %s.\n%s\nThe journal and the files saved for undo stay here. "+
		"On the new server, install Aromba and run \"aromba restore %s\".",
		path, describeBackup(described), care, filepath.Base(path)))
}

func newPassphrase(screen *screen) (age.Recipient, error) {
	passphrase, err := screen.readPassword("A passphrase for the backup (it is not shown): ")
	if err != nil {
		return nil, err
	} else if length := utf8.RuneCountInString(passphrase); length < leastPassphrase || length > mostPassphrase {
		return nil, fmt.Errorf("a passphrase has %d to %d characters; give one, or use --plain for none", leastPassphrase, mostPassphrase)
	}
	const differ = "the two passphrases differ, so no backup was made; try again"
	if err := repeats(screen.readPassword, "Once more: ", passphrase, differ); err != nil {
		return nil, err
	}
	return age.NewScryptRecipient(passphrase)
}

// pack writes a backup of a home, and reads it as a restore would while it goes by.
func pack(ctx context.Context, home layout.Home, to io.Writer, recipient age.Recipient) (described wire.Backup, err error) {
	seal := func() error { return nil }
	if recipient != nil {
		encrypted, err := age.Encrypt(to, recipient)
		if err != nil {
			return described, err
		}
		to, seal = encrypted, encrypted.Close
	}
	err = withBackup(ctx, home, func(backup io.Reader) error {
		return askWarden(ctx, home, io.TeeReader(backup, to), &described, "inspect")
	})
	return described, cmp.Or(err, seal())
}

// withBackup gives use a backup of a home as it is being made.
func withBackup(ctx context.Context, home layout.Home, use func(io.Reader) error) error {
	packer, err := asOwner(ctx, home, "backup")
	if err != nil {
		return err
	}
	backup, input := io.Pipe()
	packer.Stdout = input
	packed := make(chan error, 1)
	go func() {
		err := runWarden(packer)
		packed <- err
		input.CloseWithError(err)
	}()
	err = use(backup)
	select {
	case unpacked := <-packed:
		return cmp.Or(unpacked, err)
	default:
		backup.Close()
		return cmp.Or(err, <-packed)
	}
}

func describeBackup(backup wire.Backup) string {
	parts := []string{"the settings, notes and history", fmt.Sprintf("fences (%d)", backup.Fences), fmt.Sprintf("your chores (%d)", backup.Chores)}
	add := func(isHeld bool, part string) {
		if isHeld {
			parts = append(parts, part)
		}
	}
	add(len(backup.Skills) > 0, "installed skills ("+strings.Join(backup.Skills, ", ")+")")
	add(backup.PIN, "the PIN")
	add(backup.Code, "the authenticator code")
	add(len(backup.Apps) > 0, "the manifests and secrets of apps ("+strings.Join(backup.Apps, ", ")+")")
	add(backup.Model, "the model")
	add(backup.Paired, "the Telegram pairing")
	add(backup.Heartbeat, "the heartbeat")
	return strings.Join(parts[:len(parts)-1], ", ") + " and " + parts[len(parts)-1]
}
