package manifests

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// CleanPath returns the one spelling of a path, which must be absolute and have no "..".
func CleanPath(name string) (string, error) {
	switch {
	case len(name) >= 4096:
		return "", fmt.Errorf("%.60q… is longer than any path can be", name)
	case !path.IsAbs(name) || strings.ContainsRune(name, 0):
		return "", fmt.Errorf("%q is not a full path; write it from the top, like /var/log", name)
	case slices.Contains(strings.Split(name, "/"), ".."):
		return "", fmt.Errorf(`%q has ".." in it; write the path that it leads to`, name)
	}
	return path.Clean(name), nil
}

// Within reports whether the clean path name is folder or lies under it.
func Within(name, folder string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}

func withinAny(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(name, folder) })
}

// EachHome can begin a path that is written to, and is the one wildcard that there is. It lets a
// chore have one folder in every home without having the homes.
const EachHome = "/home/*/"

// pastHomes returns the part of a path that must have no wildcard.
func pastHomes(path string) string { return strings.TrimPrefix(path, EachHome) }
