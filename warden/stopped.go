package warden

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/actions"
	"aromba/warden/backup"
	"aromba/warden/hosting"
	"aromba/warden/integrity"
	"aromba/warden/journal"
	"aromba/warden/policy"
	"aromba/warden/state"
	"aromba/warden/undo"
)

// What root's own commands do to a home without asking its Warden: install, uninstall, backup and restore.

// whileStopped gives an installer the state of a home, which it keeps any Warden from meanwhile.
func whileStopped(home layout.Home, work func(*state.State) error) error {
	_, lock, err := claimHome(home)
	if err != nil {
		return err
	}
	defer lock.Close()
	saved, err := state.Load(home.WardenState())
	if err != nil {
		return err
	}
	return work(saved)
}

// RenewBaseline takes a release as the one that is installed. The home's Warden must not be running.
func RenewBaseline(ctx context.Context, home layout.Home, release layout.Release) error {
	folder, err := filepath.EvalSymlinks(string(release)) // a baseline goes by the folder's own name
	if err != nil {
		return err
	}
	release = layout.Release(folder)
	hashes, err := baselineOf(ctx, home, release)
	if err != nil {
		return err
	}
	return whileStopped(home, func(saved *state.State) error {
		_, err := saved.Edit(home.WardenState(), func(s *state.State) { keepHashes(s, home, release, hashes) })
		return err
	})
}

// NoteInstall journals an install, writes policy.toml, takes a Disarm back to Cut, and lets the build name the release host.
// The home's Warden must not be running.
func NoteInstall(home layout.Home) error {
	return whileStopped(home, func(saved *state.State) error {
		if err := recordWhileStopped(home, wire.RootsLine{Action: "install", Subject: wire.Version}); err != nil {
			return err
		}
		rendered := []byte(policy.Render())
		if err := layout.Save(home.PolicyFile(), rendered, 0o644); err != nil {
			return err
		}
		_, err := saved.Edit(home.WardenState(), func(s *state.State) {
			s.Integrity.Policy, s.Ladder.Step = integrity.Sum(rendered), min(s.Ladder.Step, wire.Cut)
			s.Updates.Host = ""
		})
		return err
	})
}

// AddRootsLine journals what is done at the terminal, whether or not the home's Warden is running.
func AddRootsLine(ctx context.Context, home layout.Home, line wire.RootsLine) error {
	ctx, stop := context.WithTimeout(ctx, usualTime)
	defer stop()
	if _, err := wire.AddRootsLine.Send(ctx, wire.NewClient(home.WardenForRoot()), line); !errors.Is(err, wire.ErrDown) {
		return err
	}
	return whileStopped(home, func(*state.State) error { return recordWhileStopped(home, line) })
}

// recordWhileStopped journals what was done at the terminal. Its caller has claimed the home.
func recordWhileStopped(home layout.Home, line wire.RootsLine) error {
	book, err := journal.Open(home.Journal(), home.JournalAnchor(), accountsOf(home, account{os.Geteuid(), os.Getegid()}).worker.gid)
	if err != nil {
		return err
	}
	defer book.Close()
	return book.Add(rootsLine(line))
}

// FreeRuns removes all that undo has saved, on every filesystem. The home's Warden must not be running.
func FreeRuns(home layout.Home) error {
	store, _, err := undo.Open(home.Undo())
	if err != nil {
		return err
	}
	for _, run := range store.Runs() {
		err = errors.Join(err, store.Free(run))
	}
	return err
}

// RenewDecoys replaces a home's decoys with new ones. Its Warden must not be running.
func RenewDecoys(home layout.Home) error {
	return whileStopped(home, func(saved *state.State) error {
		if err := saved.Decoys.Files.Remove(); err != nil {
			return err
		}
		_, err := withNewDecoys(home, saved)
		return err
	})
}

// RemoveDecoys removes a home's decoys and the folders made for them. Its Warden must not be running.
func RemoveDecoys(home layout.Home) error {
	return whileStopped(home, func(saved *state.State) error {
		if err := saved.Decoys.Files.Remove(); err != nil {
			return err
		}
		_, err := saved.Edit(home.WardenState(), func(s *state.State) { s.Decoys = state.Decoys{} })
		return err
	})
}

// CloseDashboard is "aromba dashboard off" for an uninstall. The home's Warden must not be running.
func CloseDashboard(home layout.Home) error {
	if !actions.HoldsDashboardPort() {
		return nil
	}
	host, err := hosting.Open(home)
	if err != nil {
		return err
	}
	// A state that cannot be read must not keep Aromba on the machine.
	whileStopped(home, func(saved *state.State) error {
		_, err := saved.Edit(home.WardenState(), dashboardOff)
		return err
	})
	return closeDashboard(context.Background(), home, host, root.String())
}

// BackUp writes a backup of a home, whether or not it is running. A journal that cannot be written
// does not stop it, since that may be why the owner is leaving.
func BackUp(ctx context.Context, home layout.Home, to io.Writer) error {
	if err := backup.Pack(ctx, home, to); err != nil {
		return err
	}
	AddRootsLine(ctx, home, wire.RootsLine{Action: "backup"})
	return nil
}

// Restore replaces what is set up in a home with a backup, which [BackUp] has made of any other.
// The home's Warden must not be running.
func Restore(ctx context.Context, home layout.Home, from io.Reader, withChat bool) (wire.Restored, error) {
	users, lock, err := claimHome(home)
	if errors.Is(err, ErrRunning) {
		return wire.Restored{}, fmt.Errorf("nothing was changed, since Aromba is running in %s; stop it first", home)
	} else if err != nil {
		return wire.Restored{}, err
	}
	defer lock.Close()
	announce := func() error { return recordWhileStopped(home, wire.RootsLine{Action: "restore"}) }
	return backup.Restore{Home: home, WithChat: withChat, Announce: announce,
		Worker: backup.Owner{UID: users.worker.uid, GID: users.worker.gid}, Relay: backup.Owner{UID: users.relay.uid, GID: users.relay.gid}}.Run(ctx, from)
}
