package apps

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"aromba/manifests"
	"aromba/warden/files"
	"aromba/warden/policy"
)

// allowedRoots hold all that an app may name.
var allowedRoots = []string{"/srv", "/opt", "/var/www", "/home"}

// A use is what a manifest wants a path for.
type use int

const (
	toRead use = iota
	toFetch
	toWrite
	toWorkIn
)

// A place is a path that is shown to an app in its sandbox.
type place struct {
	named[string]
	use use
}

func placesOf(app manifests.App) (places []place) {
	add := func(name string, use use, keys ...string) {
		if path.IsAbs(name) {
			places = append(places, place{named[string]{name, keys}, use})
		}
	}
	add(app.Workdir, toWorkIn, "workdir")
	add(app.Source, toFetch, "source")
	for i, name := range app.Sandbox.RWPaths {
		add(name, toWrite, "sandbox", "rw_paths", strconv.Itoa(i))
	}
	for i, name := range app.Sandbox.ROPaths {
		add(name, toRead, "sandbox", "ro_paths", strconv.Itoa(i))
	}
	return places
}

// places goes by names alone, so that a refusal says nothing of what is on the disk.
func (j *judging) places() error {
	for _, wanted := range placesOf(j.App) {
		if err := checkName(wanted.value, wanted.use); err != nil {
			return j.FaultAt(err, wanted.place...)
		} else if err := j.checkUnshared(wanted); err != nil {
			return j.FaultAt(err, wanted.place...)
		}
	}
	return nil
}

func checkName(name string, use use) error {
	// Where a root is itself a link, the real folder stands for it.
	roots := slices.Clone(allowedRoots)
	for i := range roots {
		if real, _ := files.Lands(roots[i]); manifests.Within(name, real) && !policy.WholeSystemFolder(real) {
			roots[i] = real
		}
	}
	at := slices.IndexFunc(roots, func(root string) bool { return manifests.Within(name, root) })
	if at < 0 {
		return fmt.Errorf("%s is outside the folders for apps; use one under %s", name, strings.Join(allowedRoots, ", "))
	}
	what, isTrusted := policy.RootTrusts(name)
	switch {
	case name == roots[at], allowedRoots[at] == "/home" && path.Dir(name) == roots[at]:
		return fmt.Errorf("%s holds far more than one app; name a folder within it", name)
	case isDenied(name):
		return errDenied(name)
	case isTrusted && use >= toWrite:
		return fmt.Errorf("%s holds %s; name another folder", name, what)
	}
	return nil
}

// isDenied reports whether a path is Aromba's own, or is or holds a place of secrets.
func isDenied(name string) bool {
	return policy.New(nil).Protected(name, true) || matches(`.*/\.(config|docker|local(/share(/fish)?)?)`, name)
}

func errDenied(name string) error {
	return fmt.Errorf("%s is Aromba's own, or a place of secrets; name another folder", name)
}

func overlap(one, other string) bool {
	return manifests.Within(one, other) || manifests.Within(other, one)
}

// checkUnshared lets apps share only what both just read, such as a runtime, and at the terminal a repository.
func (j *judging) checkUnshared(wanted place) error {
	for _, other := range j.others {
		for _, theirs := range placesOf(other.App) {
			isSameSource := wanted.use == toFetch && theirs.use == toFetch && wanted.value == theirs.value
			switch {
			case !overlap(wanted.value, theirs.value), wanted.use == toRead && theirs.use == toRead:
			case !isSameSource:
				return fmt.Errorf("%s overlaps %s, which belongs to the app %s; give each app a folder of its own", wanted.value, theirs.value, other.App.Name)
			case !j.mayHave(wanted):
				return errForTerminal("%s is the source of the app %s too", wanted.value, other.App.Name)
			}
		}
	}
	return nil
}

// mayHave reports whether root gives a place now, or gave it for as much before.
func (j *judging) mayHave(wanted place) bool {
	return j.AtTerminal || slices.ContainsFunc(placesOf(j.before), func(had place) bool {
		return had.use >= wanted.use && had.value == wanted.value || had.use == toWorkIn && manifests.Within(wanted.value, had.value)
	})
}
