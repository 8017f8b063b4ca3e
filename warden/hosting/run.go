package hosting

import (
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/apps"
)

// A run is one start of an app's processes. It has no units if those that are running will do.
type run struct {
	units []apps.Unit
	env   string
}

// prepareRun gives next a run and ports of its own, unless it can keep the current ones.
func (w *work) prepareRun(next *apps.Version, restart bool) (run, error) {
	if next.Stopped || len(next.App.Processes) == 0 {
		return run{}, nil
	}
	env, err := w.environment(*next)
	if err != nil {
		return run{}, err
	}
	if !restart && !w.needsRun(*next, env) {
		return run{}, nil
	}
	w.Count++
	next.Run = w.Count
	if next.Ports, err = w.choosePorts(*next); err != nil {
		return run{}, err
	}
	units, err := apps.Units(*next)
	return run{units, env}, err
}

// needsRun reports whether next differs from what is running, or something of that is down.
func (h *Host) needsRun(next apps.Version, env string) bool {
	units, err := apps.Units(next)
	if err != nil || len(next.Ports) != len(next.App.Processes) || contentOf(apps.EnvFile(next.App.Name, next.Run)) != env {
		return true
	}
	return slices.ContainsFunc(units, func(unit apps.Unit) bool {
		port, fixed := next.Ports[unit.Process], next.App.Processes[unit.Process].Port
		// A new health check is tried on a new run, before that gets any traffic.
		isUntried := next.App.Processes[unit.Process].Health != h.recordOf(next.App.Name).Current.App.Processes[unit.Process].Health
		return contentOf(unitFile(unit.Name)) != unit.Text || !isUp(unit.Name) || fixed != 0 && fixed != port || isUntried
	})
}

// contentOf is empty for a file that is not there.
func contentOf(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func fixedPorts(v apps.Version) (ports []int) {
	for _, process := range v.App.Processes {
		if process.Port != 0 {
			ports = append(ports, process.Port)
		}
	}
	return ports
}

func (h *Host) choosePorts(next apps.Version) (map[string]int, error) {
	taken := fixedPorts(next)
	for _, other := range h.applied() {
		taken = slices.AppendSeq(taken, maps.Values(other.Ports))
	}
	ports, candidate := map[string]int{}, apps.FirstPort
	for _, process := range slices.Sorted(maps.Keys(next.App.Processes)) {
		if ports[process] = next.App.Processes[process].Port; ports[process] != 0 {
			continue
		}
		for candidate <= apps.LastPort && (slices.Contains(taken, candidate) || !isFree(candidate)) {
			candidate++
		}
		if candidate > apps.LastPort {
			return nil, wire.Errorf(wire.Limit, "every port from %d to %d is in use; remove an app, or give this one a port", apps.FirstPort, apps.LastPort)
		}
		ports[process], candidate = candidate, candidate+1
	}
	return ports, nil
}

func isFree(port int) bool {
	listener, err := net.Listen("tcp", ":"+strconv.Itoa(port))
	return err == nil && listener.Close() == nil
}

// install writes what a run needs, and starts nothing.
func (w *work) install(next apps.Version, run run) error {
	if run.units == nil {
		return nil
	}
	_, err := w.ensureUser(next.App)
	if err != nil {
		return err
	}
	return errors.Join(layout.Save(apps.EnvFile(w.name, next.Run), []byte(run.env), 0o600), writeUnits(run.units))
}

// sweep removes the env files and releases that no kept version has.
func (w *work) sweep() (err error) {
	// A removed app may have written into its last release.
	kept := append(slices.Clone(w.Earlier), w.Current)
	releases, _ := filepath.Glob(filepath.Join(w.home.AppReleases(w.name), "*"))
	for _, release := range releases {
		if !slices.ContainsFunc(kept, func(v apps.Version) bool { return v.Release != 0 && v.Folder() == release }) {
			err = errors.Join(err, os.RemoveAll(release))
		}
	}
	envFiles, _ := filepath.Glob(filepath.Join(w.home.AppRecord(w.name), "env.*"))
	for _, file := range envFiles {
		if w.Current.Stopped || file != apps.EnvFile(w.name, w.Current.Run) {
			err = errors.Join(err, os.Remove(file))
		}
	}
	return err
}
