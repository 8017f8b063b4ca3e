package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"aromba/internal/layout"
)

// users tells Aromba's own from a person's account of the same name by the comment.
var users = []struct {
	name, comment string
	folders       []string
}{
	{layout.WorkerUser, "Aromba Worker", []string{home.WorkerConfig(), home.WorkerData()}},
	{layout.RelayUser, "Aromba relay", []string{home.RelayConfig(), home.RelayData()}},
	{layout.DashboardUser, "Aromba dashboard", []string{home.DashboardData()}},
}

func checkUsers() error {
	for _, wanted := range users {
		if found, absent := user.Lookup(wanted.name); absent != nil && hasMembers(wanted.name) {
			return fmt.Errorf("there is a group %s that Aromba did not make, so nothing was changed; rename it with \"groupmod --new-name\"", wanted.name)
		} else if absent == nil && (found.Name != wanted.comment || found.Uid == "0") {
			return fmt.Errorf("there is a user %s that Aromba did not make, so nothing was changed; rename it with \"usermod --login\" and \"groupmod --new-name\"", wanted.name)
		}
	}
	return nil
}

// hasMembers tells a group that people use from one that an install left when it was cut short.
func hasMembers(group string) bool {
	line, _ := runAlone("getent", "group", group)
	return line != "" && !strings.HasSuffix(line, ":")
}

func addUsers() error {
	for _, wanted := range users {
		if _, absent := user.LookupGroup(wanted.name); absent != nil {
			if err := run("groupadd", "--system", wanted.name); err != nil {
				return err
			}
		}
		words := []string{"usermod"}
		if _, absent := user.Lookup(wanted.name); absent != nil {
			words = []string{"useradd", "--system", "--no-create-home", "--no-log-init", "--home-dir=/nonexistent", "--comment=" + wanted.comment}
		}
		// A unit would be given any further group too.
		words = append(words, "--gid="+wanted.name, "--groups=", "--shell=/usr/sbin/nologin", wanted.name)
		if err := run(words[0], words[1:]...); err != nil {
			return err
		}
	}
	return nil
}

func removeUsers() (err error) {
	for _, ours := range users {
		if found, absent := user.Lookup(ours.name); absent != nil || found.Name != ours.comment {
			continue
		}
		err = errors.Join(err, run("userdel", ours.name))
		// It has gone with its user, unless it has members.
		if _, absent := user.LookupGroup(ours.name); absent == nil {
			err = errors.Join(err, run("groupdel", ours.name))
		}
	}
	return err
}

type owner struct{ uid, gid int }

// ownFolders gives each user its files, whichever numbers they had before.
func ownFolders() error {
	return giveFolders(func(name string) (owner, error) {
		found, err := user.Lookup(name)
		if err != nil {
			return owner{}, err
		}
		uid, _ := strconv.Atoi(found.Uid)
		gid, _ := strconv.Atoi(found.Gid)
		return owner{uid, gid}, nil
	})
}

// disownFolders gives all to root, since the machine's next new user gets a number that Aromba had.
func disownFolders() error {
	return giveFolders(func(string) (owner, error) { return owner{}, nil })
}

func giveFolders(ownerFor func(name string) (owner, error)) (err error) {
	for _, top := range []string{home.Config(), home.Data(), home.Sockets()} {
		if exists(top) {
			err = errors.Join(err, os.Chown(top, 0, 0), os.Chmod(top, 0o755))
		}
	}
	// What undo has saved keeps its owners and modes, and a skill's files are read from a cage.
	err = errors.Join(err, give(home.WardenConfig(), owner{}, 0o700, false), give(home.WardenData(), owner{}, 0o700, false))
	for _, each := range users {
		to, unknown := ownerFor(each.name)
		if unknown != nil {
			return unknown
		}
		for _, folder := range each.folders {
			err = errors.Join(err, give(folder, to, 0o700, true))
		}
		if each.name == layout.WorkerUser {
			err = errors.Join(err, give(home.Journal(), owner{0, to.gid}, 0o750, true))
		}
	}
	return err
}

// give sets the owner and mode of a folder and its files, and if deep of all below. A user may have
// left links in its folder, and none is followed.
func give(folder string, to owner, mode fs.FileMode, deep bool) error {
	root, err := os.OpenRoot(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && !deep {
			return fs.SkipDir
		} else if err == nil {
			err = root.Lchown(name, to.uid, to.gid)
		}
		if err == nil && entry.IsDir() {
			err = root.Chmod(name, mode)
		} else if err == nil && entry.Type().IsRegular() {
			err = root.Chmod(name, mode&^0o111)
		}
		if err != nil {
			return fmt.Errorf("%s cannot be given to its user: %w", filepath.Join(folder, name), err)
		}
		return nil
	})
}
