package manifests

import (
	"fmt"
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
			clean, err := list.clean(strings.TrimSpace(value))
			list.values[i] = clean
			if list.key == "writes" {
				value = pastHomes(clean)
			}
			switch {
			case err != nil:
			case strings.ContainsAny(value, "*?"):
				err = fmt.Errorf("%q has a wildcard; name the folder, which covers all that is in it", clean)
			case !IsLine(clean):
				err = fmt.Errorf("%q has a control character, which could hide it from the owner; remove that", value)
			case len(clean) > maxPermission:
				err = fmt.Errorf("%.40q… is over %d bytes; name a shorter one", value, maxPermission)
			}
			if err != nil {
				return []string{list.key, strconv.Itoa(i)}, err
			}
		}
	}
	return nil, nil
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
