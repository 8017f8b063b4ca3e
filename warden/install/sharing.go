package install

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"aromba/internal/layout"
)

// AddAppsGroup makes the group through which the dashboard shares the apps' manifests. A Warden does
// this as it starts, since the release that was installed may have known nothing of apps.
func AddAppsGroup() error {
	if _, absent := user.LookupGroup(layout.AppsGroup); absent != nil {
		if _, err := runAlone("groupadd", "--system", layout.AppsGroup); err != nil {
			return err
		}
	}
	group, noGroup := user.LookupGroup(layout.AppsGroup)
	dashboard, noUser := user.Lookup(layout.DashboardUser)
	if err := errors.Join(noGroup, noUser); err != nil {
		return err
	}
	if groups, _ := dashboard.GroupIds(); slices.Contains(groups, group.Gid) {
		return nil
	}
	if _, err := runAlone("usermod", "--groups="+layout.AppsGroup, layout.DashboardUser); err != nil {
		return err
	}
	gid, _ := strconv.Atoi(group.Gid)
	return giveManifests(gid)
}

func removeAppsGroup() error {
	if _, absent := user.LookupGroup(layout.AppsGroup); absent != nil {
		return nil
	}
	return errors.Join(giveManifests(0), run("groupdel", layout.AppsGroup))
}

// giveManifests gives the shared folder to root and a group.
func giveManifests(gid int) error {
	entries, err := os.ReadDir(home.AppManifests())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, giveManifest(filepath.Join(home.AppManifests(), entry.Name()), gid))
	}
	return errors.Join(err, os.Chown(home.AppManifests(), 0, gid))
}

// giveManifest leaves one of the dashboard's writable to the group, so that it does not pass for one that root wrote.
func giveManifest(path string, gid int) error {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil // a link or a socket, which is no manifest
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.Sys().(*syscall.Stat_t).Uid != 0 {
		err = file.Chmod(0o660)
	}
	if err != nil {
		return err
	}
	return file.Chown(0, gid)
}
