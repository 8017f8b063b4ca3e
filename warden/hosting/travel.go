package hosting

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/apps"
)

// A Bundle is what a backup carries of an app. Either part may be missing.
type Bundle struct{ Manifest, Record []byte }

// Bundles returns those of a home's apps, by name. The dashboard's own app belongs to its server.
func Bundles(home layout.Home) (map[string]Bundle, error) {
	h, err := Open(home)
	if err != nil {
		return nil, err
	}
	bundles := map[string]Bundle{}
	for name, record := range h.records {
		record.Former = nil // the log stays behind
		if encoded, err := json.Marshal(record); err == nil {
			bundles[name] = Bundle{Record: encoded}
		}
	}
	for _, name := range h.names(nil) {
		text, _, err := h.readManifest(name)
		if isAdopted(h.records[name].Current) {
			text = append([]byte(apps.LeftBehind), manifests.Tidy(text)...)
		}
		// Nothing that the dashboard leaves there may stop a backup.
		if err == nil && len(text) <= manifests.MaxSize {
			bundles[name] = Bundle{text, bundles[name].Record}
		}
	}
	delete(bundles, manifests.Dashboard)
	return bundles, nil
}

// Unpack adds an app as one that is not applied, with its secrets and history: its user, units and
// files are on the old server. What this server has of an app of that name stays. The manifest is
// first written to draft, on the filesystem of the shared folder.
func (b Bundle) Unpack(home layout.Home, name, draft string) error {
	var left record
	// A restore is past turning back by now, so a record that cannot be read only brings no secrets.
	json.Unmarshal(b.Record, &left)
	if _, absent := os.Lstat(apps.RecordFile(name)); absent == nil && home == layout.Installed {
		return nil
	}
	if b.Manifest != nil {
		// Only one that root wrote may pass for root's.
		mode := fs.FileMode(0o660)
		if left.Current.AtTerminal && left.Current.App.Text == strings.TrimPrefix(string(b.Manifest), apps.LeftBehind) {
			mode = 0o640
		}
		if err := addManifest(home.AppManifest(name), draft, b.Manifest, mode); err != nil {
			return fmt.Errorf("the manifest of %s cannot be put back: %w", name, err)
		}
	}
	if b.Record == nil || home != layout.Installed {
		return nil
	}
	w := work{Host: &Host{home: home, records: map[string]record{}}, name: name,
		record: record{Versions: left.Versions, Count: left.Count, Secrets: left.Secrets, History: left.History}}
	return w.save()
}

// addManifest opens nothing in the shared folder, and replaces nothing there.
func addManifest(path, draft string, text []byte, mode fs.FileMode) error {
	var folder unix.Stat_t
	if err := errors.Join(unix.Stat(filepath.Dir(path), &folder), layout.Save(draft, text, 0o600)); err != nil {
		return err
	}
	defer os.Remove(draft)
	if err := errors.Join(os.Chown(draft, -1, int(folder.Gid)), os.Chmod(draft, mode)); err != nil {
		return err
	} else if err := os.Link(draft, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
