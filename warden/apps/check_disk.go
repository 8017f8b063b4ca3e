package apps

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"aromba/manifests"
	"aromba/warden/files"
)

// disk judges what the names lead to.
func (j *judging) disk() error {
	places := placesOf(j.App)
	for _, wanted := range places {
		// One that lies in a writable place is seen through that, and never bound itself.
		isInner := slices.ContainsFunc(places, func(outer place) bool {
			return outer.use >= toWrite && outer.value != wanted.value && manifests.Within(wanted.value, outer.value)
		})
		isBound := !isInner && j.Sandbox.Level != manifests.NoSandbox || wanted.use == toWorkIn && j.raw.hasSockets
		if err := j.checkOnDisk(wanted, isBound); err != nil {
			return j.FaultAt(err, wanted.place...)
		} else if wanted.use == toRead && (isInner || wanted.value == j.Workdir) {
			return j.FaultAt(fmt.Errorf("%s lies in the workdir or in rw_paths, where the app could put a link in its place; take it out, and keep it another user's instead", wanted.value), wanted.place...)
		}
	}
	if j.raw.hasSockets && j.Source == "" {
		if closed := (account{}).closedOver(j.Workdir); closed != "" {
			return j.FaultAt(fmt.Errorf("nginx cannot reach a socket under %s, which is closed to others; use $PORT instead", closed), "proxy")
		}
	}
	return nil
}

// served is for a clear message. What keeps nginx from a link that comes later is in the site's file.
func (j *judging) served() error {
	if j.Source != "" {
		return nil
	}
	served := j.raw.paths
	for i, route := range j.Routes {
		if route.Static != "" {
			served = append(served, named[string]{path.Join(j.Workdir, route.Static), []string{"routes", strconv.Itoa(i), "static"}})
		}
	}
	for _, folder := range served {
		if isDenied(folder.value) {
			return j.FaultAt(errDenied(folder.value), folder.place...)
		} else if real, _ := files.Lands(folder.value); real != folder.value {
			return j.FaultAt(fmt.Errorf("%s leads through a link, and nginx follows none; name a real folder within the app's own", folder.value), folder.place...)
		}
	}
	return nil
}

func (j *judging) checkOnDisk(wanted place, isBound bool) error {
	name := wanted.value
	if !j.mayHave(wanted) {
		if err := j.checkWithinReach(wanted); err != nil {
			return err
		}
	}
	real, _ := files.Lands(name)
	about, err := os.Lstat(name)
	switch {
	case real != name:
		if err := checkName(real, wanted.use); err != nil {
			return fmt.Errorf("%s leads through a link: %w", name, err)
		}
		return fmt.Errorf("%s leads through a link, which could be changed later; write %s", name, real)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("your user cannot look at %s; run this with sudo", name)
	case errors.Is(err, fs.ErrNotExist) && j.Absent != nil:
		j.Absent(name)
	case err != nil:
		return fmt.Errorf("there is no %s; make it first, or mend the spelling", name)
	case !about.IsDir() && (wanted.use == toWorkIn || !about.Mode().IsRegular()):
		return fmt.Errorf("%s is not a folder; name one", name)
	case isBound:
		return j.checkParents(name)
	}
	return nil
}

// checkWithinReach refuses a new place that would be a gain. A bind passes over the permissions
// of a folder's parents, and nginx reads more than an app can.
func (j *judging) checkWithinReach(wanted place) error {
	name, reader := wanted.value, accountOf(j.User)
	if closed := reader.closedOver(name); closed != "" {
		return errForTerminal("%s is closed to the app's user", closed)
	}
	taken, err := j.taken()
	for _, folder := range taken.Folders {
		if real, _ := files.Lands(folder.Text); overlap(name, real) || overlap(name, folder.Text) {
			return errForTerminal("%s overlaps %s, which %s serves", name, folder.Text, folder.File)
		}
	}
	if err != nil || wanted.use != toWorkIn {
		return err
	}
	return checkNothingForNginx(name, reader)
}

// maxEntries is how much of a new workdir is looked through.
const maxEntries = 100_000

// checkNothingForNginx refuses a folder with something that nginx may read and the app may not, which a route could publish.
func checkNothingForNginx(folder string, app account) error {
	// These are the users of Debian's package and of nginx's own.
	debians, nginxs, seen := accountOf("www-data"), accountOf("nginx"), 0
	return filepath.WalkDir(folder, func(name string, _ fs.DirEntry, _ error) error {
		var stat unix.Stat_t
		seen++
		if seen > maxEntries {
			return errForTerminal("%s has over %d files, too many to look through", folder, maxEntries)
		} else if unix.Lstat(name, &stat) != nil {
			return nil
		}
		right := uint32(unix.S_IROTH)
		if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
			right = unix.S_IXOTH
		}
		if !app.may(right, &stat, name) && (debians.may(right, &stat, name) || nginxs.may(right, &stat, name) || hasAccessList(name)) {
			return errForTerminal("%s has files that nginx may read and the app's user may not", folder)
		}
		return nil
	})
}

// checkParents refuses a path that an app could swap for a link, since systemd binds it as root at every start.
func (j *judging) checkParents(name string) error {
	// Without a sandbox, a user that root has lent to an app is in that app's hands.
	users := []string{}
	for _, app := range append(slices.Clip(j.others), j.version()) {
		if app.App.HasOwnUser() || app.App.Sandbox.Level == manifests.NoSandbox && app.App.User != "root" {
			users = append(users, app.App.User)
		}
	}
	for _, parent := range parentsOf(name) {
		if who := writerAmong(parent, users); who != "" {
			return fmt.Errorf("%s can be changed by %s, so an app could put a link in the place of %s; make that folder root's, with mode 755", parent, who, name)
		}
	}
	return nil
}
