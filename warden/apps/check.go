package apps

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/manifests"
	"aromba/warden/sites"
)

// Surroundings is all that a manifest is judged against, beside the files that it names.
type Surroundings struct {
	// Applied has every app that is applied, by name.
	Applied map[string]Version
	// AtTerminal is set if root wrote the manifest, and asks at the terminal.
	AtTerminal bool
	// Replaced is a site's file that goes as the app comes, so that its domains are free.
	Replaced string
	// IsAllowing is for the plan of an adoption, before root has added its line to root.allow.
	IsAllowing bool
	// Absent, if set, is told of a path that is not there, which is otherwise refused. A manifest can then be checked away from its server.
	Absent func(path string)
}

// A judging is one manifest being checked.
type judging struct {
	manifests.App
	Surroundings
	// before is the app as it is applied, and others are all the rest, in order.
	before manifests.App
	others []Version

	raw   *rawText
	taken func() (sites.Taken, error)
}

// Check refuses a parsed manifest that could give more than an app may have. It takes the
// manifest's author for a stranger, and away from the terminal whoever asks too.
func Check(app manifests.App, around Surroundings) (err error) {
	j := &judging{App: app, Surroundings: around, before: around.Applied[app.Name].App}
	j.taken = sync.OnceValues(j.readTaken)
	for _, name := range slices.Sorted(maps.Keys(around.Applied)) {
		if name != app.Name {
			j.others = append(j.others, around.Applied[name])
		}
	}
	if j.raw, err = readRaw(j.version()); err != nil {
		return err
	}
	for _, check := range []func() error{j.whole, j.user, j.sandbox, j.secrets, j.places, j.domains, j.ports, j.routers, j.disk, j.served, j.rootsOwn} {
		if err := check(); err != nil {
			return err
		}
	}
	_, err = ReadEnvFile(app, around)
	return err
}

// version stands in for the one that the manifest would become.
func (j *judging) version() Version {
	v := Version{App: j.App}
	if j.Source != "" {
		v.Release = 1
	}
	return v
}

func (j *judging) sandbox() error {
	// An adopted site has no sandbox, but root has let it run nothing without one.
	runs := func(app manifests.App) bool { return len(app.Processes) > 0 || app.Source != "" }
	if j.Sandbox.Level == manifests.NoSandbox && !j.AtTerminal && (j.before.Sandbox.Level != manifests.NoSandbox || runs(j.App) && !runs(j.before)) {
		return j.FaultAt(errForTerminal("with no sandbox it would see other apps' folders"), "sandbox", "level")
	}
	return nil
}

func errForTerminal(why string, arguments ...any) error {
	return fmt.Errorf(why+`; if that is meant, apply it at the terminal, with "sudo aromba app apply"`, arguments...)
}

// secrets keeps them out of the manifest, which is committed, shown and written into units.
func (j *judging) secrets() error {
	refusal := func(key string) error {
		return fmt.Errorf(`a secret is written here, which would show in the app's plan and unit; take it out, and run "aromba app secret %s %s"`, j.Name, key)
	}
	redactor := redact.New()
	for _, name := range slices.Sorted(maps.Keys(j.Env)) {
		if isSecret(redactor, name, j.Env[name]) {
			return j.FaultAt(refusal(name), "env", name)
		}
	}
	holdsSecret := func(command string) bool {
		return slices.ContainsFunc(strings.Fields(command), func(word string) bool {
			name, value, isPair := strings.Cut(word, "=")
			if !isPair || strings.Contains(name, "/") {
				name, value = "", word
			}
			return !strings.Contains(word, "$") && isSecret(redactor, name, strings.Trim(value, `"'`))
		})
	}
	for _, name := range slices.Sorted(maps.Keys(j.Processes)) {
		if holdsSecret(j.Processes[name].Command) {
			return j.FaultAt(refusal("KEY"), j.ProcessPlace(name, "command")...)
		}
	}
	if holdsSecret(j.Build) {
		return j.FaultAt(refusal("KEY"), "build")
	}
	return nil
}

// isSecret is less wary than redaction, for which a false alarm costs little.
func isSecret(redactor *redact.Redactor, name, value string) bool {
	_, byShape := redactor.String(value)
	_, byName := redactor.String(name + "=" + value)
	return byShape > 0 || byName > 0 && len(value) >= redact.Shortest && !strings.Contains(name, "PUBLIC") &&
		!matches(`(?i:enabled|disabled|required|optional|default|bearer|(\.?/|https?://)[\w./:-]*)`, value)
}

var errDashboardPort = fmt.Errorf("port %d is the dashboard's, which no app may use or lead to; choose another", layout.DashboardPort)

// The ports that are handed out as $PORT.
const FirstPort, LastPort = 10000, 10999

func (j *judging) ports() error {
	var own []int
	for _, name := range slices.Sorted(maps.Keys(j.Processes)) {
		if port := j.Processes[name].Port; port != 0 {
			if err := j.checkPort(port); err != nil {
				return j.FaultAt(err, j.ProcessPlace(name, "port")...)
			}
			own = append(own, port)
		}
	}
	for _, port := range j.raw.ports {
		err := j.checkPort(port.value)
		if err == nil && port.value >= FirstPort && port.value <= LastPort && !slices.Contains(own, port.value) {
			err = fmt.Errorf("port %d may be given to any app; name a process instead, like http://web", port.value)
		}
		if err != nil {
			return j.FaultAt(err, port.place...)
		}
	}
	return nil
}

func (j *judging) checkPort(port int) error {
	if port == layout.DashboardPort {
		return errDashboardPort
	}
	for _, other := range j.others {
		if slices.Contains(slices.Collect(maps.Values(other.Ports)), port) {
			return fmt.Errorf("port %d is that of the app %s; choose another", port, other.App.Name)
		}
	}
	taken, err := j.taken()
	if taken.Ports[port] {
		return fmt.Errorf("nginx itself listens on port %d; choose another", port)
	}
	return err
}

const maxMounts = 256

// routers judges a router's routes, and an app's effect on the routers that lead to it.
func (j *judging) routers() error {
	applied := map[string]Version{}
	maps.Copy(applied, j.Applied)
	applied[j.Name] = j.version()
	for i, route := range j.Routes {
		if !j.IsRouter() {
			break
		} else if err := j.checkTarget(route.To); err != nil {
			return j.FaultAt(err, "routes", strconv.Itoa(i), "to")
		}
	}
	for _, site := range append(slices.Clip(j.others), j.version()) {
		if site.App.Name == j.Name || site.App.IsRouter() && leadsTo(site.App, j.Name) {
			if mounts, _ := Mounts(site, applied); len(mounts) > maxMounts {
				return fmt.Errorf("the router %s would serve more than %d routes, with those of its apps; use fewer", site.App.Name, maxMounts)
			} else if _, err := Site(site, applied); err != nil {
				return err
			}
		}
	}
	return nil
}

func leadsTo(router manifests.App, app string) bool {
	return slices.ContainsFunc(router.Routes, func(route manifests.Route) bool { return route.To == app })
}

func (j *judging) checkTarget(name string) error {
	switch target, isApplied := j.Applied[name]; {
	case name == manifests.Dashboard:
		return errors.New("the dashboard shares its domain with nothing; remove the route")
	case !isApplied && os.Geteuid() != 0:
		return fmt.Errorf("only root can see whether %s is applied; run this with sudo", name)
	case !isApplied:
		return fmt.Errorf("no app named %s is applied; apply it first", name)
	case target.App.IsRouter():
		return fmt.Errorf("%s is a router itself; name the apps behind it", name)
	case len(target.App.Routes) == 0:
		return fmt.Errorf("%s has no routes to serve; give it one, and apply it first", name)
	case !target.App.HasOwnUser() && !j.AtTerminal && !(j.before.IsRouter() && leadsTo(j.before, name)):
		return errForTerminal("this would publish %s, which runs as %s", name, target.App.User)
	}
	return nil
}
