package layout

import (
	"os"
	"path/filepath"
)

// A Release is the folder that holds the programs, and the bundled skills beside them.
type Release string

// ThisRelease returns the release that the running program belongs to.
func ThisRelease() (Release, error) {
	program, err := os.Executable()
	return Release(filepath.Dir(program)), err
}

func (r Release) join(name string) string { return filepath.Join(string(r), name) }

func (r Release) Warden() string    { return r.join("aromba-warden") }
func (r Release) Worker() string    { return r.join("aromba-worker") }
func (r Release) Relay() string     { return r.join("aromba-relay") }
func (r Release) Dashboard() string { return r.join("aromba-dashboard") }
func (r Release) Shim() string      { return r.join("aromba-cage") }
func (r Release) Lookout() string   { return r.join("aromba-lookout") }
func (r Release) Skills() string    { return r.join("skills") }

// Share holds the man page and the completions, named as they are under /usr/share.
func (r Release) Share() string { return r.join("share") }

const (
	ManPage        = "man/man1/aromba.1"
	BashCompletion = "bash-completion/completions/aromba"
	ZshCompletion  = "zsh/site-functions/_aromba"
	FishCompletion = "fish/vendor_completions.d/aromba.fish"
)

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
