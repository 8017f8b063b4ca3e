package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

func init() {
	sdk.Watcher("updates", "Alerts when security updates have waited for days, or a reboot is needed", 15*time.Minute, watchUpdates)
}

const mostUpdates = 500

type updatesState struct {
	// Sign changes whenever apt's answer could.
	Sign    string           `json:"sign,omitempty"`
	Waiting []securityUpdate `json:"waiting,omitempty"`
}

type securityUpdate struct {
	Package   string    `json:"package"`
	Installed string    `json:"installed"`
	Since     time.Time `json:"since"`
}

func watchUpdates(server *sdk.Server, state updatesState) (updatesState, error) {
	if err := errors.Join(state.refresh(server), checkReboot(server)); err != nil {
		return state, err
	}
	// unattended-upgrades comes by once a day, and should have its turn.
	patience := time.Duration(server.NumberSetting("updates_days", 0) * float64(day))
	var names []string
	var longest time.Duration
	for _, update := range state.Waiting {
		if waited := server.Now().Sub(update.Since); waited >= patience {
			names = appendNew(names, update.Package)
			longest = max(longest, waited)
		}
	}
	if names != nil {
		server.Alert(sdk.Alert{Subject: "security updates", After: 1, Fix: fix("security-updates"), Recovery: "No security update is overdue any more.",
			Text: fmt.Sprintf("This server has not installed %s, first seen %s ago: %s.", phrase.Count(len(names), "security update"), phrase.Span(longest), someOf(names))})
	}
	return state, nil
}

// refresh asks apt, which takes seconds, only after its lists or the installed packages have changed.
func (s *updatesState) refresh(server *sdk.Server) error {
	sign, settled := "", true
	for _, place := range []string{"/var/lib/dpkg/status", "/var/lib/apt/lists"} {
		tree, err := server.Measure(sdk.Measure{Path: place})
		if errors.Is(err, sdk.ErrMissing) {
			*s = updatesState{}
			return nil
		} else if err != nil {
			return err
		}
		sign += fmt.Sprint(tree.Newest.Unix(), " ", tree.Bytes, " ")
		settled = settled && server.Now().Sub(tree.Newest).Abs() > time.Minute
	}
	if sign == s.Sign {
		return nil
	}
	waiting, err := wholeTable(server, parseSecurityUpdates, "apt", "list", "--upgradable")
	if err != nil {
		return err
	}
	waiting = first(waiting, mostUpdates)
	for i, update := range waiting {
		waiting[i].Since = server.Now().Truncate(time.Second)
		if at := slices.IndexFunc(s.Waiting, func(known securityUpdate) bool {
			return known.Package == update.Package && known.Installed == update.Installed
		}); at >= 0 {
			waiting[i].Since = s.Waiting[at].Since
		}
	}
	// A further change within the same second would leave the sign as it is.
	*s = (updatesState{Waiting: waiting})
	if settled {
		s.Sign = sign
	}
	return nil
}

// parseSecurityUpdates picks lines such as
//
//	libc6/jammy-updates,jammy-security 2.35 amd64 [upgradable from: 2.34]
func parseSecurityUpdates(text string) (updates []securityUpdate, _ unread) {
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 3 {
			if name, suites, _ := strings.Cut(fields[0], "/"); strings.Contains(suites, "-security") {
				updates = append(updates, securityUpdate{Package: name, Installed: strings.TrimSuffix(fields[len(fields)-1], "]")})
			}
		}
	}
	return updates, unread{}
}

func checkReboot(server *sdk.Server) error {
	if _, err := printed(server, "cat", "/run/reboot-required"); errors.Is(err, sdk.ErrMissing) {
		return nil
	} else if err != nil {
		return err
	}
	text := "The server needs a reboot to finish an update"
	if packages, _ := printed(server, "cat", "/run/reboot-required.pkgs"); packages != "" {
		text += " of " + someOf(slices.Compact(slices.Sorted(strings.FieldsSeq(packages))))
	}
	server.Alert(sdk.Alert{Subject: "reboot", Text: text + ". Until then it runs the old version.", Fix: fix("reboot"), Recovery: "The server no longer needs a reboot."})
	return nil
}
