package layout

import "path/filepath"

// Programs holds an install's releases, and the links that say which of them runs.
func (h Home) Programs() string { return h.join("opt/aromba") }
func (h Home) Releases() string { return h.join("opt/aromba/releases") }
func (h Home) Trials() string   { return h.join("opt/aromba/trials") }

// Current and Previous are links.
func (h Home) Current() Release  { return Release(h.join("opt/aromba/current")) }
func (h Home) Previous() Release { return Release(h.join("opt/aromba/previous")) }

// Release returns the folder of a version.
func (h Home) Release(version string) Release { return Release(filepath.Join(h.Releases(), version)) }

// Holds reports whether a release is one of the home's own, as it is in an install.
func (h Home) Holds(release Release) bool { return filepath.Dir(string(release)) == h.Releases() }

// Version is the name of an installed release's folder.
func (r Release) Version() string { return filepath.Base(string(r)) }
