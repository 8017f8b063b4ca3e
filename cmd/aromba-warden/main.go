// Aromba-warden guards the instance whose home is its argument, and prints "ready" when it answers.
// With "while-held" after that, it stops when the last command that uses it has ended.
// With "rearm" it starts even though it was disarmed.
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
	"aromba/internal/wire"
	"aromba/warden"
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
	// Modes are stated where files are made, and must not depend on the owner's shell.
	syscall.Umask(0o022)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// It may outlive the command that reads what it prints. Ignoring the signal would pass on to chores.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	start := warden.Start{WhileHeld: slices.Contains(os.Args[2:], "while-held"), Rearm: slices.Contains(os.Args[2:], "rearm")}
	release, err := layout.ThisRelease()
	if err == nil {
		err = warden.Run(ctx, layout.Home(os.Args[1]), release, start, func() { fmt.Println("ready") })
	}
	if errors.Is(err, warden.ErrRunning) {
		log.Print(err)
		os.Exit(wire.AlreadyRunning)
	} else if err != nil {
		log.Fatal(err)
	}
}
