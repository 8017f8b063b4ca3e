package install

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"aromba/internal/layout"
	"aromba/internal/versions"
)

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
	} else if unread := run("systemctl", "daemon-reload"); unread != nil {
		return false, errors.Join(err, unread)
	}
	before, ownIsNew := replaced[layout.WardenUnit]
	// Under a unit that systemd cannot load, nothing would run, not even a rollback.
	if state, _ := exec.Command("/bin/systemctl", "show", "-P", "LoadState", layout.WardenUnit).Output(); ownIsNew && string(state) != "loaded\n" {
		return false, errors.Join(fmt.Errorf("systemd cannot load the new %s", layout.WardenUnit), saveUnit(layout.WardenUnit, before), run("systemctl", "daemon-reload"))
	}
	return ownIsNew, err
}

func saveUnit(name string, text []byte) error {
	return layout.Save(filepath.Join(layout.UnitFolder, name), text, 0o644)
}
