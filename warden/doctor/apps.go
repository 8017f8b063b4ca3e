package doctor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/warden/apps"
)

// envFiles are those that frameworks load in production. An .env.example is meant to be read.
var envFiles = []string{".env", ".env.local", ".env.production", ".env.production.local", ".env.prod"}

// apps only warns, since the faults are the apps' own.
func (p *Patient) apps(ctx context.Context) (notes findings) {
	if !p.installed() {
		return nil
	}
	applied, err := apps.ReadApplied()
	if err != nil {
		return wrong("The record of an app is damaged. Moving its folder away loses that app's secrets and history.", "ls -l "+p.Home.AppRecords()+"/*")
	} else if len(applied) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(applied)) {
		if open := openEnvFiles(applied[name]); open != nil {
			// find follows no link that the app puts there meanwhile.
			notes = append(notes, note(fmt.Sprintf("Other users can read an env file of the app %s. Named as its env_file, it can be root's alone.", name),
				"find "+strings.Join(open, " ")+" -maxdepth 0 -type f -exec chmod go-rwx {} +")...)
		}
	}
	listed, err := ask(ctx, p, p.Home.WardenForRoot(), wire.Apps, wire.None{})
	if err != nil {
		return or(notes, skipped(noWarden))
	}
	for _, app := range listed {
		if app.State == wire.AppFailing {
			notes = append(notes, note("The app "+app.Name+" is failing.", "aromba app status "+app.Name, "aromba app logs "+app.Name)...)
		}
	}
	return or(notes, sound("No app is failing, or has an env file that others can read."))
}

// openEnvFiles spells each for a shell. No path of an app has a quote in it.
func openEnvFiles(v apps.Version) (open []string) {
	paths := []string{v.App.EnvFile}
	for _, name := range envFiles {
		paths = append(paths, filepath.Join(v.Folder(), name))
		if v.App.Workdir != "" {
			paths = append(paths, filepath.Join(v.App.Workdir, name))
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o044 != 0 {
			open = append(open, "'"+path+"'")
		}
	}
	return open
}
