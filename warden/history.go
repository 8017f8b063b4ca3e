package warden

import (
	"maps"
	"slices"
	"strings"

	"aromba/internal/wire"
)

const maxDeeds = 1000

// deedKinds are the journal's actions that change the machine, by what a skill knows them as.
var deedKinds = map[string]string{"chore.run": "run", "action": "action", "undo": "undo",
	string(wire.ApplyApp): "action", string(wire.DeployApp): "action", string(wire.RollBackApp): "action", string(wire.RestartApp): "action", string(wire.StopApp): "action"}

// listDeeds gives a skill its view of the journal: no reads, no refusals, and not who asked.
func (c *call) listDeeds(ask wire.Period) (history wire.History, err error) {
	if err := c.grant.Has("history", c.grant.Manifest.Permissions.History); err != nil {
		return history, err
	}
	for line, err := range c.journal.Between(c.ctx, ask.Since, ask.Until, slices.Collect(maps.Keys(deedKinds))...) {
		if err != nil {
			return wire.History{}, err
		}
		deed := wire.Deed{Time: line.Time, Kind: deedKinds[line.Action], Subject: line.Subject, Failed: line.Result != "ok"}
		// An app's change has one line, with its result.
		verb, isOfApp := strings.CutPrefix(line.Action, "app.")
		if isOfApp {
			deed.Subject = "aromba app " + verb + " " + deed.Subject
		}
		if deed.Kind == "run" || !deed.Failed || isOfApp && line.Result == string(wire.Failed) {
			history.Deeds = append(history.Deeds, deed)
		} else if line.Result != string(wire.Refused) && !isOfApp {
			markFailed(history.Deeds, deed)
		}
		if len(history.Deeds) > maxDeeds {
			history.Deeds, history.More = history.Deeds[1:], true
		}
	}
	return history, nil
}

// markFailed finds the line that announced a deed, since its failure is journaled apart.
func markFailed(deeds []wire.Deed, failed wire.Deed) {
	for i, deed := range slices.Backward(deeds) {
		if deed.Kind == failed.Kind && deed.Subject == failed.Subject {
			deeds[i].Failed = true
			return
		}
	}
}
