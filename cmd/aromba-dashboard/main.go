// Aromba-dashboard is started by the Warden, on a tether. Its first argument is its home.
package main

import (
	"errors"
	"log"
	"net"
	"os"
	"syscall"
	_ "time/tzdata" // for the old names of zones, which Debian 13 and Ubuntu 24.04 lack

	"aromba/internal/dashboard"
	"aromba/internal/dashboard/door"
	"aromba/internal/layout"
	"aromba/internal/resident"
	"aromba/internal/tether"
	"aromba/internal/wire"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if os.Geteuid() == 0 {
		return errors.New(`the dashboard reads what strangers send, so it never runs as root; run "aromba dashboard on"`)
	}
	// Its folder is its own, and the manifests are for its group too.
	syscall.Umask(0o027)
	end, err := tether.Take()
	if err != nil || len(os.Args) < 2 {
		return errors.New(`the dashboard is started by the Warden; run "aromba dashboard on"`)
	}
	listener, err := portOf(end)
	if err != nil {
		return err
	}
	home := layout.Home(os.Args[1])
	warden := wire.NewClient(home.WardenForDashboard())
	place, err := wire.ShowDashboard.Send(end.Life, warden, wire.None{})
	if err != nil {
		return err
	}
	served, err := door.New(end.Life, door.Options{Warden: warden, Place: place, History: home.DashboardHistory(),
		Pages: dashboard.Routes(home, warden), Assets: dashboard.Assets, Frame: dashboard.Frame})
	if err != nil {
		return err
	}
	end.Ready(func() {})
	return served.Serve(end.Life, listener, resident.Shrink)
}

// portOf returns the socket that the Warden has sent, or else the one that systemd holds.
func portOf(end *tether.End) (net.Listener, error) {
	const fromSystemd = 3
	if end.Port != nil {
		return end.Port, nil
	} else if os.Getenv("LISTEN_FDS") != "1" {
		return nil, errors.New(`it was given no port; "aromba install" repairs its units`)
	}
	return net.FileListener(os.NewFile(fromSystemd, "port"))
}
