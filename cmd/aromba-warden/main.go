// Aromba-warden guards the instance whose home is its argument, and prints "ready" when it answers.
// With "while-held" after that, it stops when the last command that uses it has ended.
// With "rearm" it starts even though it was disarmed. With "as-unit" it has systemd start its Worker and relay.
// With "stopped" it only counts a failed run of the release after it, which systemd has just seen end.
// With "install" or "uninstall" it does the part of those commands that changes the machine.
// With "add-packages" it installs those that follow, which an app needs.
// With one of the words in errands.go it does only that.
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
	"strconv"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"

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
	if slices.Equal(os.Args[1:], []string{survey.Argument}) {
		if err := survey.Serve(os.Stdin, os.Stdout); err != nil {
			log.Fatal(err)
		}
		return
	}
	if len(os.Args) < 2 || !filepath.IsAbs(os.Args[1]) {
		log.Print(`start the Warden with "aromba up"`)
		os.Exit(2)
	}
	if slices.Equal(os.Args[2:], []string{"stopped"}) {
		if err := countFailure(layout.Home(os.Args[1])); err != nil {
			log.Fatal(err)
		}
		return
	}
	// Modes are stated where files are made, and must not depend on the owner's shell.
	syscall.Umask(0o022)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// It may outlive the command that reads what it prints. Ignoring the signal would pass on to chores.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	start := warden.Start{WhileHeld: slices.Contains(os.Args[2:], "while-held"), Rearm: slices.Contains(os.Args[2:], "rearm"),
		AsUnit: slices.Contains(os.Args[2:], "as-unit")}
	start.Publisher, _ = release.Built()
	programs, err := layout.ThisRelease()
	switch words := os.Args[2:]; {
	case err != nil:
	case len(words) == 1 && errands[words[0]] != nil:
		err = errands[words[0]](ctx, layout.Home(os.Args[1]))
	case len(words) > 1 && words[0] == "add-packages":
		err = install.AddPackages(words[1:])
	case slices.Contains(words, "install"):
		err = install.Run(ctx, programs, !slices.Contains(words, "no-packages"))
	case slices.Contains(words, "uninstall"):
		err = install.Remove(slices.Contains(words, "purge"))
	default:
		if start.AsUnit {
			ownIsNew, err := install.RenewUnits()
			if err != nil {
				log.Printf("the units stay as they are: %v", err) // as on a full disk, which must not keep it down
			}
			if ownIsNew {
				log.Print("it starts again, under its new unit")
				daemon.SdNotify(false, daemon.SdNotifyReady) // or systemd would count a failed start
				os.Exit(versions.Restart)
			}
			if err := install.AddAppsGroup(); err != nil {
				log.Printf("the apps' manifests are not shared with the dashboard: %v", err)
			}
		}
		err = warden.Run(ctx, layout.Home(os.Args[1]), programs, start, func() { fmt.Println("ready") })
	}
	if errors.Is(err, warden.ErrRunning) {
		log.Print(err)
		os.Exit(wire.AlreadyRunning)
	} else if errors.Is(err, warden.ErrRestart) {
		log.Print(err)
		os.Exit(versions.Restart)
	} else if errors.Is(err, warden.ErrDisarmed) {
		log.Print(err)
		os.Exit(wire.Disarmed)
	} else if err != nil {
		log.Fatal(err)
	}
}

func countFailure(home layout.Home) error {
	result := os.Getenv("SERVICE_RESULT")
	// A Warden that is disarmed, or finds its home taken, is right not to start.
	if status, _ := strconv.Atoi(os.Getenv("EXIT_STATUS")); result == "" || result == "success" || status == wire.Disarmed || status == wire.AlreadyRunning {
		return nil
	}
	failed := versions.Current(home)
	err := versions.CountFailure(home)
	if err == nil && home == layout.Installed && versions.Current(home) != failed {
		// The failed release's unit may be one that no Warden can start under.
		_, err = install.RenewUnits()
	}
	return err
}
