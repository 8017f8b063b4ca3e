package warden

import (
	"context"
	"errors"
	"os"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/integrity"
	"aromba/warden/journal"
	"aromba/warden/policy"
	"aromba/warden/state"
	"aromba/warden/undo"
)

// NoteInstall journals an install, writes policy.toml, and takes a Disarm back to Cut. The home's Warden must not be running.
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
