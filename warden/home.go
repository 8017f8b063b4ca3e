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
	"aromba/warden/backup"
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
	// Until a restore has ended, the folders that tell the users may be away.
	if err = backup.Finish(home); err == nil {
		users = accountsOf(home, self)
		err = makeFolders(home, users.folders(home))
	}
	if err != nil {
		lock.Close()
	}
	return users, lock, err
}

func accountsOf(home layout.Home, self account) accounts {
	users := accounts{self, self, self, self}
	if self.uid == 0 {
		users.worker = accountFor(home, layout.WorkerUser, home.WorkerData())
		users.dashboard = accountFor(home, layout.DashboardUser, home.DashboardData(), users.worker.uid)
		users.relay = accountFor(home, layout.RelayUser, home.RelayData(), users.worker.uid, users.dashboard.uid)
	}
	return users
}

// A homeFolder is one that the Warden makes, and the doctor checks.
type homeFolder struct {
	path  string
	owner account
	mode  os.FileMode
}

func (users accounts) folders(home layout.Home) []homeFolder {
	return []homeFolder{
		{home.WardenData(), users.root, 0o700},
		{home.WardenConfig(), users.root, 0o700},
		{home.Mine(), users.root, 0o700},
		{home.Sockets(), users.root, 0o755},
		{home.Journal(), account{users.root.uid, users.worker.gid}, 0o750},
		{home.WorkerConfig(), users.worker, 0o700},
		{home.WorkerData(), users.worker, 0o700},
		{home.DashboardData(), users.dashboard, 0o700},
		{home.AppManifests(), account{users.root.uid, users.appsGroup(home)}, os.ModeSetgid | 0o770},
	}
}

// appsGroup shares the apps' manifests with the dashboard. A private home adds no group to the machine.
func (users accounts) appsGroup(home layout.Home) int {
	if group, err := user.LookupGroup(layout.AppsGroup); err == nil && home == layout.Installed {
		gid, _ := strconv.Atoi(group.Gid)
		return gid
	}
	return users.dashboard.gid
}

// relaysFolders are there only while the relay is wanted.
func (users accounts) relaysFolders(home layout.Home) []homeFolder {
	return []homeFolder{{home.RelayConfig(), users.relay, 0o700}, {home.RelayData(), users.relay, 0o700}}
}

// A homeDoor is the socket of one kind of caller.
type homeDoor struct {
	path   string
	caller caller
	user   account
}

func (users accounts) doors(home layout.Home) []homeDoor {
	return []homeDoor{
		{home.WardenForRoot(), root, users.root},
		{home.WardenForWorker(), worker, users.worker},
		{home.WardenForDashboard(), dashboard, users.dashboard},
	}
}

func makeFolders(home layout.Home, folders []homeFolder) (err error) {
	for _, folder := range folders {
		err = errors.Join(err, makeFolder(home, folder.path, folder.owner, folder.mode))
	}
	return err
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

const firstSpare, lastSpare = 60706, 61183

func isSpare(id uint32) bool { return firstSpare <= id && id <= lastSpare }

// ownerOrUnused keeps a process's user from one start to the next without adding one to the
// machine: it is whoever owns the folder. A new one comes from a range that systemd leaves free.
func ownerOrUnused(folder string, taken ...int) account {
	var stat unix.Stat_t
	if unix.Lstat(folder, &stat) == nil && stat.Uid != 0 && !slices.Contains(taken, int(stat.Uid)) {
		return account{int(stat.Uid), int(stat.Gid)}
	}
	for {
		id := firstSpare + rand.IntN(lastSpare-firstSpare+1)
		_, noUser := user.LookupId(strconv.Itoa(id))
		_, noGroup := user.LookupGroupId(strconv.Itoa(id))
		if noUser != nil && noGroup != nil && !slices.Contains(taken, id) {
			return account{id, id}
		}
	}
}
