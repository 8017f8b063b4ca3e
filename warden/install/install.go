// Package install puts Aromba on a machine, repairs it there, and takes it off again.
//
// Every step brings something to how it should be, whatever it finds. So a first install, a repair, a
// newer release and the end of an install that was cut short are all the same work.
package install

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/internal/versions"
	"aromba/internal/wire"
	"aromba/warden"
)

const home = layout.Installed

// Run installs the release that this program is part of, and returns once it answers.
func Run(ctx context.Context, source layout.Release, addPackages bool) error {
	unlock, err := begin()
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		return errors.New(`this machine is not run by systemd, so nothing was installed; "aromba up" runs Aromba without it`)
	}
	if installed := versions.Current(home); release.Compare(wire.Version, installed) < 0 {
		return fmt.Errorf("version %s is installed, and this is the older %s, so nothing was changed; use the \"aromba install\" of %[1]s or later", installed, wire.Version)
	}
	if err := errors.Join(checkWhole(source), checkPrograms(), checkUsers(), checkCommand()); err != nil {
		return err
	}
	providePackages(addPackages)
	wasRunning, err := stopWarden()
	if err != nil {
		return err
	}
	if err := inTurn(
		func() error { return placeRelease(source) },
		addUsers, AddAppsGroup, ownFolders,
		func() error { return prepareHome(ctx, source) },
		addLinks, addProfile, addUnits,
	); err != nil {
		if wasRunning {
			run("systemctl", "start", "--no-block", layout.WardenUnit)
		}
		return fmt.Errorf("%w; see to that and run this again, which loses nothing", err)
	}
	if err := run("systemctl", "start", layout.WardenUnit); err != nil {
		return fmt.Errorf("it is installed, but did not start; \"journalctl -u %s\" says why", layout.WardenUnit)
	}
	return nil
}

// prepareHome leaves the baseline alone if the installed release is repairing itself, since that
// would pass any damage to it as what was installed.
func prepareHome(ctx context.Context, source layout.Release) error {
	if !home.Holds(source) {
		if err := warden.RenewBaseline(ctx, home, home.Release(wire.Version)); err != nil {
			return err
		}
	}
	return inTurn(func() error { return warden.RenewDecoys(home) }, func() error { return warden.NoteInstall(home) })
}

// begin keeps a second installer out until unlock is called.
func begin() (unlock func() error, err error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("only root can add or remove Aromba's users and units; try again with sudo")
	}
	// A folder that is always there, so that the lock leaves no file behind.
	lock, err := os.Open("/run")
	if err != nil {
		return nil, err
	}
	if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		lock.Close()
		return nil, errors.New("another install or uninstall is under way; let it end first")
	}
	return lock.Close, nil
}

// stopWarden also makes sure that none is running that was started by hand.
func stopWarden() (wasRunning bool, err error) {
	if wasRunning = run("systemctl", "is-active", layout.WardenUnit) == nil; wasRunning {
		fmt.Println("Stopping Aromba. An action that is under way, such as a package upgrade, ends first.")
	}
	// This fails where there is no unit yet.
	run("systemctl", "stop", layout.WardenUnit)
	if lock, err := os.Open(home.WardenLock()); err == nil {
		defer lock.Close()
		if unix.Flock(int(lock.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil {
			return false, errors.New(`it is running outside its unit, as after "aromba up", so nothing was changed; stop that first`)
		}
	}
	return wasRunning, nil
}

// inTurn stops at the first step that fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
