package manifests

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Permissions are the most that any part of a skill can get.
type Permissions struct {
	Reads        []string `toml:"reads"`
	Commands     []string `toml:"commands"`
	Writes       []string `toml:"writes"`
	RootCommands []string `toml:"root_commands"`
	Hosts        []string `toml:"hosts"`
	Network      bool     `toml:"network"`
	LocalSites   bool     `toml:"local_sites"`
	History      bool     `toml:"history"`
	OpenFiles    bool     `toml:"open_files"`
	Apps         bool     `toml:"apps"`
}

var commandPattern = LazyPattern(`^[a-z][a-z0-9-]*( [a-z0-9-]+)*$`)

// check also brings each value into its one spelling.
func (p *Permissions) check() (place []string, err error) {
	for _, list := range []struct {
		key    string
		values []string
		clean  func(string) (string, error)
	}{
		{"reads", p.Reads, CleanPath},
		{"commands", p.Commands, cleanCommand},
		{"writes", p.Writes, CleanPath},
		{"root_commands", p.RootCommands, cleanCommand},
		{"hosts", p.Hosts, cleanHost},
	} {
		if len(list.values) > maxPermissions {
			return []string{list.key}, tooMany(maxPermissions)
		}
		for i, value := range list.values {
			var err error
			list.values[i], err = list.clean(strings.TrimSpace(value))
			if list.key == "writes" {
				value = pastHomes(list.values[i])
			}
			if err == nil && strings.ContainsAny(value, "*?") {
				err = fmt.Errorf("%q has a wildcard; name the folder, which covers all that is in it", list.values[i])
			} else if err == nil && !IsLine(list.values[i]) {
				err = fmt.Errorf("%q has a control character, which could hide it from the owner; remove that", value)
			} else if err == nil && len(list.values[i]) > maxPermission {
				err = fmt.Errorf("%.40q… is over %d bytes; name a shorter one", value, maxPermission)
			}
			if err != nil {
				return []string{list.key, strconv.Itoa(i)}, err
			}
		}
	}
	return nil, nil
}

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

// CoversCommand reports whether the permission's words begin the command's name.
func CoversCommand(permission, name string) bool {
	return strings.HasPrefix(name+" ", permission+" ")
}

func cleanCommand(command string) (string, error) {
	if command = strings.Join(strings.Fields(command), " "); !commandPattern().MatchString(command) {
		return "", fmt.Errorf(`%q is not the name of a command; write it like "df" or "systemctl status"`, command)
	}
	return command, nil
}
