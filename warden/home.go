package warden

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
)

// An account is who a process runs as.
type account struct{ uid, gid int }

// accounts holds a user for each process. If an ordinary user started the instance, all are that user.
type accounts struct{ root, worker, dashboard, relay account }

// ErrRunning is in the error of a Warden whose home has one.
var ErrRunning = errors.New("it is already running")

// claimHome makes what is missing of a home, and locks it against a second Warden.
func claimHome(home layout.Home) (users accounts, lock *os.File, err error) {
	self := account{os.Geteuid(), os.Getegid()}
	if err := errors.Join(os.MkdirAll(string(home), 0o755), checkRootsOwn(string(home))); err != nil {
		return users, nil, err
	}
	if err := makeFolder(home, home.WardenData(), self, 0o700); err != nil {
		return users, nil, err
	}
	if lock, err = os.OpenFile(home.WardenLock(), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return users, nil, err
	}
	if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		lock.Close()
		return users, nil, fmt.Errorf("%w in %s; talk to it with \"aromba chat\"", ErrRunning, home)
	}
	users = accounts{self, self, self, self}
	if self.uid == 0 {
		users.worker = accountFor(home, layout.WorkerUser, home.WorkerData())
		users.dashboard = accountFor(home, layout.DashboardUser, home.DashboardData(), users.worker.uid)
		users.relay = accountFor(home, layout.RelayUser, home.RelayData(), users.worker.uid, users.dashboard.uid)
	}
	err = errors.Join(
		makeFolder(home, home.WardenConfig(), self, 0o700),
		makeFolder(home, home.Mine(), self, 0o700),
		makeFolder(home, home.Sockets(), self, 0o755),
		makeFolder(home, home.Journal(), account{self.uid, users.worker.gid}, 0o750),
		makeFolder(home, home.WorkerConfig(), users.worker, 0o700),
		makeFolder(home, home.WorkerData(), users.worker, 0o700),
		makeFolder(home, home.DashboardData(), users.dashboard, 0o700))
	if err != nil {
		lock.Close()
	}
	return users, lock, err
}

// makeFolder makes a folder and those between it and the home.
func makeFolder(home layout.Home, path string, owner account, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fmt.Errorf("%w; choose a --home that you may write to", err)
	}
	if err := checkRootsOwn(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, mode); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	if err := errors.Join(os.Chown(path, owner.uid, owner.gid), os.Chmod(path, mode)); err != nil {
		return fmt.Errorf("%w; if another user started Aromba in %s, choose another --home", err, home)
	}
	return nil
}

// checkRootsOwn keeps root from working in a folder that another user could swap for a link.
func checkRootsOwn(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	for ; path != "/"; path = filepath.Dir(path) {
		var stat unix.Stat_t
		if err := unix.Lstat(path, &stat); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		shared := stat.Mode&0o022 != 0 && stat.Mode&unix.S_ISVTX == 0
		if stat.Uid != 0 || stat.Mode&unix.S_IFMT != unix.S_IFDIR || shared {
			return fmt.Errorf("other users can change %s, so root must keep nothing under it; choose a --home that only root may write to", path)
		}
	}
	return nil
}

// accountFor gives an install's process the user that was made for it.
func accountFor(home layout.Home, name, folder string, taken ...int) account {
	if home == layout.Installed {
		if found, err := user.Lookup(name); err == nil {
			uid, _ := strconv.Atoi(found.Uid)
			gid, _ := strconv.Atoi(found.Gid)
			return account{uid, gid}
		}
	}
	return ownerOrUnused(folder, taken...)
}

// ownerOrUnused keeps a process's user from one start to the next without adding one to the
// machine: it is whoever owns the folder. A new one comes from a range that systemd leaves free.
func ownerOrUnused(folder string, taken ...int) account {
	var stat unix.Stat_t
	if unix.Lstat(folder, &stat) == nil && stat.Uid != 0 && !slices.Contains(taken, int(stat.Uid)) {
		return account{int(stat.Uid), int(stat.Gid)}
	}
	const first, last = 60706, 61183
	for {
		id := first + rand.IntN(last-first+1)
		_, noUser := user.LookupId(strconv.Itoa(id))
		_, noGroup := user.LookupGroupId(strconv.Itoa(id))
		if noUser != nil && noGroup != nil && !slices.Contains(taken, id) {
			return account{id, id}
		}
	}
}
