package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"aromba/internal/guess"
	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
)

func appInitCommand() *cli.Command {
	return &cli.Command{
		Name:        "init",
		Usage:       "write an app.toml for what a folder holds: Node, Python, Go, a Procfile or a static site",
		ArgsUsage:   "[FOLDER]",
		Description: example("aromba app init /srv/shop --domain shop.example.com"),
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "domain", Usage: "serve it on `DOMAIN`; at a terminal it is asked for"},
			&cli.StringFlag{Name: "name", Usage: "the app's `NAME`, if not the folder's"},
			&cli.StringFlag{Name: "command", Usage: "the `LINE` of shell that starts it, in place of a guess"},
		},
		Action: initApp,
	}
}

func initApp(_ context.Context, command *cli.Command) error {
	if err := needArguments(command, 0, 1); err != nil {
		return err
	}
	instance, err := findInstance(command)
	if err != nil {
		return err
	}
	app, err := guessApp(command)
	if err != nil {
		return err
	}
	// All that would be refused anyway is said before anything is asked.
	if err := fitGuess(&app, instance.home); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	if app.Domains, err = domainsFor(command); err != nil {
		return err
	} else if err := checkGuess(app); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	path := filepath.Join(app.Folder, appFile)
	if err := writeNew(path, app.Manifest()); err != nil {
		return err
	}
	apply := "aromba app apply"
	if os.Geteuid() != 0 {
		apply = "sudo " + apply
	}
	if len(app.Domains) == 0 {
		app.Notes = append(app.Notes, "It has no domain, so nginx will not serve it until you add one, or a router leads to it.")
	}
	lines := slices.Concat([]string{fmt.Sprintf("Wrote %s:\n", path)}, []string{app.Manifest()}, app.Notes, []string{"Next, in " + app.Folder + ":"})
	return say(strings.Join(lines, "\n") + "\n  " + strings.Join(append(app.First, apply), "\n  "))
}

func guessApp(command *cli.Command) (app guess.App, err error) {
	folder, err := filepath.Abs(cmp.Or(command.Args().First(), "."))
	if err != nil {
		return app, err
	}
	folder = resolved(folder)
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return app, fmt.Errorf("%s is not a folder; name the one that holds the app", folder)
	} else if folder == "/root" {
		return app, errors.New("/root is root's alone, so no app runs there; put the app in a folder under /srv, and run this in that")
	} else if manifests.Within(folder, "/root") {
		to := filepath.Join("/srv", filepath.Base(folder))
		return app, fmt.Errorf("/root is root's alone, so no app runs there; move the folder first: mv -T %s %s && cd %[2]s",
			shellWord(folder), shellWord(to))
	} else if _, absent := os.Lstat(filepath.Join(folder, appFile)); absent == nil {
		return app, fmt.Errorf(`%s has an %s already, which is left as it is; edit that, then run "aromba app apply"`, folder, appFile)
	}
	app, err = guess.Look(folder)
	if command.IsSet("command") {
		app, err = guess.App{Folder: folder, Name: app.Name, EnvFile: app.EnvFile}, nil
		app.Serves("an app of one command", command.String("command"))
	}
	if err != nil {
		return app, fmt.Errorf("what runs in %s cannot be guessed: %w; say what starts it with --command", folder, err)
	}
	app.Name = cmp.Or(command.String("name"), app.Name)
	if err := manifests.CheckAppName(app.Name); err != nil {
		return app, misusef(command, "%v", err)
	}
	return app, nil
}

// fitGuess leaves out, with a note, the parts of a guess that would be refused.
func fitGuess(app *guess.App, home layout.Home) error {
	if other, err := sharedManifest(home, app.Name); err == nil && other.app.Workdir != app.Folder {
		return fmt.Errorf("there is another app named %s, which this one would replace; choose a name with --name", app.Name)
	}
	envFile, runtimes := app.EnvFile, app.Runtimes
	app.EnvFile, app.Runtimes = "", nil
	if err := checkGuess(*app); err != nil {
		return err
	}
	app.EnvFile = envFile
	if err := checkGuess(*app); err != nil {
		app.EnvFile = ""
		app.Notes = append(app.Notes, fmt.Sprintf("%s is left out. %s", envFile, wire.Sentence(err.Error())))
	}
	app.Runtimes = runtimes
	if err := checkGuess(*app); err != nil {
		return fmt.Errorf("its runtime in %s cannot be shown to it (%w); install one under /usr or /opt", strings.Join(runtimes, " and "), err)
	}
	return nil
}

// checkGuess names no line, since there is no file yet.
func checkGuess(app guess.App) error {
	parsed, err := manifests.ParseApp(anchorWorkdir([]byte(app.Manifest()), app.Folder))
	if err == nil {
		err = checkApp(parsed, nil)
	}
	if err != nil && strings.HasPrefix(err.Error(), "line ") {
		_, cause, _ := strings.Cut(err.Error(), ": ")
		return errors.New(cause)
	}
	return err
}

func domainsFor(command *cli.Command) ([]string, error) {
	screen := openScreen()
	if command.IsSet("domain") || !screen.interactive() {
		return cleanDomains(command.StringSlice("domain"))
	}
	for {
		fmt.Fprintln(screen, "Which domain is it served on? Enter alone leaves that for later.")
		line, err := screen.readLine()
		if err != nil {
			return nil, errors.New("nothing was written")
		}
		domains, err := cleanDomains(strings.Fields(strings.ReplaceAll(line, ",", " ")))
		if err == nil {
			return domains, nil
		}
		fmt.Fprintln(screen, plain(wire.Sentence(err.Error())))
	}
}

func cleanDomains(domains []string) (_ []string, err error) {
	for i, domain := range domains {
		// As copied from a browser.
		domain = strings.TrimPrefix(strings.TrimPrefix(domain, "https://"), "http://")
		domains[i], err = manifests.CleanDomain(strings.TrimSuffix(domain, "/"))
		if err != nil {
			return nil, err
		}
	}
	return domains, nil
}

// writeNew leaves the file to whoever ran sudo, if the folder is theirs.
func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if folder, absent := os.Stat(filepath.Dir(path)); absent == nil && os.Geteuid() == 0 {
		if owner := folder.Sys().(*syscall.Stat_t); strconv.Itoa(int(owner.Uid)) == os.Getenv("SUDO_UID") {
			err = errors.Join(err, file.Chown(int(owner.Uid), int(owner.Gid)))
		}
	}
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
