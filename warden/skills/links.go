package skills

import (
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// Lands resolves a granted folder, as when /var/log was moved to another disk.
// It stops at a link that another user could have put there, since that would move the grant.
func Lands(folder string) string {
	resolved, rest := "/", strings.Split(folder, "/")
	for hops := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		hops++
		if hops > 16 || !onlyOwnerChanges(resolved) {
			return folder
		}
		rest = append(strings.Split(target, "/"), rest...)
		if path.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved
}

// onlyOwnerChanges reports whether no other user can add to a folder, or swap it or one above it.
func onlyOwnerChanges(folder string) bool {
	for at := folder; ; at = path.Dir(at) {
		var stat unix.Stat_t
		if unix.Lstat(at, &stat) != nil || stat.Uid != 0 && int(stat.Uid) != os.Geteuid() {
			return false
		}
		// A sticky folder lets others add entries, but not move the owner's.
		if stat.Mode&0o022 != 0 && (at == folder || stat.Mode&unix.S_ISVTX == 0) {
			return false
		}
		if at == "/" {
			return true
		}
	}
}
