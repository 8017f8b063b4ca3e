package warden

import (
	"context"
	"errors"
	"fmt"
	"io"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/backup"
	"aromba/warden/state"
)

// BackUp writes a backup of a home, whether or not it is running. A journal that cannot be written
// does not stop it, since that may be why the owner is leaving.
func BackUp(ctx context.Context, home layout.Home, to io.Writer) error {
	if err := backup.Pack(ctx, home, to); err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(ctx, usualTime)
	defer stop()
	if _, err := wire.NoteBackup.Send(ctx, wire.NewClient(home.WardenForRoot()), wire.None{}); errors.Is(err, wire.ErrDown) {
		whileStopped(home, func(*state.State) error { return recordWhileStopped(home, string(wire.NoteBackup), "") })
	}
	return nil
}

// noteBackup is asked only for its line in the journal.
func (c *call) noteBackup(none wire.None) (wire.None, error) { return none, nil }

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
	announce := func() error { return recordWhileStopped(home, "restore", "") }
	return backup.Restore{Home: home, WithChat: withChat, Announce: announce,
		Worker: backup.Owner{UID: users.worker.uid, GID: users.worker.gid}, Relay: backup.Owner{UID: users.relay.uid, GID: users.relay.gid}}.Run(ctx, from)
}
