// Aromba-worker is started by the Warden. Its arguments are its home and the uid that it answers,
// and its fourth descriptor is its listening socket. It stops when its standard input ends.
// With "forget-keys" after those, it only removes the models' keys.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strconv"
	"syscall"

	"aromba/cage/seccomp"
	"aromba/internal/layout"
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
	if len(os.Args) == 4 && os.Args[3] == "forget-keys" {
		if err := seccomp.ConfineWorker(); err != nil {
			return err
		}
		return worker.ForgetKeys(layout.Home(os.Args[1]))
	}
	listener, err := net.FileListener(os.NewFile(3, "socket"))
	socket, ok := listener.(*net.UnixListener)
	if err != nil || !ok || len(os.Args) != 3 {
		return errors.New("the Worker is started by the Warden; run \"aromba up\"")
	}
	root, err := strconv.Atoi(os.Args[2])
	if err != nil {
		return err
	}
	if err := seccomp.ConfineWorker(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	err = worker.Run(ctx, layout.Home(os.Args[1]), socket, root, func() { fmt.Println("ready") })
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("%w; the Worker's user must be able to enter its home, so choose a --home such as /var/lib/aromba-try", err)
	}
	return err
}
