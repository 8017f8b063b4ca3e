package install

import (
	_ "embed"
	"fmt"
	"os"

	"aromba/internal/layout"
)

//go:embed aromba.apparmor
var profile []byte

const (
	profileFile = "/etc/apparmor.d/aromba"
	// Only a kernel that has this setting keeps user namespaces from ordinary users.
	restriction = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
	// An AppArmor that lacks this file would fail on the profile at each boot.
	dialect = "/etc/apparmor.d/abi/4.0"
)

func addProfile() error {
	if !exists(restriction) || !exists(dialect) {
		return nil
	}
	if err := layout.Save(profileFile, profile, 0o644); err != nil {
		return err
	}
	if err := run("apparmor_parser", "--replace", "--skip-cache", profileFile); err != nil {
		fmt.Printf("AppArmor did not take %s, so \"aromba try\" makes no cage without sudo. The install itself does not need it. %v\n", profileFile, err)
		return os.Remove(profileFile)
	}
	return nil
}

func removeProfile() error {
	if !exists(profileFile) {
		return nil
	}
	// This fails if it is not loaded.
	run("apparmor_parser", "--remove", profileFile)
	return os.Remove(profileFile)
}
