package hosting

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
)

// Plan tells what applying an app's manifest would change. It keeps today's unit names and ports, so that only real differences show.
func (h *Host) Plan(job Job, name string) (plan wire.AppPlan, err error) {
	if err := checkName(name); err != nil {
		return plan, err
	}
	known := h.recordOf(name)
	next, err := h.proposed(job, wire.AppChange{Name: name}, known)
	if err == nil {
		err = h.check(job, next)
	}
	if err != nil {
		return plan, err
	}
	variables, _, err := h.variables(next, known.Secrets)
	if err != nil {
		return plan, err
	}
	if _, needed := known.needsRelease(next); needed {
		next.Release = known.Count + 1
		plan.Effects = append(plan.Effects, fmt.Sprintf("A release is fetched from %s.", next.App.Source))
	}
	ports, err := h.choosePorts(next)
	for process := range ports {
		if kept := known.Current.Ports[process]; kept != 0 && next.App.Processes[process].Port == known.Current.App.Processes[process].Port {
			ports[process] = kept
		}
	}
	next.Ports, next.Run = ports, max(next.Run, 1)
	if err != nil {
		return plan, err
	}
	files, err := h.filesOf(known.Current, next)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		plan.Difference += difference(path, contentOf(path), files[path])
	}
	// The lines are shown as they are read, or a carriage return could make a key look like part of a comment.
	was, _ := manifests.Text([]byte(known.Current.App.Text))
	is, _ := manifests.Text([]byte(next.App.Text))
	if _, edits, differs := strings.Cut(difference("", was, is), "@@\n"); differs {
		plan.Edits = edits
	}
	if len(next.App.Processes) > 0 && h.needsRun(next, apps.EnvText(variables)) {
		plan.Effects = append(plan.Effects, restartOf(known.Current, next))
	} else if plan.Difference == "" {
		plan.Effects = append(plan.Effects, "Nothing would change.")
	}
	plan.Digest, plan.Effects = digestOf(next.App.Text), append(plan.Effects, advice(next)...)
	redactor := known.redactor()
	plan.Difference, _ = redactor.String(plan.Difference)
	plan.Edits, _ = redactor.String(plan.Edits)
	return plan, err
}

func difference(path, before, after string) string {
	_, unified, _ := strings.Cut(string(diff.Diff(path, []byte(before), path, []byte(after))), "\n")
	return unified
}

// Restarting says what a restart of an app would mean for its users.
func (h *Host) Restarting(name string) string {
	current := h.recordOf(name).Current
	return restartOf(current, current)
}

// filesOf returns the text that each file would have, which is empty for one that would go.
func (h *Host) filesOf(current, next apps.Version) (map[string]string, error) {
	files := map[string]string{}
	for process := range current.App.Processes {
		files[unitFile(current.Unit(process))] = ""
	}
	units, err := apps.Units(next)
	if err != nil {
		return nil, err
	}
	for _, unit := range units {
		files[unitFile(unit.Name)] = unit.Text
	}
	sites, err := h.changedSites(next.App.Name, next)
	for _, site := range sites {
		files[site.path] = site.text
	}
	return files, err
}

func restartOf(current, next apps.Version) string {
	switch name := next.App.Name; {
	case current.Number == 0 || current.Stopped:
		return fmt.Sprintf("%s starts, as the user %s.", name, next.App.User)
	case slices.ContainsFunc(slices.Collect(maps.Values(current.Ports)), func(port int) bool { return slices.Contains(fixedPorts(next), port) }):
		return fmt.Sprintf("%s restarts. It has a fixed port, so it is away until it is healthy again.", name)
	default:
		return fmt.Sprintf("%s starts anew, and takes over once it is healthy.", name)
	}
}
