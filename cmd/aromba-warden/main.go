// Aromba-warden guards the instance whose home is its argument, and prints "ready" when it answers.
// Words may follow the home:
//
//	while-held          stop when the last command that uses it has ended
//	rearm               start even though it was disarmed
//	as-unit             have systemd start the Worker and the relay
//
// With one of these, or one in errands.go, it does only that:
//
//	stopped             count a failed run of the release after this one, which systemd has just seen end
//	install, uninstall  do the part of those commands that changes the machine
//	add-packages ...    install what an app needs
//
// The Warden also starts this program for each scan of the server.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/internal/versions"
	"aromba/internal/wire"
	"aromba/warden"
	"aromba/warden/install"
	"aromba/warden/survey"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("aromba: ")
	if err := run(os.Args[1:]); err != nil {
		log.Print(err)
		os.Exit(statusOf(err))
	}
}

var (
	errByHand  = errors.New(`start the Warden with "aromba up"`)
	errNewUnit = errors.New("it starts again, under its new unit")
)

func statusOf(err error) int {
	switch {
	case err == errByHand:
		return 2
	case errors.Is(err, warden.ErrRunning):
		return wire.AlreadyRunning
	case err == errNewUnit, errors.Is(err, warden.ErrRestart):
		return versions.Restart
	case errors.Is(err, warden.ErrDisarmed):
		return wire.Disarmed
	}
	return 1
}

func run(arguments []string) error {
	if slices.Equal(arguments, []string{survey.Argument}) {
		return survey.Serve(os.Stdin, os.Stdout)
	} else if len(arguments) == 0 || !filepath.IsAbs(arguments[0]) {
		return errByHand
	}
	home, words := layout.Home(arguments[0]), arguments[1:]
	has := func(word string) bool { return slices.Contains(words, word) }
	if slices.Equal(words, []string{"stopped"}) {
		return countFailure(home)
	}
	// Modes are stated where files are made, and must not depend on the owner's shell.
	syscall.Umask(0o022)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// It may outlive the command that reads what it prints. Ignoring the signal would pass on to chores.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	programs, err := layout.ThisRelease()
	switch {
	case err != nil:
		return err
	case len(words) == 1 && errands[words[0]] != nil:
		return errands[words[0]](ctx, home)
	case len(words) > 1 && words[0] == "add-packages":
		return install.AddPackages(words[1:])
	case has("install"):
		return install.Run(ctx, programs, !has("no-packages"))
	case has("uninstall"):
		return install.Remove(has("purge"))
	case has("as-unit"):
		if err := prepareUnit(); err != nil {
			return err
		}
	}
	start := warden.Start{WhileHeld: has("while-held"), Rearm: has("rearm"), AsUnit: has("as-unit")}
	start.Publisher, _ = release.Built()
	return warden.Run(ctx, home, programs, start, func() { fmt.Println("ready") })
}
