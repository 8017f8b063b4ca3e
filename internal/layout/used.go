package layout

import "os"

// IsUsed reports whether anything has been set up in a home, even if its state has been lost since.
func (h Home) IsUsed() bool {
	_, noState := os.Lstat(h.WardenState())
	_, noJournal := os.Lstat(h.JournalAnchor())
	return noState == nil || noJournal == nil
}
