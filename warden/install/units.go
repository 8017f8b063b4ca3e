package install

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"text/template"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/internal/versions"
	"aromba/internal/wire"
	"aromba/warden"
)

//go:embed *.service *.socket
var templates embed.FS

// Units returns the text of each unit, by its name. The children's are made from the
// cells that a private home runs them in, so that both ways show them the same files.
func Units() map[string][]byte {
	type child struct {
		cage.Cell
		Name, User, Tether, Root string
		// Compiles is for wazero, which makes machine code.
		Compiles bool
		// NeedsProc is for systemd 249, which looks a program up through /proc from inside its root.
		// That then shows the program nothing but itself.
		NeedsProc bool
		// Memory is for one that strangers reach.
		Memory string
	}
	var systemd int
	version, _ := exec.Command("/bin/systemctl", "--version").Output()
	fmt.Sscanf(string(version), "systemd %d", &systemd)
	childOf := func(name, unit, user string, cell cage.Cell) child {
		return child{Cell: cell, Name: name, User: user, Tether: home.Tether(unit), Root: home.UnitRoot(unit), Compiles: unit == layout.WorkerUnit, NeedsProc: systemd < 250}
	}
	dashboard := childOf("dashboard", layout.DashboardUnit, layout.DashboardUser, warden.DashboardCell(home, home.Current()))
	dashboard.Memory = "256M"
	return map[string][]byte{
		layout.WardenUnit: render("warden.service", map[string]any{"Current": home.Current().Warden(), "Previous": home.Previous().Warden(),
			"Children": layout.WorkerUnit + " " + layout.RelayUnit + " " + layout.DashboardUnit, "Restart": versions.Restart, "Disarmed": wire.Disarmed}),
		layout.WorkerUnit: render("child.service", childOf("Worker", layout.WorkerUnit, layout.WorkerUser, warden.WorkerCell(home, home.Current()))),
		layout.RelayUnit:  render("child.service", childOf("relay", layout.RelayUnit, layout.RelayUser, warden.RelayCell(home, home.Current()))),

		layout.DashboardUnit:   render("child.service", dashboard),
		layout.DashboardSocket: render("dashboard.socket", layout.DashboardPort),
	}
}

func render(name string, values any) []byte {
	var text bytes.Buffer
	if err := template.Must(template.ParseFS(templates, name)).Execute(&text, values); err != nil {
		panic(err)
	}
	return text.Bytes()
}

func addUnits() error {
	for name, text := range Units() {
		if err := layout.Save(filepath.Join(layout.UnitFolder, name), text, 0o644); err != nil {
			return err
		}
	}
	// Enabling also has systemd read them.
	return run("systemctl", "enable", layout.WardenUnit)
}

// removeUnits leaves any drop-ins, which are the owner's.
func removeUnits() (err error) {
	// These fail for a unit that has gone already, or has not failed.
	run("systemctl", "disable", "--no-reload", layout.WardenUnit)
	for name := range Units() {
		run("systemctl", "reset-failed", name)
		if failure := os.Remove(filepath.Join(layout.UnitFolder, name)); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	run("systemctl", "daemon-reload")
	return err
}
