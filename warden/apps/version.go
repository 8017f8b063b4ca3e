// Package apps judges an app's manifest and renders its units and its nginx file. It changes
// nothing, so "aromba app check" and the dashboard use the same code as the Warden.
//
// Start with check.go. Whatever passes there is still quoted where it is rendered.
package apps

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	// App is stored as parsed, so that it still opens under a stricter parser.
	App manifests.App `json:"app"`
	// AtTerminal is set if root wrote the manifest, and applied it at the terminal.
	AtTerminal bool `json:"at_terminal,omitempty"`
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
	return unitName(v.App.Name, process, v.Run)
}

func unitName(app, process string, run int) string {
	return UnitPrefix(app) + process + "." + strconv.Itoa(run) + ".service"
}

// EnvFile holds the secrets of one run. systemd reads it as root, where no app can reach.
func EnvFile(app string, run int) string {
	return filepath.Join(home.AppRecord(app), "env."+strconv.Itoa(run))
}

// RecordFile holds all that the Warden knows of an app, with the applied version as "current".
func RecordFile(app string) string { return filepath.Join(home.AppRecord(app), "record.json") }

// ReadRecords returns each app's record, by its name. Only root can read them.
func ReadRecords[Record any]() (map[string]Record, error) {
	records := map[string]Record{}
	folders, err := os.ReadDir(home.AppRecords())
	if errors.Is(err, fs.ErrNotExist) {
		return records, nil
	}
	for _, folder := range folders {
		var record Record
		path := RecordFile(folder.Name())
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil || json.Unmarshal(content, &record) != nil {
			return nil, fmt.Errorf("%s is damaged; put it back from a backup, or move its folder away and apply that app again", path)
		}
		records[folder.Name()] = record
	}
	return records, err
}

// ReadApplied returns the current version of every app that has one.
func ReadApplied() (map[string]Version, error) {
	applied := map[string]Version{}
	records, err := ReadRecords[struct{ Current Version }]()
	for name, record := range records {
		if record.Current.Number != 0 {
			applied[name] = record.Current
		}
	}
	return applied, err
}
