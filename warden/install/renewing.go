package install

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"aromba/internal/layout"
	"aromba/internal/versions"
)

// RenewUnits makes the children's units this release's, after an update or a rollback.
// The Warden's own is left to an install: if that one were wrong, no release could start to put it right.
func RenewUnits() (err error) {
	if len(versions.Verdicts(home)) == 0 {
		return nil
	}
	renewed := false
	for name, text := range Units() {
		path := filepath.Join(layout.UnitFolder, name)
		// A unit that is masked reads as empty, and stays as the owner has it.
		if found, absent := os.ReadFile(path); name != layout.WardenUnit && (len(found) > 0 || absent != nil) && !bytes.Equal(found, text) {
			renewed, err = true, errors.Join(err, layout.Save(path, text, 0o644))
		}
	}
	if renewed {
		err = errors.Join(err, run("systemctl", "daemon-reload"))
	}
	return err
}
