package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"aromba/sdk"
)

func init() {
	sdk.Watcher("bans", "Alerts when fail2ban bans far more than usual, or an address that has logged in", 5*time.Minute, watchBans)
}

const (
	// The log is read, since fail2ban-client takes a tenth of a second to start.
	banLog = "/var/log/fail2ban.log"
	// banLine does not fit "Restore Ban", which every restart writes for each old one.
	banLine = `^\S+ \S+ fail2ban\.actions\s*\[\d+\]: NOTICE\s+\[(?P<jail>[^\]]+)\] Ban (?P<address>\S+)`

	// A surge is so many times the usual number of bans, once that is known.
	surgeFactor = 5
	banLearning = 24.0 // hours
	banMemory   = 7 * day
)

var bannedFriends = crowd{subject: "many", text: "fail2ban has banned %d addresses that have logged in here before: %s. Their users may be locked out for a while."}

// bansState has sums that fade: Recent within about an hour, and the others within banMemory.
type bansState struct {
	From   string    `json:"from,omitempty"`
	Looked time.Time `json:"looked,omitzero"`
	Recent float64   `json:"recent,omitempty"`
	Bans   float64   `json:"bans,omitempty"`
	Hours  float64   `json:"hours,omitempty"`
}

func watchBans(server *sdk.Server, state bansState) (bansState, error) {
	now := server.Now()
	if state.From == "" {
		state = bansState{From: sdk.FromEnd, Looked: now}
	}
	tally, err := scanOn(server, sdk.Scan{Path: banLog, From: state.From, Filter: sdk.Filter{Pattern: banLine}, By: []string{"jail", "address"}, Top: 1000})
	if closedToUser(err) {
		return bansState{}, nil
	} else if err != nil {
		return state, err
	}
	passed, bans := max(now.Sub(state.Looked), 0), float64(tally.Lines)
	fade := math.Exp(-float64(passed) / float64(banMemory))
	// After a pause, only an hour's share of what has piled up is recent.
	state.Recent = state.Recent*math.Exp(-passed.Hours()) + bans/max(passed.Hours(), 1)
	state.Bans = state.Bans*fade + bans
	state.Hours = state.Hours*fade + passed.Hours()
	state.From, state.Looked = tally.Next, now
	server.Metric(sdk.Metric{Name: "bans", Subject: "fail2ban", Value: math.Round(state.Recent), Unit: "an hour"})

	if usual := state.Bans / state.Hours; state.Hours >= banLearning {
		surge := max(server.NumberSetting("bans", math.Inf(1)), surgeFactor*usual)
		if state.Recent >= surge || server.Alerting("fail2ban") && state.Recent >= surge/2 {
			server.Alert(sdk.Alert{Subject: "fail2ban", Chart: "bans", Recovery: "fail2ban's bans are back to their usual number.",
				Text: fmt.Sprintf("fail2ban is banning about %d addresses an hour, far more than usual. Someone is probably guessing passwords from many machines, and being turned away.",
					roughly(int64(state.Recent)))})
		}
	}

	var known loginsState
	server.Recall(loginsWatcher, &known)
	var friends []trouble
	for _, ban := range tally.Groups {
		if len(ban.Key) == 2 && slices.Contains(known.Networks, networkOf(ban.Key[1])) {
			jail, address := shortName(ban.Key[0]), shortName(ban.Key[1])
			friends = append(friends, trouble{address, sdk.Alert{Subject: "ban " + address + " " + jail, Once: true,
				Text: fmt.Sprintf("fail2ban has banned %s from %q, though that address has logged in here before. You or a colleague may be locked out for a while.", address, jail)}})
		}
	}
	bannedFriends.raise(server, friends)
	return state, nil
}
