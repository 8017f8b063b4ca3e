package warden

import (
	"errors"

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
		book, err := journal.Open(home.Journal(), home.JournalAnchor(), accountFor(home, layout.WorkerUser, home.WorkerData()).gid)
		if err != nil {
			return err
		}
		defer book.Close()
		if err := book.Add(wire.JournalLine{Actor: root.String(), Action: "install", Subject: wire.Version, Result: "ok"}); err != nil {
			return err
		}
		rendered := []byte(policy.Render())
		if err := layout.Save(home.PolicyFile(), rendered, 0o644); err != nil {
			return err
		}
		_, err = saved.Edit(home.WardenState(), func(s *state.State) {
			s.Integrity.Policy, s.Ladder.Step = integrity.Sum(rendered), min(s.Ladder.Step, wire.Cut)
		})
		return err
	})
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
