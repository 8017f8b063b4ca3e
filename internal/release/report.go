package release

import (
	"bytes"
	"encoding/json"

	"aromba/internal/wire"
	"aromba/manifests"
)

// MaxReport is the most that a report takes, in bytes.
const MaxReport = 256

// PublishersFreeze is the trigger of a step that a [Freeze] caused. It counts against no release.
const PublishersFreeze = "publisher"

// A Report is all that a server ever tells the publisher, and only if its owner turned reports on.
type Report struct {
	Step wire.Rung `json:"step"`
	// Trigger is a kind, in a few fixed words: never a path, a name or a command.
	Trigger string `json:"trigger"`
	// Version is the one that ran when the trigger came.
	Version string `json:"version"`
	// Install is [Memory.Install].
	Install string `json:"install"`
}

var (
	triggerPattern = manifests.LazyPattern(`^[A-Za-z][A-Za-z '_-]{0,39}$`)
	installPattern = manifests.LazyPattern(`^[0-9a-f]{32}$`)

	errReport = wire.Errorf(wire.Invalid, "this is not a report; send a step, a trigger, a version and an install id, and nothing else")
)

// Encode returns the body to post. It refuses a report in which anything else could hide.
func (r Report) Encode() ([]byte, error) {
	if r.Step < wire.Calm || r.Step > wire.Disarm || !triggerPattern().MatchString(r.Trigger) ||
		!IsVersion(r.Version) || !installPattern().MatchString(r.Install) {
		return nil, errReport
	}
	return json.Marshal(r)
}

// ParseReport takes only what [Report.Encode] returns.
func ParseReport(body []byte) (report Report, err error) {
	if len(body) > MaxReport || json.Unmarshal(body, &report) != nil {
		return Report{}, errReport
	}
	if again, err := report.Encode(); err != nil || !bytes.Equal(again, bytes.TrimSpace(body)) {
		return Report{}, errReport
	}
	return report, nil
}
