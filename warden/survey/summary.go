package survey

import (
	"fmt"
	"slices"

	"aromba/internal/wire"
	"aromba/warden/chore"
)

// maxListed is how many new fences a summary names.
const maxListed = 10

// Summary tells the owner of a scan, which it calls by name, as in "The first scan".
func Summary(name string, outcome wire.Survey) string {
	var added, standing, open []string
	for _, found := range outcome.Found {
		switch line := fmt.Sprintf("%s (%s)", found.Path, found.What); {
		case found.New:
			added = append(added, line)
		case found.Fenced:
			standing = append(standing, line)
		default:
			open = append(open, line)
		}
	}
	found := "found no data to fence"
	if len(outcome.Found) > 0 {
		found = "found data in " + wire.Count(len(outcome.Found), "place")
	}
	var text chore.Text
	text.Say("%s of this server looked at %s, and %s.", name, wire.Count(outcome.Files, "file"), found)
	text.ListUpTo(maxListed, "Now fenced, so that nothing in Aromba reads or changes it:", added)
	if len(added) > 0 {
		text.Say(`"aromba fence" lists the fences, and "aromba fence remove PATH" lifts one for good.`)
	}
	text.List("Fenced already:", standing)
	text.List("Left open:", open)
	if outcome.TurnedProdOn {
		text.Gap()
		text.List("Prod mode is now on, so every chore asks first. This looks like a server in use:", outcome.Prod.Why)
		text.Say(`"aromba prod off" turns it off, with the PIN.`)
	}
	gaps := outcome.Gaps
	if len(outcome.Elsewhere) > 0 {
		gaps = append(slices.Clone(gaps), "network and FUSE mounts: "+chore.Shown(some(outcome.Elsewhere)))
	}
	text.Gap()
	text.ListUpTo(len(gaps), `The scan did not cover these; "aromba fence PATH" protects any data there:`, gaps)
	return text.String()
}
