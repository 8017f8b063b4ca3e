// Aromba-worker is started by the Warden, on a tether. Its arguments are its home and the uid that it answers.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"syscall"
	_ "time/tzdata" // for the old names of zones, which Debian 13 and Ubuntu 24.04 lack

	"aromba/cage/seccomp"
	"aromba/internal/layout"
	"aromba/internal/tether"
	"aromba/worker"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if os.Geteuid() == 0 {
		return errors.New("the Worker loads WebAssembly, so it never runs as root; start it with \"aromba up\"")
	}
	syscall.Umask(0o077)
	end, err := tether.Take()
	if err != nil || len(os.Args) != 3 {
		return errors.New("the Worker is started by the Warden; run \"aromba up\"")
	}
	home := layout.Home(os.Args[1])
	root, err := strconv.Atoi(os.Args[2])
	if err := errors.Join(err, seccomp.ConfineWorker()); err != nil {
		return err
	}
	if end.Errand == tether.ForgetKeys {
		if err = worker.ForgetKeys(home); err == nil {
			end.Ready(func() {})
		}
		return err
	}
	err = worker.Run(end.Life, home, end.Sockets[0], root, end.Ready)
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("%w; the Worker's user must be able to enter its home, so choose a --home such as /var/lib/aromba-try", err)
	}
	return err
}
