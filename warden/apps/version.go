// Package apps judges an app's manifest and renders its units and its nginx file. It changes
// nothing, so "aromba app check" and the dashboard use the same code as the Warden.
//
// Start with check.go. Whatever passes there is still quoted where it is rendered.
package apps

import (
	"cmp"
	"strconv"
	"time"

	"aromba/internal/layout"
	"aromba/manifests"
)

// home is the only one that hosts apps, since a private instance makes no user or unit.
const home = layout.Installed

// A Version is a manifest as it was applied, with all that was chosen for it.
type Version struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	// App is stored as its text.
	App manifests.App `json:"-"`
	// Run is in the names of its units. A version that leaves the processes alone keeps the run before.
	Run   int            `json:"run,omitempty"`
	Ports map[string]int `json:"ports,omitempty"`
	// Release numbers the folder that Commit was built in, if the app has a source.
	Release int    `json:"release,omitempty"`
	Commit  string `json:"commit,omitempty"`
	// Stopped apps have no units, and their site says that they are away.
	Stopped     bool        `json:"stopped,omitempty"`
	Certificate Certificate `json:"certificate,omitzero"`
	Kept        Kept        `json:"kept,omitzero"`
}

// A Certificate is the files that nginx is given, and the domains that they are good for.
type Certificate struct {
	Chain   string   `json:"chain"`
	Key     string   `json:"key"`
	Domains []string `json:"domains"`
}

// Kept is what an adopted app had that no manifest may say. It comes from root's own files.
type Kept struct {
	// Unit and Site are the originals, which can be swapped back.
	Unit string `json:"unit,omitempty"`
	Site string `json:"site,omitempty"`
}

// Folder is where the app's processes start, and what its static routes lie in.
func (v Version) Folder() string {
	if v.Release != 0 {
		return home.AppRelease(v.App.Name, v.Release)
	}
	return cmp.Or(v.App.Workdir, home.AppHome(v.App.Name))
}

// UnitPrefix begins the name of every unit of an app.
func UnitPrefix(app string) string { return "aromba-app-" + app + "." }

// Unit returns the name of a process's unit. systemd loads a new name by itself, with no reload of all the others.
func (v Version) Unit(process string) string {
	return UnitPrefix(v.App.Name) + process + "." + strconv.Itoa(v.Run) + ".service"
}
