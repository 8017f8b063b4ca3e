package chat

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/worker/toolbox"
)

// status lets each skill that has a status command speak, and then speaks for Aromba.
func (e exchange) status([]string) (string, error) {
	var parts []string
	for skill := range toolbox.OursFirst(e.skills) {
		if slices.ContainsFunc(skill.Offer.Commands, func(offered wire.Command) bool { return offered.Name == "status" }) {
			parts = append(parts, e.runSkill(*skill, "status", nil))
		}
	}
	parts = append(parts, e.openAlerts()...)
	status, err := wire.Status.Send(e.ctx, e.Warden, wire.None{})
	model := "no model"
	if name := e.Models().First.Name; name != "" {
		model = "model " + name
	}
	parts = append(parts, fmt.Sprintf("Aromba %s: %s on, %s, %s", status.Version, wire.Count(status.SkillsOn, "skill"), wire.Count(status.Fences, "fence"), model))
	if status.Prod.On {
		parts = append(parts, wire.Prod{On: true}.String())
	}
	if status.Probation.On {
		parts = append(parts, status.Probation.String())
	}
	if step := status.Ladder.Step; step > wire.Calm {
		parts = append(parts, wire.Sentence(step.Holds()))
	}
	return strings.Join(parts, "\n\n"), err
}

func (e exchange) listSkills([]string) (string, error) {
	if len(e.skills) == 0 {
		return "No skill is installed, so I can tell you nothing about the server.", nil
	}
	var parts []string
	for _, skill := range e.skills {
		parts = append(parts, skill.String())
	}
	return strings.Join(parts, "\n\n"), nil
}

// openAlerts is what /status says of them, if anything.
func (e exchange) openAlerts() (parts []string) {
	if digest, _ := e.Watchers.Digest(e.ctx, time.Time{}); len(digest.Open) > 0 {
		parts = append(parts, e.Watchers.Desk.Overview(false))
	}
	return parts
}
