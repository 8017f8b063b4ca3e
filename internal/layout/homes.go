package layout

import (
	"os"
	"path"
	"strconv"
	"strings"
)

// Accounts lists the machine's users. Only tests change it.
var Accounts = "/etc/passwd"

// UsersHomes returns the homes of the people who have an account on this machine, wherever they lie.
func UsersHomes() []string {
	accounts, _ := os.ReadFile(Accounts)
	return HomesIn(string(accounts))
}

// HomesIn is UsersHomes for a text like that of [Accounts]. It leaves out services, whose home is often their data.
func HomesIn(accounts string) (homes []string) {
	for line := range strings.Lines(accounts) {
		if fields := strings.Split(line, ":"); len(fields) == 7 && path.IsAbs(fields[5]) {
			if user, _ := strconv.Atoi(fields[2]); user >= 1000 && user < 60000 && path.Clean(fields[5]) != "/" {
				homes = append(homes, path.Clean(fields[5]))
			}
		}
	}
	return homes
}
