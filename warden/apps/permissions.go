package apps

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
)

// These go by owners and modes, since the user in question may not be made yet. Where a file has
// an access list, they take the answer that refuses.

// An account is a user's ids. Its zero value is a user who owns nothing and is in no group.
type account struct {
	uid    string
	groups []string
}

func accountOf(name string) account {
	found, err := user.Lookup(name)
	if err != nil {
		return account{}
	}
	groups, _ := found.GroupIds()
	return account{found.Uid, append(groups, found.Gid)}
}

func idText(id uint32) string { return strconv.FormatUint(uint64(id), 10) }

// may reports whether the account has a right to a file, which is given as the bit for others.
func (a account) may(right uint32, stat *unix.Stat_t, name string) bool {
	switch {
	case a.uid == idText(stat.Uid):
		return stat.Mode&(right<<6) != 0
	case hasAccessList(name):
		return false
	case slices.Contains(a.groups, idText(stat.Gid)):
		return stat.Mode&(right<<3) != 0
	}
	return stat.Mode&right != 0
}

func hasAccessList(name string) bool {
	_, err := unix.Lgetxattr(name, "system.posix_acl_access", nil)
	return err == nil
}

// parentsOf lists the folders above a clean path, from the top.
func parentsOf(name string) []string {
	if name == "/" {
		return nil
	}
	return append(parentsOf(path.Dir(name)), path.Dir(name))
}

// closedOver returns the first folder above a path that the account cannot pass through, if any.
func (a account) closedOver(name string) string {
	for _, parent := range parentsOf(name) {
		var stat unix.Stat_t
		if unix.Stat(parent, &stat) == nil && !a.may(unix.S_IXOTH, &stat, parent) {
			return parent
		}
	}
	return ""
}

// writerAmong says who could change a folder's entries, among some users, Aromba's own, and those of apps yet to come.
func writerAmong(folder string, users []string) string {
	var stat unix.Stat_t
	if err := unix.Lstat(folder, &stat); err != nil || stat.Mode&unix.S_IWOTH != 0 {
		return "anyone"
	} else if owner, err := user.LookupId(idText(stat.Uid)); err == nil && (isOurUser(owner.Username) || slices.Contains(users, owner.Username)) {
		return owner.Username
	} else if stat.Mode&unix.S_IWGRP == 0 {
		return ""
	} else if hasAccessList(folder) {
		return "those on its access list"
	} else if group, err := user.LookupGroupId(idText(stat.Gid)); err == nil && (isOurUser(group.Name) || group.Name == layout.AppsGroup) {
		return "the group " + group.Name
	}
	for _, name := range append(slices.Clip(users), layout.DashboardUser) {
		if slices.Contains(accountOf(name).groups, idText(stat.Gid)) {
			return name
		}
	}
	return ""
}

// maxLinks is the kernel's limit for one path.
const maxLinks = 40

// checkRootsAlone refuses a path that anyone but root could change: at its end, above it, or at any link on the way.
func checkRootsAlone(name string) error {
	reached, rest := "/", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		var stat unix.Stat_t
		next := path.Join(reached, rest[0])
		err := unix.Lstat(next, &stat)
		rest = rest[1:]
		switch {
		case errors.Is(err, unix.ENOENT) || links > maxLinks:
			return absence(name)
		case err != nil:
			return fmt.Errorf("%s cannot be looked at (%w); mend the path, or run this with sudo", next, err)
		case stat.Mode&unix.S_IFMT == unix.S_IFLNK:
			target, _ := os.Readlink(next)
			links, rest = links+1, append(strings.Split(target, "/"), rest...)
			if path.IsAbs(target) {
				reached = "/"
			}
		case !isRootsAlone(&stat):
			return exposure(next)
		default:
			reached = next
		}
	}
	return nil
}

// isRootsAlone passes a socket and /dev/null whatever their modes, since writing to one changes no file.
func isRootsAlone(stat *unix.Stat_t) bool {
	kind := stat.Mode & unix.S_IFMT
	return kind == unix.S_IFSOCK || kind == unix.S_IFCHR && stat.Rdev == unix.Mkdev(1, 3) || stat.Uid == 0 && stat.Mode&(unix.S_IWGRP|unix.S_IWOTH) == 0
}

// An exposure is a path that others than root can change.
type exposure string

func (e exposure) Error() string {
	return fmt.Sprintf("others than root can change %s, and so could become root; run: chown root %[1]q && chmod go-w %[1]q", string(e))
}

// An absence is a path that leads nowhere, and where only root could put something.
type absence string

func (a absence) Error() string {
	return fmt.Sprintf("there is no %s; install it first, or mend the spelling", string(a))
}

// checkAllRoots is checkRootsAlone for a folder, all that is in it and all that its links lead to, any of which a program may load.
func checkAllRoots(folder string) error {
	if err := checkRootsAlone(folder); err != nil {
		return err
	}
	return checkWithin(folder, map[string]bool{})
}

// checkWithin passes over the folders that it has seen, so that links in a circle end. Links come
// last, so that none is blamed for what lies in the folder itself.
func checkWithin(folder string, seen map[string]bool) error {
	var links []string
	err := filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		var stat unix.Stat_t
		switch {
		case err != nil:
		case seen[name]:
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			links = append(links, name)
		case unix.Lstat(name, &stat) != nil || !isRootsAlone(&stat):
			err = checkRootsAlone(name)
		case entry.IsDir():
			seen[name] = true
		}
		if _, isAbsent := errors.AsType[absence](err); isAbsent || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	for i := 0; i < len(links) && err == nil; i++ {
		err = checkLink(links[i], seen)
	}
	return err
}

// checkLink advises no chmod, which would break the machine if the link leads to a place like /tmp.
func checkLink(name string, seen map[string]bool) error {
	err := checkRootsAlone(name)
	if real, unresolved := filepath.EvalSymlinks(name); err == nil && unresolved == nil {
		err = checkWithin(real, seen)
	}
	if _, isAbsent := errors.AsType[absence](err); isAbsent {
		return nil
	} else if exposed, isExposed := errors.AsType[exposure](err); isExposed {
		return fmt.Errorf("others than root can change %s, which is reached by the link %s, and so could become root; remove the link", string(exposed), name)
	}
	return err
}
