package actions

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/policy"
)

// What is done here, to Aromba's own units, is no row of the table, so no chore can ask for it.

// ownLimit is over the time that systemd gives one of them to start.
const ownLimit = 2 * time.Minute

// DisableAromba keeps an install from starting at the next boot.
func DisableAromba() error {
	_, err := systemctl("disable", layout.WardenUnit)
	return err
}

// StartOwn returns once a new process of the unit is ready. It does not wait its turn among systemd's
// jobs, one of which may be the stop of the Warden that asks.
func StartOwn(unit string) error {
	verb := "restart"
	if unit == layout.DashboardUnit {
		verb = "start" // since a caller at its port may just have done so
	}
	_, err := systemctl(verb, "--job-mode=ignore-dependencies", unit)
	return err
}

// HoldDashboardPort has systemd listen for the dashboard, now and from each boot. It ends any process
// that is left of the dashboard.
func HoldDashboardPort() (err error) {
	StopOwn(layout.DashboardUnit)
	if !HoldsDashboardPort() {
		_, err = systemctl("enable", "--no-reload", layout.DashboardSocket)
	}
	if err == nil {
		_, err = systemctl("start", "--job-mode=ignore-dependencies", layout.DashboardSocket)
	}
	if err != nil {
		systemctl("reset-failed", layout.DashboardSocket)
		return fmt.Errorf("systemd cannot hold port %d, which another program may have: %w", layout.DashboardPort, err)
	}
	return nil
}

func HoldsDashboardPort() bool {
	_, err := os.Lstat(layout.UnitFolder + "/sockets.target.wants/" + layout.DashboardSocket)
	return err == nil
}

func ReleaseDashboardPort() (err error) {
	if HoldsDashboardPort() {
		if err = StopOwn(layout.DashboardSocket); err == nil {
			_, err = systemctl("disable", "--no-reload", layout.DashboardSocket)
		}
	}
	return err
}

// StopOwn returns once nothing is left of a unit, with how it failed if it did. systemd is made to
// forget that, since the Warden deals with it.
func StopOwn(unit string) error {
	if _, err := systemctl("stop", "--job-mode=ignore-dependencies", unit); err != nil {
		return err
	}
	shown, err := systemctl("show", "--property=Result,ExecMainStatus", unit)
	if err != nil || strings.Contains(shown, "Result=success") {
		return err
	}
	systemctl("reset-failed", unit)
	return fmt.Errorf("%s ended with %s", unit, strings.Join(strings.Fields(shown), " "))
}

func systemctl(args ...string) (string, error) {
	command := policy.Command{Name: "systemctl " + args[0], Programs: []string{"/usr/bin/systemctl", "/bin/systemctl"}, Args: args, MergeErrors: true}
	return Own(context.Background(), command, ownLimit, goodLines, redact.New())
}

// Own runs a command that the Warden itself has put together, and returns its last lines, redacted.
func Own(ctx context.Context, command policy.Command, limit time.Duration, lines int, redactor *redact.Redactor) (string, error) {
	exit, said, err := execute(ctx, command, limit, wire.Filter{Tail: lines}, redactor)
	if err == nil && exit.Partial {
		err = withLines(fmt.Errorf("%s was stopped before its end", command.Name), said)
	} else if err == nil && exit.Status != 0 {
		err = withLines(fmt.Errorf("%s failed with status %d", command.Name, exit.Status), cmp.Or(exit.Stderr, said))
	}
	return said, err
}
