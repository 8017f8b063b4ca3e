package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/disk"
	"aromba/warden/gate"
	"aromba/warden/state"
)

// leftFree is the room that a restore does not take.
const leftFree = 32 << 20

// An Owner is the user and group of one of Aromba's processes.
type Owner struct{ UID, GID int }

// A Restore puts a backup into a home, whose Warden must be kept from running meanwhile.
type Restore struct {
	Home          layout.Home
	Worker, Relay Owner
	// WithChat takes the backup's pairing and heartbeat. Without it the home keeps its own.
	WithChat bool
	// Announce is called when only the swap is left.
	Announce func() error
}

// Run leaves the home as it was if it fails. Past the point of no return, [Finish] ends its work.
func (r Restore) Run(ctx context.Context, from io.Reader) (restored wire.Restored, err error) {
	if restored.Backup, err = r.stage(ctx, from); err == nil {
		restored.Kept, err = r.keep(ctx)
	}
	if err == nil {
		err = r.Announce()
	}
	if err == nil {
		err = beginSwap(r.Home, restored.Kept)
	}
	if err != nil {
		return restored, errors.Join(fmt.Errorf("nothing was changed: %w", err), Finish(r.Home))
	}
	return restored, Finish(r.Home)
}

// stage makes each of the home's new parts where only root can reach it.
func (r Restore) stage(ctx context.Context, from io.Reader) (none wire.Backup, err error) {
	home := r.Home
	self := Owner{os.Geteuid(), os.Getegid()}
	owners := map[string]Owner{home.Mine(): self, home.Skills(): self, home.WorkerConfig(): r.Worker, home.WorkerData(): r.Worker,
		home.RelayConfig(): r.Relay, home.RelayData(): r.Relay}
	for folder := range owners {
		if err := os.MkdirAll(staged(home, folder), 0o700); err != nil {
			return none, err
		}
	}
	h, described, err := read(from, r.stageFile)
	if err != nil {
		return none, err
	} else if !r.WithChat {
		h.State.Pairing, h.State.Heartbeat, described.Paired, described.Heartbeat = state.Pairing{}, "", false, false
	}
	for folder, kept := range h.copies() {
		if err := checkSkill(ctx, staged(home, in(home, folder)), kept); err != nil {
			return none, fmt.Errorf("in the backup, %w; make a new one", err)
		}
	}
	// A home whose own files cannot be read is the one that most needs a restore.
	here, err := state.Load(home.WardenState())
	if err != nil {
		here, _ = state.Load(staged(home, home.WardenState()))
	}
	hosts, _ := gate.Load(home.NetworkFile())
	now, err := here.Edit(staged(home, home.WardenState()), h.arrive)
	if err != nil {
		return none, err
	}
	_, err = mergeHosts(h.Hosts, hosts, described.Paired).With(staged(home, home.NetworkFile()), "", gate.Host{})
	for folder, owner := range owners {
		err = errors.Join(err, handOver(staged(home, folder), owner))
	}
	if !described.Paired {
		err = errors.Join(err, os.RemoveAll(staged(home, home.RelayConfig())), os.RemoveAll(staged(home, home.RelayData())))
	}
	described.Step = now.Ladder.Step
	return described, err
}

func (r Restore) stageFile(name string, size int64, content io.Reader) error {
	path, mode := staged(r.Home, in(r.Home, name)), fs.FileMode(0o600)
	if manifests.Within(name, top.Skills()) {
		mode = 0o444
		if filepath.Base(filepath.Dir(name)) == layout.SkillAssets {
			mode = 0o555
		}
	} else if app, _ := appOf(name); app != "" {
		path = filepath.Join(stagedApps(r.Home), app, filepath.Base(name))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if room, _ := disk.Room(filepath.Dir(path)); size+leftFree > room {
		return explained{fmt.Errorf("the disk of %s has no room for the backup; free some, and try again", in(r.Home, filepath.Dir(name)))}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}

// handOver gives a staged folder to its user, who cannot reach it before the swap.
func handOver(folder string, owner Owner) error {
	return filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		return cmp.Or(err, os.Lchown(path, owner.UID, owner.GID))
	})
}
