package serve

import (
	"fmt"
	"math"
	"time"

	"aromba/internal/release"
)

// lastWatch is for how long a release that has reached all servers can still be halted by reports.
const lastWatch = 3 * release.StageLength

// tooMany returns how many servers must report to halt a stage, where expected would on an ordinary
// day. That is twice as many, and then more than chance explains.
func tooMany(expected float64) int { return int(2*expected+3*math.Sqrt(expected)) + 3 }

// moveRollout takes the time of a move from the clock alone, so no report can bring one forward.
func (h *Host) moveRollout(now time.Time) error {
	watching := map[string]bool{}
	var moves []string
	err := h.site.Move(now, func(offered release.Release, stage release.Stage) release.Stage {
		version, next := offered.Version, stage.Next(now)
		if stage.Pace == release.Halted || next == stage && now.Sub(stage.Since) >= lastWatch {
			return stage
		}
		watching[version] = true
		reporting, expected := h.tally.reporting(version, stage.Since), h.tally.ordinary()*float64(stage.Percent)/100
		switch {
		case reporting >= tooMany(expected):
			stage.Pace = release.Halted
			moves = append(moves, fmt.Sprintf(`halted %s at %d%%: %d servers reported, where an ordinary day has %.1f; `+
				`see the totals, and then "withdraw" or "rollout resume"`, version, stage.Percent, reporting, expected))
			return stage
		// A start forgets who has reported, so a stage is watched for a whole day after one.
		case next != stage && min(now.Sub(stage.Since), now.Sub(h.started)) >= release.StageLength:
			stage = next
			moves = append(moves, fmt.Sprintf("%s now reaches %d%% of servers", version, next.Percent))
		}
		stage.Pace = release.Watched
		return stage
	})
	if err != nil {
		return err
	}
	h.watching = watching
	for _, move := range moves {
		h.log.Print(move)
	}
	return nil
}
