package main

import (
	"log"
	"os"
	"strconv"

	"github.com/coreos/go-systemd/v22/daemon"

	"aromba/internal/layout"
	"aromba/internal/versions"
	"aromba/internal/wire"
	"aromba/warden/install"
)

// prepareUnit brings the machine up to this release. It fails only with errNewUnit.
func prepareUnit() error {
	ownIsNew, err := install.RenewUnits()
	if err != nil {
		log.Printf("the units stay as they are: %v", err) // as on a full disk, which must not keep it down
	}
	if ownIsNew {
		daemon.SdNotify(false, daemon.SdNotifyReady) // or systemd would count a failed start
		return errNewUnit
	}
	if err := install.AddAppsGroup(); err != nil {
		log.Printf("the apps' manifests are not shared with the dashboard: %v", err)
	}
	return nil
}

// countFailure reads from the environment how the run ended, as systemd tells it after a stop.
func countFailure(home layout.Home) error {
	result := os.Getenv("SERVICE_RESULT")
	status, _ := strconv.Atoi(os.Getenv("EXIT_STATUS"))
	// A Warden that is disarmed, or finds its home taken, is right not to start.
	if result == "" || result == "success" || status == wire.Disarmed || status == wire.AlreadyRunning {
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
