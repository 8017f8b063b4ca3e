package apps

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"aromba/manifests"
	"aromba/warden/nginx"
)

// Kept is what an adopted app had that no manifest may say. It comes from root's own files, and is
// rendered with every later version in the place of our defaults.
type Kept struct {
	Originals `json:"originals,omitzero"`
	// Folder is the one that the app had. What nginx served from there moves with it.
	Folder string `json:"folder,omitempty"`

	// Process is what the unit became, and Command, Port and User are as it had them.
	Process string `json:"process,omitempty"`
	Command string `json:"command,omitempty"`
	Port    int    `json:"port,omitempty"`
	User    string `json:"user,omitempty"`
	// Start holds while the command stays, and Identity while the user does.
	Start    []Setting `json:"start,omitempty"`
	Identity []Setting `json:"identity,omitempty"`
	Settings []Setting `json:"settings,omitempty"`
	// HadPort is set if $PORT was among its variables.
	HadPort bool `json:"had_port,omitempty"`

	// Beside is what stood outside the servers, such as a map.
	Beside  []nginx.Statement `json:"beside,omitempty"`
	Servers []KeptServer      `json:"servers,omitempty"`
	Routes  []KeptRoute       `json:"routes,omitempty"`
	// Chain is the certificate that the site had.
	Chain     string `json:"chain,omitempty"`
	AccessLog string `json:"access_log,omitempty"`
	ErrorLog  string `json:"error_log,omitempty"`
}

// LeftBehind is the first line of an adopted app's manifest in a backup, which carries nothing that is kept.
const LeftBehind = "# Adopted on another server. Delete this line to apply it without what it kept there, such as a password.\n"

// whole refuses a manifest that tells only part of what its app was.
func (j *judging) whole() error {
	if !strings.Contains(j.Text, strings.TrimSpace(LeftBehind)) {
		return nil
	}
	return fmt.Errorf(`%s was adopted on another server, and what it kept there, such as a password or a deny, did not come along; `+
		`run "aromba app remove %[1]s", set its originals up and adopt them, or delete the first line of its manifest to do without`, j.Name)
}

// Originals are the unit and the site that were adopted, which can be swapped back.
type Originals struct {
	Unit string `json:"unit,omitempty"`
	// Site is where the app's nginx file lies too, since the order of files decides the default server.
	Site string      `json:"site,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
	// Link is what Site led to. If it was no link, Copy is where it is saved.
	Link string `json:"link,omitempty"`
	Copy string `json:"copy,omitempty"`
}

// A Setting is a line of a unit, in systemd's own quoting.
type Setting struct {
	Section string `json:"section"`
	Name    string `json:"name"`
	Value   string `json:"value"`
}

// keptUnit renders the process that an adopted unit became. It gets no variable and no way of
// restarting that the original lacked.
func (v Version) keptUnit() *unitText {
	kept, process := v.Kept, v.App.Processes[v.Kept.Process]
	unit := &unitText{}
	unit.WriteString(heading(v.App.Name))
	unit.section("Unit")
	unit.set("Description", fmt.Sprintf("App %s (%s)", v.App.Name, kept.Process))
	unit.keep("Unit", kept.Settings)
	unit.section("Service")
	if v.App.User == kept.User {
		unit.keep("Service", kept.Identity)
	} else if unit.set("User", v.App.User); v.App.HasOwnUser() {
		unit.environment("HOME", home.AppHome(v.App.Name))
	}
	if v.App.Workdir != "" || v.Release != 0 {
		unit.set("WorkingDirectory", v.Folder())
	}
	unit.set("EnvironmentFile", EnvFile(v.App.Name, v.Run))
	for _, name := range slices.Sorted(maps.Keys(v.App.Env)) {
		unit.environment(name, v.App.Env[name])
	}
	if kept.HadPort || process.Command != kept.Command || process.Port != kept.Port {
		unit.environment("PORT", strconv.Itoa(v.Ports[kept.Process]))
	}
	if process.Command == kept.Command && v.App.User == kept.User {
		unit.keep("Service", kept.Start)
	} else {
		unit.command(v, kept.Process)
	}
	unit.keep("Service", kept.Settings)
	return unit
}

func (u *unitText) keep(section string, settings []Setting) {
	for _, setting := range settings {
		if setting.Section == section {
			fmt.Fprintf(u, "%s=%s\n", setting.Name, setting.Value)
		}
	}
}

// followsLinks is true while a site is as it was adopted. From when it has a sandbox, another
// folder, or a program that the dashboard can choose, nginx follows no link there, as for any app.
func (v Version) followsLinks() bool {
	return v.App.Sandbox.Level == manifests.NoSandbox && v.Folder() == v.Kept.Folder && !(v.App.HasOwnUser() && len(v.App.Processes) > 0)
}
