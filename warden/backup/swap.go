package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/warden/disk"
	"aromba/warden/integrity"
)

// A swap takes many renames, on two filesystems. So a mark says that it has begun, and whoever
// claims the home next goes on with it: first all the old parts move out, then all the new ones in.
const (
	workName     = "restoring"
	movingOut    = "moving-out"
	movingIn     = "moving-in"
	keptAsBackup = ".tar.gz"
)

// workFolders lie in the Warden's own, which no other user, skill or chore can look into.
func workFolders(home layout.Home) (config, data string) {
	return filepath.Join(home.WardenConfig(), workName), filepath.Join(home.WardenData(), workName)
}

// aside returns the place of a path of the home in the work folder on its filesystem.
func aside(home layout.Home, side, path string) string {
	config, data := workFolders(home)
	if rest, isConfig := strings.CutPrefix(path, home.Config()); isConfig {
		return filepath.Join(config, side, rest)
	}
	return filepath.Join(data, side, strings.TrimPrefix(path, home.Data()))
}

func staged(home layout.Home, path string) string { return aside(home, "new", path) }

func mark(home layout.Home, name string) string {
	return filepath.Join(home.WardenData(), workName, name)
}

func isSwapping(home layout.Home) bool {
	return disk.Exists(mark(home, movingOut)) || disk.Exists(mark(home, movingIn))
}

// parts lists what a restore replaces. The relay's folders are among them only if they were staged.
func parts(home layout.Home) []string {
	folders := slices.DeleteFunc([]string{home.RelayConfig(), home.RelayData()}, func(folder string) bool { return !disk.Exists(staged(home, folder)) })
	return slices.Concat(folders, []string{home.WorkerConfig(), home.WorkerData(), home.Mine(), home.Skills()},
		integrity.Files(home.WardenState()), integrity.Files(home.NetworkFile()))
}

// beginSwap passes the point of no return, once it has seen that every part can be renamed.
func beginSwap(home layout.Home, kept string) error {
	for _, part := range parts(home) {
		folder := filepath.Dir(staged(home, part))
		if here := mountOf(folder); here != mountOf(filepath.Dir(part)) || disk.Exists(part) && here != mountOf(part) {
			return fmt.Errorf("%s is on a mount of its own, so it cannot be swapped; mount the disk at %s or above", part, home.Data())
		}
		if err := os.MkdirAll(filepath.Dir(aside(home, "old", part)), 0o700); err != nil {
			return err
		}
	}
	if err := syncAll(home); err != nil {
		return err
	}
	return layout.Save(mark(home, movingOut), []byte(kept), 0o600)
}

func mountOf(path string) uint64 {
	var stat unix.Statx_t
	unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_MNT_ID, &stat)
	return stat.Mnt_id
}

// syncAll makes all that was written or renamed last through a power cut. Only tests change it.
var syncAll = func(home layout.Home) (err error) {
	for _, top := range []string{home.Config(), home.Data()} {
		folder, failure := os.Open(top)
		if failure != nil {
			return failure
		}
		err = errors.Join(err, unix.Syncfs(int(folder.Fd())), folder.Close())
	}
	return err
}

// Finish ends a restore that has passed the point of no return, and drops one that has not.
// Its caller holds the home's lock.
func Finish(home layout.Home) error {
	for _, step := range finishing(home) {
		if err := step(); err != nil {
			return fmt.Errorf("a restore has not ended (%w); see to that, and it goes on at the next start", err)
		}
	}
	return nil
}

// finishing returns steps that can be cut short anywhere, and then be asked for again.
func finishing(home layout.Home) (steps []func() error) {
	move := func(from, to string) {
		steps = append(steps, func() error {
			if err := os.Rename(from, to); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		})
	}
	sync := func() { steps = append(steps, func() error { return syncAll(home) }) }
	config, data := workFolders(home)
	kept, notOut := os.ReadFile(mark(home, movingOut))
	if notOut == nil {
		for _, part := range parts(home) {
			move(part, aside(home, "old", part))
		}
		sync()
		move(mark(home, movingOut), mark(home, movingIn))
		sync()
	} else {
		kept, _ = os.ReadFile(mark(home, movingIn))
	}
	if isSwapping(home) {
		for _, part := range parts(home) {
			move(staged(home, part), part)
		}
		steps = append(steps, func() error { return unpackApps(home) })
		if name := filepath.Base(string(kept)); len(kept) > 0 && !strings.HasSuffix(name, keptAsBackup) {
			move(filepath.Join(config, "old"), filepath.Join(home.WardenConfig(), name))
			move(filepath.Join(data, "old"), filepath.Join(home.WardenData(), name))
		}
		sync()
	}
	for _, folder := range []string{config, data} {
		steps = append(steps, func() error { return os.RemoveAll(folder) })
	}
	return steps
}
