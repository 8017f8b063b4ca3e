package backup

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/warden/gate"
	"aromba/warden/state"
)

// leaving returns the owner's decisions, without what was only true of the server that they were made on.
func leaving(old *state.State) state.State {
	s := state.State{Format: old.Format, Skills: old.Skills, Chores: map[string]state.Chore{}, Guard: old.Guard, Heartbeat: old.Heartbeat,
		Zone: old.Zone, DailyCap: old.DailyCap, Prod: state.Prod{On: old.Prod.On}, Ladder: wire.Ladder{Step: min(old.Ladder.Step, wire.Cut)},
		Receipts: state.Receipts{At: old.Receipts.At, Off: old.Receipts.Off, Reached: old.Receipts.Reached, Tips: old.Receipts.Tips}}
	for _, path := range old.Fences {
		s.SetFence(path, state.Fence{Why: old.Fenced[path].Why})
	}
	s.Lifted, s.Occasions = old.Lifted, old.Occasions
	s.Dashboard.Users = old.Dashboard.Users
	for name, chore := range old.Chores {
		// A rehearsal showed what it would do to another server's files.
		chore.Seen, chore.Rehearsed, chore.Asked, chore.Failing = "", state.Rehearsal{}, time.Time{}, false
		s.Chores[name] = chore
	}
	if old.Pairing.Owner.ID != 0 {
		s.Pairing = old.Pairing
	}
	return s
}

// arrive changes the state of the home that is restored into. It lifts none of that home's guards,
// and does not leave it without a PIN or a chat that it had.
func (h head) arrive(s *state.State) {
	came := h.State
	s.Skills, s.Chores, s.Zone, s.DailyCap = came.Skills, came.Chores, came.Zone, came.DailyCap
	s.Receipts.At, s.Receipts.Off, s.Receipts.Reached, s.Receipts.Tips = came.Receipts.At, came.Receipts.Off, came.Receipts.Reached, came.Receipts.Tips
	if came.Guard.Name() != "" {
		s.Guard = came.Guard
	}
	if len(came.Dashboard.Users) > 0 {
		s.Dashboard.Users = came.Dashboard.Users
	}
	if came.Pairing.Exists() {
		s.Pairing = came.Pairing
	}
	s.Heartbeat = cmp.Or(came.Heartbeat, s.Heartbeat)
	s.Lifted, s.Occasions = slices.Clone(came.Lifted), came.Occasions
	fenced := map[string]state.Fence{}
	maps.Copy(fenced, came.Fenced)
	for _, path := range s.Fences {
		fenced[path] = s.Fenced[path]
	}
	for path, fence := range fenced {
		s.SetFence(path, fence)
	}
	// Whatever was behind a step may have come along.
	if came.Ladder.Step > s.Ladder.Step {
		s.Ladder = wire.Ladder{Step: came.Ladder.Step, Why: "It stood at this step when the backup was made."}
	}
	s.Prod.On = s.Prod.On || came.Prod.On
	s.Survey, s.Timetable, s.Probation, s.ProbationEndedEarly, s.Ladder.Quiet = state.Survey{}, nil, true, false, 0
}

// travels reports whether the owner chose the host of a purpose.
func travels(purpose string, withChat bool) bool {
	return purpose == wire.ForModel || purpose == wire.ForSecondModel || strings.HasPrefix(purpose, gate.ForDocs) ||
		strings.HasPrefix(purpose, wire.ForCalendar) || strings.HasPrefix(purpose, wire.ForProduct) || purpose == gate.ForRelay && withChat
}

// mergeHosts takes the hosts that travel from one list, and the rest from another.
func mergeHosts(came, here gate.List, withChat bool) gate.List {
	merged := gate.List{}
	for purpose, host := range here {
		if !travels(purpose, withChat) {
			merged[purpose] = host
		}
	}
	for purpose, host := range came {
		if travels(purpose, withChat) {
			merged[purpose] = host
		}
	}
	return merged
}
