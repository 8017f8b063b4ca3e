package chore

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/apps"
	"aromba/warden/policy"
)

// A Job is a chore with a value for each of its parameters.
type Job struct {
	*Chore
	Values map[string]string
}

// UnderUsualCap returns the job as it would be if its header asked for no more than that.
func (j Job) UnderUsualCap() Job {
	header, chore := *j.Chore.Chore, *j.Chore
	header.MaxFiles, header.MaxBytes = min(header.MaxFiles, manifests.DefaultMaxFiles), min(header.MaxBytes, manifests.DefaultMaxBytes)
	chore.Chore = &header
	return Job{&chore, j.Values}
}

// String is the job as it would be typed.
func (j Job) String() string {
	if j.Origin == OneOff {
		return strings.TrimSpace(string(j.Script))
	}
	words := []string{j.Name}
	for _, name := range slices.Sorted(maps.Keys(j.Values)) {
		value := j.Values[name]
		if value == "" || strings.ContainsAny(value, " \"'") {
			value = fmt.Sprintf("%q", value)
		}
		words = append(words, name+"="+value)
	}
	return strings.Join(words, " ")
}

// Action judges a line that the job printed after "do=". It goes by the header's colour, whatever
// the owner has made of that.
func (j Job) Action(line string) (policy.Action, error) {
	words := strings.Fields(line)
	if !j.Declares(j.Values, words) {
		return policy.Action{}, errors.New(`it is not in the chore's "does"`)
	}
	action, err := policy.JudgeAction(words)
	switch {
	case err != nil:
		return action, err
	case j.Safety == manifests.Yellow, j.Safety == manifests.Green && (!action.TimeSync || j.Origin != Ours):
		return action, fmt.Errorf("a %s chore may not ask for it", j.Safety)
	case action.Reboot && (j.Name != "reboot" || j.Origin != Ours):
		return action, errors.New("only the reboot chore may ask for it")
	}
	return action, nil
}

// rootTrusts adds what the policy's tables cannot know: the homes outside /home, and the folder and the
// programs of an app that runs as root.
func rootTrusts(path string, applied map[string]apps.Version) (what string, ok bool) {
	if what, ok := policy.RootTrusts(path); ok {
		return what, true
	}
	for _, home := range layout.UsersHomes() {
		if manifests.Within(home, path) {
			return policy.RootTrusts("/home")
		} else if what, ok := policy.RootTrusts("/home/any" + strings.TrimPrefix(path, home)); ok && manifests.Within(path, home) {
			return what, true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(applied)) {
		places := []string{applied[name].Folder()}
		for _, process := range applied[name].App.Processes {
			places = append(places, strings.Fields(process.Command)...)
		}
		if applied[name].App.User == "root" && slices.ContainsFunc(places, func(place string) bool {
			return strings.HasPrefix(place, "/") && (manifests.Within(path, place) || manifests.Within(place, path))
		}) {
			return "the files of the app " + name, true
		}
	}
	return "", false
}

// withAdoptedSites protects the nginx files of apps that the policy cannot tell by their names.
func withAdoptedSites(protected func(path string, folder bool) bool) func(string, bool) bool {
	applied, _ := apps.ReadApplied()
	adopted := map[string]bool{}
	for _, app := range applied {
		if app.Kept.Site != "" {
			adopted[app.Kept.Site] = true
		}
	}
	return func(path string, folder bool) bool { return adopted[path] || protected(path, folder) }
}

// Lasting lists why a run of the job could not be undone, whatever room there is.
func (j Job) Lasting() (reasons []string) {
	// Whoever cannot read them cannot change root's files either.
	applied, _ := apps.ReadApplied()
	for _, path := range j.Touches {
		if what, ok := rootTrusts(path, applied); ok {
			reasons = append(reasons, fmt.Sprintf("it can change %s (%s), which root may act on before any Undo", what, path))
		}
	}
	for _, words := range j.Actions(j.Values) {
		// Any name will do for the operands that are left open: the verb decides what lasts.
		if words[len(words)-1] == "*" {
			words = append(words[:len(words)-1:len(words)-1], "any")
		}
		if action, err := policy.JudgeAction(words); err == nil && action.Lasting != "" && !slices.Contains(reasons, action.Lasting) {
			reasons = append(reasons, action.Lasting)
		}
	}
	return reasons
}
