package cage

import (
	"os"
	"strings"
)

// restrictingProfile is in every Ubuntu since 25.04. It takes all capabilities from what bubblewrap
// starts, even for root, so that the shim could mount nothing.
const restrictingProfile = "/etc/apparmor.d/bwrap-userns-restrict"

// KeepingProfile returns a command that runs bubblewrap under the AppArmor profile that this process
// has, where it would otherwise get that one. A process that AppArmor confines is left to its rules.
func KeepingProfile(bubblewrap ...string) []string {
	if _, absent := os.Stat(restrictingProfile); absent != nil {
		return bubblewrap
	}
	label, _ := os.ReadFile("/proc/self/attr/apparmor/current")
	profile, isFree := strings.CutSuffix(strings.TrimSpace(string(label)), " (unconfined)")
	if !isFree && profile != "unconfined" {
		return bubblewrap
	}
	return append([]string{"/usr/bin/setpriv", "--apparmor-profile", profile, "--"}, bubblewrap...)
}
