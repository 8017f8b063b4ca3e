package warden

import (
	"context"
	"errors"
	"fmt"
	"io"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/backup"
	"aromba/warden/journal"
)

// Restore replaces what is set up in a home with a backup, which [backup.Pack] has made of any other.
// The home's Warden must not be running.
func Restore(ctx context.Context, home layout.Home, from io.Reader, withChat bool) (wire.Restored, error) {
	users, lock, err := claimHome(home)
	if errors.Is(err, ErrRunning) {
		return wire.Restored{}, fmt.Errorf("nothing was changed, since Aromba is running in %s; stop it first", home)
	} else if err != nil {
		return wire.Restored{}, err
	}
	defer lock.Close()
	announce := func() error {
		book, err := journal.Open(home.Journal(), home.JournalAnchor(), users.worker.gid)
		if err != nil {
			return err
		}
		defer book.Close()
		return book.Add(wire.JournalLine{Actor: root.String(), Action: "restore", Result: "ok"})
	}
	return backup.Restore{Home: home, WithChat: withChat, Announce: announce,
		Worker: backup.Owner{UID: users.worker.uid, GID: users.worker.gid}, Relay: backup.Owner{UID: users.relay.uid, GID: users.relay.gid}}.Run(ctx, from)
}
