package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:        "status",
		Usage:       "say whether Aromba is running, and which guards hold",
		Description: example("aromba status --json"),
		Flags:       []cli.Flag{jsonFlag()},
		Action:      status,
	}
}

func status(ctx context.Context, command *cli.Command) error {
	instance, err := findInstance(command)
	if err != nil {
		return err
	}
	warden, err := wire.Status.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return instance.explain(err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 5*time.Second, wire.ErrDown)
	defer cancel()
	models, err := wire.GetModels.Send(ctx, instance.worker, wire.None{})
	if err != nil {
		return instance.explain(err)
	}
	return show(command, struct {
		wire.WardenStatus
		Home   layout.Home `json:"home"`
		Model  wire.Model  `json:"model,omitzero"`
		Second wire.Model  `json:"second_model,omitzero"`
	}{warden, instance.home, models[0], models[1]}, describeStatus(warden, instance.home, models))
}

func describeStatus(warden wire.WardenStatus, home layout.Home, models [2]wire.Model) string {
	text := fmt.Sprintf("Aromba %s, running since %s\n", warden.Version, dayAndMinute(warden.Since))
	add := func(label string, lines ...string) {
		for line := range strings.SplitSeq(strings.Join(lines, "\n"), "\n") {
			text += fmt.Sprintf("%-8s%s\n", label, line)
			label = ""
		}
	}
	pin := `none; "aromba pin" sets one`
	if warden.PIN {
		pin = "set"
	}
	if warden.Code {
		pin += ", and an authenticator code is set"
	}
	add("Home", string(home))
	add("Guards", cmp.Or(strings.Join(warden.Gaps(), "\n"), "all hold"))
	add("Skills", fmt.Sprint(warden.SkillsOn, " on"))
	add("Fences", fmt.Sprint(warden.Fences))
	add("PIN", pin)
	add("Model", describeModels(models))
	add("Chat", describePairing(warden.Pairing))
	if warden.Heartbeat != "" {
		add("", describeHeartbeat(warden))
	}
	add("Mode", oneLine(warden.Prod.String()), warden.Probation.String())
	if ladder := warden.Ladder; ladder.Step > wire.Calm {
		add("Step", fmt.Sprintf("%d of 4, %s. %s", ladder.Step, ladder.Step, ladder.Why), ladder.Step.Holds())
	}
	return text
}

func describeModels(models [2]wire.Model) string {
	if models[0].URL == "" {
		return `none; "aromba key" sets one`
	}
	var lines []string
	for _, model := range models {
		if model.KeyGone {
			lines = append(lines, model.Name+" at "+model.URL+`, whose key was removed; "aromba key" sets it again`)
		} else if model.URL != "" {
			lines = append(lines, model.Name+" at "+model.URL)
		}
	}
	return strings.Join(lines, "\nthen ")
}
