package warden

import (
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
		if err := recordWhileStopped(home, "install", wire.Version); err != nil {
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

// recordWhileStopped journals what was done at the terminal. Its caller has claimed the home.
func recordWhileStopped(home layout.Home, action, subject string) error {
	book, err := journal.Open(home.Journal(), home.JournalAnchor(), accountsOf(home, account{os.Geteuid(), os.Getegid()}).worker.gid)
	if err != nil {
		return err
	}
	defer book.Close()
	return book.Add(wire.JournalLine{Actor: root.String(), Action: action, Subject: subject, Result: "ok"})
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
