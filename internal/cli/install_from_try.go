package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

// findTry returns where "aromba try" was used: by whoever ran sudo, or else by root.
func findTry() (home layout.Home, owner *user.User) {
	for _, uid := range []string{os.Getenv("SUDO_UID"), "0"} {
		owner, err := user.LookupId(uid)
		if err != nil {
			continue
		}
		home := layout.TryHomeOf(owner.HomeDir, uid == "0")
		// A link could lead to another's home, which would be read with that one's rights.
		if folder, err := os.Stat(home.Data()); err == nil && strconv.Itoa(int(folder.Sys().(*syscall.Stat_t).Uid)) == uid {
			return home, owner
		}
	}
	return "", nil
}

// takeOverTry reports whether it took anything. It reads that home once, so what is taken is what was shown.
func (g guide) takeOverTry(ctx context.Context, isNew bool) (bool, error) {
	asked := g.command.Bool("from-try")
	home, owner := findTry()
	const later = `"aromba install --from-try" takes it over.`
	switch {
	case g.skips("try") || !asked && (owner == nil || !isNew):
		return false, nil
	case owner == nil:
		return false, errors.New(`neither root nor the user who ran sudo has used "aromba try", so there is nothing to take over`)
	case !asked && !g.mayAsk():
		fmt.Printf("What was set up in \"aromba try\" stays in %s. %s\n\n", plain(string(home)), later)
		return false, nil
	case instanceAt(home, true).running():
		return false, errors.New(`"aromba try" is running, so nothing was taken from it; end it, and then run "aromba install --from-try"`)
	}
	copied, err := os.CreateTemp(layout.Installed.WardenData(), "try")
	if err != nil {
		return false, err
	}
	os.Remove(copied.Name())
	defer copied.Close()
	described, err := pack(ctx, home, copied, nil)
	if err != nil {
		return false, fmt.Errorf("nothing was taken from \"aromba try\": %w", err)
	}
	fmt.Println(plain(describeTry(home, owner, described)))
	if !asked && !g.screen.confirm("Take it over?", owner.Uid == "0") {
		fmt.Print("It stays where it is. ", later, "\n\n")
		return false, nil
	}
	if _, err := copied.Seek(0, io.SeekStart); err != nil {
		return false, err
	}
	defer fmt.Println()
	return true, restoreInto(ctx, layout.Installed, copied, true)
}

func describeTry(home layout.Home, owner *user.User, backup wire.Backup) string {
	lines := []string{fmt.Sprintf("\"aromba try\" has, in %s: %s.", home, describeBackup(backup))}
	if len(backup.Hosts) > 0 {
		lines = append(lines, fmt.Sprintf("It may send what it reads to: %s.", oneLine(strings.Join(backup.Hosts, ", "))))
	}
	for _, person := range backup.Approvers {
		lines = append(lines, fmt.Sprintf("In Telegram, %s can approve what it does.", person))
	}
	if backup.Paired {
		lines = append(lines, `Two cannot share one pairing, so do not start "aromba try" again once this is taken over.`)
	}
	if owner.Uid != "0" {
		lines = append(lines, fmt.Sprintf("Any program of %s's could have changed all this, and here it will act as root. "+
			"Take it over only if you know it for your own.", owner.Username))
	}
	return strings.Join(lines, "\n")
}
