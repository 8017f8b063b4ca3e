package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"filippo.io/age"
	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

// mostWork is age's own setting, at which a passphrase takes 256 MiB to try. A file may ask for no more.
const mostWork = 18

const stopTheOld = `Two servers cannot share one pairing, so stop the old one first, with "systemctl disable --now ` + layout.WardenUnit + `". ` +
	`Do not unpair it: that could end the pairing here too. If both are to run, use --without-chat.`

func restoreCommand() *cli.Command {
	return &cli.Command{
		Name:        "restore",
		Usage:       "take over all that was set up on another server; the passphrase is asked for, or read from standard input",
		ArgsUsage:   "FILE",
		Description: example("aromba restore aromba.age"),
		Flags: []cli.Flag{
			yesFlag("do not ask before replacing what is set up here, or taking over the chat"),
			&cli.BoolFlag{Name: "without-chat", Usage: "leave the pairing and the heartbeat to the old server, and keep this one's"},
		},
		Action: restore,
	}
}

func restore(ctx context.Context, command *cli.Command) error {
	if err := needArguments(command, 1, 1); err != nil {
		return err
	}
	instance, err := findInstance(command)
	if err != nil {
		return err
	} else if instance.home == layout.Installed && os.Geteuid() != 0 {
		return errors.New("only root may restore an installed Aromba; try again with sudo")
	}
	file, err := os.OpenFile(command.Args().First(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return fmt.Errorf("%w; name a file that \"aromba backup\" made", err)
	}
	defer file.Close()
	withChat := !command.Bool("without-chat")
	backup, size, err := unseal(openScreen(), file)
	if err != nil {
		return err
	}
	var described wire.Backup
	if err := askWarden(ctx, instance.home, io.NewSectionReader(backup, 0, size), &described, "inspect"); err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	lines := []string{fmt.Sprintf("This backup of %s has %s.", described.Made.Local().Format("2 Jan 2006 15:04"), describeBackup(described))}
	if instance.home.IsUsed() {
		lines = append(lines, "Aromba has been used here. What is set up is replaced, and a copy kept. The fences here stay.")
	}
	if described.Paired && withChat {
		lines = append(lines, stopTheOld)
	}
	fmt.Println(plain(strings.Join(lines, "\n")))
	if len(lines) > 1 && !agrees(command, "Restore it?", false) {
		return errors.New("nothing was changed; add --yes to agree")
	}
	return restoreInto(ctx, instance.home, io.NewSectionReader(backup, 0, size), withChat)
}

func restoreInto(ctx context.Context, home layout.Home, backup io.Reader, withChat bool) error {
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	systemctl := func(verb string) error { return exec.Command("systemctl", verb, layout.WardenUnit).Run() }
	isService := home == layout.Installed && (systemctl("is-enabled") == nil || systemctl("is-active") == nil)
	if isService {
		systemctl("stop") // a failure shows in the restore
	}
	errand := "restore"
	if !withChat {
		errand = "restore-without-chat"
	}
	var restored wire.Restored
	err := askWarden(ctx, home, backup, &restored, errand)
	if err == nil {
		fmt.Println(plain(describeRestored(restored)))
	}
	if isService {
		systemctl("reset-failed")
		if systemctl("start") != nil {
			err = errors.Join(err, errors.New(`it did not start again; "aromba doctor" says why`))
		}
	}
	return err
}

func describeRestored(restored wire.Restored) string {
	lines := []string{"Restored. Aromba has yet to get to know this server, so:",
		"- It scans for data to fence, and no chore changes anything before that.",
		`- Probation begins again: for seven days only green chores run. "aromba probation end" ends it.`,
		"- Chores keep their colours, but you see each one rehearsed before it runs unasked.",
		`- Fences are paths, so look over "aromba fence" if your data has moved.`}
	if len(restored.Apps) > 0 {
		lines = append(lines, `- An app that is new here is not served yet. Bring its own files, then run "aromba app apply NAME".`)
	}
	if restored.Step > wire.Calm {
		lines = append(lines, fmt.Sprintf("- A restore ends no safety step. %s.", restored.Step.Holds()))
	}
	if strings.HasSuffix(restored.Kept, ".tar.gz") {
		lines = append(lines, fmt.Sprintf("What was set up here is kept, though a Cut takes the model, notes and history out of it. "+
			"To go back: aromba restore %s", restored.Kept))
	} else if restored.Kept != "" {
		lines = append(lines, fmt.Sprintf("No backup could be made of what was here. "+
			"Its files are kept in %s, and under that name in the Warden's folder of etc/aromba.", restored.Kept))
	}
	return strings.Join(lines, "\n")
}

// unseal returns what a backup holds, and asks for the passphrase if it has one.
func unseal(screen *screen, file *os.File) (io.ReaderAt, int64, error) {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a file; name one that \"aromba backup\" made", file.Name())
	}
	// Its header is some 150 bytes, and age sets no limit on one.
	start := make([]byte, 4096)
	file.ReadAt(start, 0)
	if !bytes.HasPrefix(start, []byte("age-encryption.org/")) {
		return file, info.Size(), nil
	}
	damaged := fmt.Errorf("%s is cut off or changed, so nothing was restored; copy it again", file.Name())
	if !bytes.Contains(start, []byte("\n--- ")) {
		return nil, 0, damaged
	}
	passphrase, err := screen.readPassword("The backup's passphrase (it is not shown): ")
	if err != nil || passphrase == "" {
		return nil, 0, cmp.Or(err, errors.New("the backup is encrypted; give its passphrase when asked, or as a line of standard input"))
	}
	identity, err := age.NewScryptIdentity(passphrase)
	if err != nil {
		return nil, 0, err
	}
	identity.SetMaxWorkFactor(mostWork)
	opened, size, err := age.DecryptReaderAt(file, info.Size(), identity)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, 0, errors.New("that passphrase does not open the backup, so nothing was restored; try again")
	} else if err == nil {
		_, err = io.Copy(io.Discard, io.NewSectionReader(opened, 0, size))
	}
	if err != nil {
		return nil, 0, damaged
	}
	return opened, size, nil
}
