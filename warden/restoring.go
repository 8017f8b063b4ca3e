package warden

import (
	"context"
	"errors"
	"fmt"
	"io"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/backup"
)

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
