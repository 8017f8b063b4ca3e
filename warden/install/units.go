package install

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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
	var systemd int
	version, _ := runAlone("systemctl", "--version")
	fmt.Sscanf(version, "systemd %d", &systemd)
	return map[string][]byte{
		layout.WardenUnit: render("warden.service", blanks{"Current": home.Current().Warden(), "Previous": home.Previous().Warden(),
			"Children": layout.WorkerUnit + " " + layout.RelayUnit + " " + layout.DashboardUnit, "Restart": versions.Restart, "Disarmed": wire.Disarmed}),
		layout.WorkerUnit:      childUnit("Worker", layout.WorkerUnit, layout.WorkerUser, warden.WorkerCell(home, home.Current()), systemd),
		layout.RelayUnit:       childUnit("relay", layout.RelayUnit, layout.RelayUser, warden.RelayCell(home, home.Current()), systemd),
		layout.DashboardUnit:   childUnit("dashboard", layout.DashboardUnit, layout.DashboardUser, warden.DashboardCell(home, home.Current()), systemd),
		layout.DashboardSocket: render("dashboard.socket", blanks{"Port": layout.DashboardPort}),
	}
}

func childUnit(name, unit, user string, cell cage.Cell, systemd int) []byte {
	binds := ""
	for _, bind := range cell.Binds {
		switch {
		case bind.Writable:
			binds += "\nBindPaths=" + bind.Target + "\nNoExecPaths=+" + bind.Target
		case bind.Optional:
			binds += "\nBindReadOnlyPaths=-" + bind.Target
		default:
			binds += "\nBindReadOnlyPaths=" + bind.Target
		}
	}
	values := blanks{"Name": name, "User": user, "Tether": home.Tether(unit), "Root": home.UnitRoot(unit), "Binds": binds,
		"Program": cell.Program, "Command": strings.Join(append([]string{cell.Program}, cell.Arguments...), " "),
		"Network": "RestrictAddressFamilies=AF_UNIX\nPrivateNetwork=yes\nIPAddressDeny=any", "Proc": " -+/proc",
		"MachineCode": "\nMemoryDenyWriteExecute=yes", "Memory": ""}
	if cell.Network {
		values["Network"] = "RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6"
	}
	// systemd 249 looks a program up through /proc from inside its root. That then shows the program nothing but itself.
	if systemd < 250 {
		values["Proc"] = ""
	}
	switch unit {
	case layout.WorkerUnit: // wazero makes machine code
		values["MachineCode"] = ""
	case layout.DashboardUnit: // strangers reach it
		values["Memory"] = "\nMemoryMax=256M"
	}
	return render("child.service", values)
}

// blanks has what goes in the place of each {{Name}}.
type blanks map[string]any

// render does without text/template, which keeps the linker from dropping any of the Warden's unused methods.
func render(name string, values blanks) []byte {
	text, _ := templates.ReadFile(name)
	for blank, value := range values {
		text = bytes.ReplaceAll(text, []byte("{{"+blank+"}}"), fmt.Append(nil, value))
	}
	return text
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
	reloadUnits()
	return err
}

// RenewUnits makes the units this release's, after an update or a rollback. If the Warden's own is
// among them, it must start again under that one, so that a wrong unit fails the release's trial.
func RenewUnits() (ownIsNew bool, err error) {
	if len(versions.Verdicts(home)) == 0 {
		return false, nil
	}
	replaced := map[string][]byte{}
	for name, text := range Units() {
		// A unit that is masked reads as empty, and stays as the owner has it.
		if found, absent := os.ReadFile(filepath.Join(layout.UnitFolder, name)); len(found) == 0 && absent == nil || bytes.Equal(found, text) {
			continue
		} else if unsaved := saveUnit(name, text); unsaved != nil {
			err = errors.Join(err, unsaved)
		} else {
			replaced[name] = found
		}
	}
	if len(replaced) == 0 {
		return false, err
	} else if unread := reloadUnits(); unread != nil {
		return false, errors.Join(err, unread)
	}
	before, ownIsNew := replaced[layout.WardenUnit]
	// Under a unit that systemd cannot load, nothing would run, not even a rollback.
	if state, _ := runAlone("systemctl", "show", "-P", "LoadState", layout.WardenUnit); ownIsNew && state != "loaded" {
		return false, errors.Join(fmt.Errorf("systemd cannot load the new %s", layout.WardenUnit), saveUnit(layout.WardenUnit, before), reloadUnits())
	}
	return ownIsNew, err
}

func reloadUnits() error {
	_, err := runAlone("systemctl", "daemon-reload")
	return err
}

func saveUnit(name string, text []byte) error {
	return layout.Save(filepath.Join(layout.UnitFolder, name), text, 0o644)
}
