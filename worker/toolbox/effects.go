package toolbox

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/manifests"
)

const (
	maxMetrics   = 1000
	maxAlerts    = 100
	maxProposals = 3
	maxValues    = 32

	// In bytes: a name or a unit, a subject, and an alert's text or a proposal's value.
	maxName    = 100
	maxSubject = 500
	maxText    = 2000
)

// An audit notes the first thing that is wrong with a call's effects.
type audit struct {
	skill wire.Skill
	fault error
}

func checkEffects(skill wire.Skill, effects wire.Effects) error {
	a := audit{skill: skill}
	a.within(len(effects.Metrics), maxMetrics, "metrics")
	a.within(len(effects.Alerts), maxAlerts, "alerts")
	a.within(len(effects.Proposals), maxProposals, "proposals")
	for name := range effects.State {
		a.line(name, maxName, "name in its state")
	}
	for _, metric := range effects.Metrics {
		a.need(metric.Name != "", wire.Invalid, "returned a metric with no name; give it one")
		a.line(metric.Name, maxName, "metric's name")
		a.line(metric.Subject, maxSubject, "metric's subject")
		a.line(metric.Unit, maxName, "metric's unit")
	}
	for _, alert := range effects.Alerts {
		a.need(alert.Text != "", wire.Invalid, "returned an alert with no text; say what is wrong")
		a.line(alert.Subject, maxSubject, "alert's subject")
		a.within(len(alert.Text), maxText, "bytes in an alert's text")
		a.within(len(alert.Recovery), maxText, "bytes in an alert's recovery")
		a.line(alert.Chart, maxName, "alert's chart")
		if alert.Fix != nil {
			a.proposal(*alert.Fix)
		}
	}
	for _, proposal := range effects.Proposals {
		a.proposal(proposal)
	}
	return a.fault
}

func (a *audit) need(holds bool, kind wire.ErrorKind, format string, values ...any) {
	if !holds && a.fault == nil {
		a.fault = wire.Errorf(kind, "%s %s", a.skill.Name, fmt.Sprintf(format, values...))
	}
}

func (a *audit) within(count, most int, what string) {
	a.need(count <= most, wire.Limit, "returned %d %s, over the cap of %d; have it return less", count, what, most)
}

func (a *audit) line(text string, most int, what string) {
	a.need(len(text) <= most && manifests.IsLine(text), wire.Invalid, "returned a bad %s; make it one plain line of up to %d bytes", what, most)
}

func (a *audit) proposal(proposal wire.Proposal) {
	a.need(slices.Contains(a.skill.Chores, proposal.Chore) || a.skill.Apps && wire.IsAppAction(proposal.Chore), wire.Refused,
		"proposed %.40q, which is not one of its own chores; a skill can propose only what is in its chores folder", proposal.Chore)
	a.within(len(proposal.Values), maxValues, "values in a proposal")
	for name, value := range proposal.Values {
		a.line(name, maxName, "name in a proposal")
		a.line(value, maxText, "value in a proposal")
	}
}

func redactEffects(redactor *redact.Redactor, effects wire.Effects) (clean wire.Effects, count int, err error) {
	encoded, err := json.Marshal(effects)
	if err != nil {
		return clean, 0, err
	}
	// Decoding also gives each value of the state the spelling in which it is stored.
	encoded, count = redactor.JSON(encoded)
	err = json.Unmarshal(encoded, &clean)
	return clean, count, err
}

// propose has the Warden send the owner a card, and says how that went.
func (c *call) propose(ctx context.Context, proposal wire.Proposal) string {
	_, err := wire.ProposeChore.Send(ctx, c.warden, wire.ChoreRun{Name: proposal.Chore, Values: proposal.Values})
	switch isOfApp := wire.IsAppAction(proposal.Chore); {
	case isOfApp && err != nil:
		return wire.Sentence(err.Error())
	case isOfApp:
		return "Nothing changes until the card is answered."
	case err != nil:
		return fmt.Sprintf("The chore %s could not be proposed: %v.", proposal.Chore, err)
	}
	return fmt.Sprintf("The owner has been asked whether to run the chore %s.", proposal.Chore)
}
