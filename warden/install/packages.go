package install

import (
	"fmt"
	"os"
	"slices"

	"aromba/internal/layout"
)

// A need is a package, known by a file of its own.
type need struct{ name, file, without string }

var needs = []need{
	{"bubblewrap", "/usr/bin/bwrap", "no chore can change anything"},
	{"ca-certificates", layout.Authorities, "neither Telegram nor a model's provider can be reached"},
	{"procps", "/bin/ps", "processes and memory cannot be looked at"},
	{"iproute2", "/bin/ss", "open ports cannot be looked at"},
	{"tzdata", layout.TimeZones + "/Etc/UTC", "no time zone can be set"},
}

func lacking() []need {
	return slices.DeleteFunc(slices.Clone(needs), func(each need) bool { return exists(each.file) })
}

// providePackages stops no install, since Aromba refuses whatever needs a package that it lacks.
func providePackages(add bool) {
	// In a package's own script, dpkg holds the lock that apt would wait for.
	if missing := lacking(); len(missing) > 0 && add && os.Getenv("DPKG_MAINTSCRIPT_PACKAGE") == "" {
		var names []string
		for _, each := range missing {
			names = append(names, each.name)
		}
		if err := AddPackages(names); err != nil {
			fmt.Println(err)
		}
	}
	for _, each := range lacking() {
		fmt.Printf("The package %s is missing, so %s. To add it: apt-get install %[1]s && aromba install\n", each.name, each.without)
	}
}

// AddPackages installs from the machine's own sources, and removes nothing.
func AddPackages(names []string) error {
	for _, name := range names {
		fmt.Printf("Adding the package %s.\n", name)
	}
	// One source that is down need not matter.
	run("apt-get", "update")
	return run("apt-get", append([]string{"install", "--yes", "--no-remove", "--no-install-recommends", "--option=DPkg::Lock::Timeout=120"}, names...)...)
}
