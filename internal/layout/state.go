package layout

import (
	"fmt"
	"os"
	"time"
)

// SettledState is the Warden's state in a home that has had its first scan just now, and is past
// its probation. A throwaway instance starts from it, since it looks after no server.
func SettledState() []byte {
	return fmt.Appendf(nil, `{"format": 1, "survey": {"at": %q}}`, time.Now().Format(time.RFC3339))
}

// Settle gives a home that has never been started the [SettledState].
func (h Home) Settle() error {
	if err := os.MkdirAll(h.WardenData(), 0o755); err != nil {
		return err
	}
	return os.WriteFile(h.WardenState(), SettledState(), 0o600)
}

// IsUsed reports whether anything has been set up in a home, even if its state has been lost since.
func (h Home) IsUsed() bool {
	_, noState := os.Lstat(h.WardenState())
	_, noJournal := os.Lstat(h.JournalAnchor())
	return noState == nil || noJournal == nil
}
