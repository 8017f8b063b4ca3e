package release

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"aromba/manifests"
)

// Percents are the shares of servers that a release reaches, a [StageLength] apart.
var Percents = []int{1, 10, 100}

const StageLength = 24 * time.Hour

// A Pace says what moves a release to its next stage.
type Pace string

const (
	Timed   Pace = "timed"   // each server's own clock
	Watched Pace = "watched" // "aromba-release serve"
	Halted  Pace = "halted"  // nothing, and no more servers take it
)

// A Stage is how far a release has come.
type Stage struct {
	Percent int
	Since   time.Time
	Pace    Pace
}

// Next returns the stage after this one, which is itself at the end.
func (s Stage) Next(since time.Time) Stage {
	if next := slices.Index(Percents, s.Percent) + 1; next < len(Percents) {
		s.Percent, s.Since = Percents[next], since
	}
	return s
}

// A Rollout holds stages by version. It is unsigned, since the host that moves it holds no key. So
// it can only hold back or bring forward what a manifest offers.
type Rollout map[string]Stage

// Stage returns where a release stands. One that the rollout does not name goes by the clock.
func (r Rollout) Stage(release Release, now time.Time) Stage {
	stage, named := r[release.Version]
	if !named {
		stage = Stage{Percents[0], release.Published, Timed}
	}
	for range Percents {
		if due := stage.Since.Add(StageLength); stage.Pace == Timed && !now.Before(due) {
			stage = stage.Next(due)
		}
	}
	return stage
}

// Text returns the content of [RolloutFile].
func (r Rollout) Text() (text []byte) {
	for _, version := range slices.SortedFunc(maps.Keys(r), Compare) {
		text = fmt.Appendf(text, "%s %d%% %s %s\n", version, r[version].Percent, moment(r[version].Since), r[version].Pace)
	}
	return text
}

// ParseRollout reads [RolloutFile]. Where the host has none, the text is empty. On an error nothing
// may be installed, since the file may have been meant to halt.
func ParseRollout(text []byte) (Rollout, error) {
	if len(text) > MaxText {
		return nil, tooLong("rollout")
	}
	rollout := Rollout{}
	for line := range strings.Lines(manifests.Tidy(string(text))) {
		if line = strings.Join(strings.Fields(line), " "); line == "" {
			continue
		}
		var version string
		var stage Stage
		fmt.Sscanf(line, "%s %d%% %v %s", &version, &stage.Percent, (*moment)(&stage.Since), &stage.Pace)
		_, twice := rollout[version]
		isStage := slices.Contains(Percents, stage.Percent) && slices.Contains([]Pace{Timed, Watched, Halted}, stage.Pace)
		if twice || !IsVersion(version) || !isStage || string(Rollout{version: stage}.Text()) != line+"\n" {
			return nil, refuse("the rollout has a line that is not a release's one stage, %.60q", line)
		}
		rollout[version] = stage
	}
	return rollout, nil
}

// A Server is what the choice of a release depends on. None of it leaves the server.
type Server struct {
	Version string
	// Install is [Memory.Install].
	Install    string
	RolledBack []string
	// Eager is for an owner who asks for an update, and need not wait for the server's turn. A halt still holds.
	Eager bool
}

// A Choice holds the newest releases that have reached a server. Either may be nil.
type Choice struct {
	// Patch installs itself.
	Patch *Release
	// Ask is a minor or major version, which needs the owner's yes.
	Ask *Release
}

// Choose never returns the server's own version, an older one, or one that it has rolled back.
func (s Server) Choose(manifest Manifest, rollout Rollout, now time.Time) (choice Choice) {
	for _, release := range slices.Backward(manifest.Releases) {
		stage := rollout.Stage(release, now)
		switch {
		case !IsVersion(s.Version), Compare(release.Version, s.Version) <= 0, slices.Contains(s.RolledBack, release.Version):
		case stage.Pace == Halted, !s.Eager && s.place(release.Version) >= stage.Percent:
		case IsPatch(s.Version, release.Version):
			choice.Patch = &release
		default:
			choice.Ask = &release
		}
	}
	return choice
}

// place is from 0 to 99. It differs by version, so that no server always goes first.
func (s Server) place(version string) int {
	hash := sha256.Sum256([]byte(s.Install + " " + version))
	return int(binary.BigEndian.Uint64(hash[:]) % 100)
}
