package dashboard

import (
	"context"
	"strings"

	"aromba/internal/dashboard/door"
	"aromba/internal/wire"
)

const fencesPerPage = 25

func (v *view) trust() {
	var steps []link
	status := ask(v, wire.Status, wire.None{})
	for step := wire.Calm; step <= wire.Disarm; step++ {
		steps = append(steps, link{Label: step.String(), Current: step == status.Ladder.Step})
	}
	integrity := ask(v, wire.LastIntegrity, wire.None{})
	v.draw("trust", "Trust", facts{
		"Status": status, "Steps": steps, "Integrity": integrity, "Tabs": v.trustTabs(),
		"Findings": partOf(v, "findings", 10, integrity.Findings),
		"Fences":   partOf(v, "fences", fencesPerPage, ask(v, wire.DescribeFences, wire.None{})),
		"Hosts":    ask(v, wire.Hosts, wire.None{}),
	})
}

func (v *view) trustTabs() []link { return v.tabs("Guards", "/trust", "Policy", "/trust/policy") }

func (v *view) policy() {
	var text []byte
	_, text, v.fault = wire.PolicyText.SendForText(v.r.Context(), v.warden, wire.None{})
	v.draw("policy", "Trust", facts{"Text": string(text), "Tabs": v.trustTabs()})
}

func (v *view) addFence() {
	path := strings.TrimSpace(v.posted("path"))
	v.change(path, "/trust", func(ctx context.Context) (wire.AppStep, error) {
		fence, err := wire.AddFence.Send(ctx, v.warden, wire.Path{Path: path})
		return wire.AppStep{Said: fence.Message}, err
	})
}

func (v *view) turnCodeOff() {
	digits := door.Digits(v.r, "digits")
	v.change("", "/trust", func(ctx context.Context) (wire.AppStep, error) {
		_, err := wire.TurnCodeOff.Send(ctx, v.warden, wire.Digits{Digits: digits})
		return wire.AppStep{Said: "The authenticator code is off."}, err
	})
}
