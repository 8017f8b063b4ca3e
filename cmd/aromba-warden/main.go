// Aromba-warden guards the instance whose home is its argument, and prints "ready" when it answers.
// "aromba up" and "aromba try" start it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"aromba/internal/layout"
	"aromba/warden"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("aromba: ")
	if len(os.Args) != 2 || !filepath.IsAbs(os.Args[1]) {
		log.Print(`start the Warden with "aromba up"`)
		os.Exit(2)
	}
	// Modes are stated where files are made, and must not depend on the owner's shell.
	syscall.Umask(0o022)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	release, err := layout.ThisRelease()
	if err == nil {
		err = warden.Run(ctx, layout.Home(os.Args[1]), release, func() { fmt.Println("ready") })
	}
	if err != nil {
		log.Fatal(err)
	}
}
