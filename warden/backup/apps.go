package backup

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/hosting"
)

const maxRecord = 4 << 20

func recordOf(app string) string { return path.Join(top.AppRecord(app), "record.json") }

// appOf returns the app that an entry belongs to, and the most that the entry may hold.
func appOf(name string) (app string, most int64) {
	if app = strings.TrimSuffix(path.Base(name), ".toml"); name == top.AppManifest(app) {
		most = manifests.MaxSize
	} else if app = path.Base(path.Dir(name)); name == recordOf(app) {
		most = maxRecord
	}
	if most == 0 || manifests.CheckAppName(app) != nil || app == manifests.Dashboard {
		return "", 0
	}
	return app, most
}

func addApps(home layout.Home, files map[string][]byte) error {
	bundles, err := hosting.Bundles(home)
	for app, bundle := range bundles {
		if bundle.Manifest != nil {
			files[top.AppManifest(app)] = bundle.Manifest
		}
		if bundle.Record != nil {
			files[recordOf(app)] = bundle.Record
		}
	}
	return err
}

// stagedApps has a folder for each app, with the entries under their own names.
func stagedApps(home layout.Home) string { return staged(home, home.AppManifests()) }

// unpackApps only adds, so it can be cut short and done again.
func unpackApps(home layout.Home) error {
	folders, _ := os.ReadDir(stagedApps(home))
	for _, folder := range folders {
		app, bundle := folder.Name(), hosting.Bundle{}
		in := func(name string) string { return filepath.Join(stagedApps(home), app, path.Base(name)) }
		bundle.Manifest, _ = os.ReadFile(in(top.AppManifest(app)))
		bundle.Record, _ = os.ReadFile(in(recordOf(app)))
		if err := bundle.Unpack(home, app, in("draft")); err != nil {
			return err
		}
	}
	return nil
}
