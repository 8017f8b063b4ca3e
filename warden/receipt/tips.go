package receipt

import (
	"fmt"
	"slices"

	"aromba/internal/wire"
	"aromba/warden/state"
	"aromba/warden/undo"
)

// firstWeek is how many receipts introduce something.
const firstWeek = 7

// CodeTip is the tip that comes with a button.
const CodeTip = "code"

// A Setup is what the tips go by, beside the saved state.
type Setup struct {
	// System is set while the system skill is on, and Model once there is one.
	System, Model bool
	// UTC is set if that is the server's own zone, where few owners live.
	UTC bool
}

// Tip returns the name and the words of the one thing that the next receipt introduces, if any.
func Tip(saved *state.State, setup Setup) (name, words string) {
	if saved.Receipts.Reached >= firstWeek || saved.Ladder.Step >= wire.Freeze {
		return "", ""
	}
	for _, tip := range []struct {
		name   string
		useful bool
		words  string
	}{
		{CodeTip, !saved.Guard.HasCode() && saved.Pairing.Group == "", "A code from an authenticator app can approve what cannot be undone. /security sets one up."},
		{"zone", saved.Zone == "" && setup.UTC, "Times here are in UTC. /timezone and your city changes that."},
		{"fence", len(saved.Fences) == 0, "/fence and a path puts your data out of Aromba's reach."},
		{"backups", setup.System && len(saved.Skills["system"].Settings["backups"]) == 0, `Aromba can say when backups stop: "aromba skill set system backups FOLDER".`},
		{"heartbeat", saved.Heartbeat == "", `A dead server cannot say so. "aromba heartbeat" lets another service notice.`},
		{"model", !setup.Model, `With a model you can ask in plain words. "aromba key" sets one.`},
		{"changes", setup.System, "/changes lists what changed on the server in the last day."},
		{"chart", setup.System, "/chart disk 7d draws the week."},
		{"quiet", setup.System && saved.Pairing.Exists(), "/alerts quiet 23-7 lets only critical alerts through at night."},
		{"undo", true, fmt.Sprintf("/undo puts back the files that a chore changed, for %d days.", undo.KeptDays)},
	} {
		if tip.useful && !slices.Contains(saved.Receipts.Tips, tip.name) {
			return tip.name, tip.words
		}
	}
	return "", ""
}
