package cli

import (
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
	instance, err := findInstance(command, true)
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
	modelText, guards := `none; "aromba key" sets one`, "all hold"
	if models[0].URL != "" {
		modelText = describeModels(models)
	}
	pinText := map[bool]string{true: "set", false: `none; "aromba pin" sets one`}[warden.PIN]
	if warden.Code {
		pinText += ", and an authenticator code is set"
	}
	if gaps := warden.Gaps(); len(gaps) > 0 {
		guards = strings.Join(gaps, "\n        ")
	}
	reach := []string{describePairing(warden.Pairing)}
	if warden.Heartbeat != "" {
		reach = append(reach, describeHeartbeat(warden))
	}
	chatText := strings.ReplaceAll(strings.Join(reach, "\n"), "\n", "\n        ")
	chatText += fmt.Sprintf("\nMode    %s\n        %s", oneLine(warden.Prod.String()), warden.Probation)
	if ladder := warden.Ladder; ladder.Step > wire.Calm {
		chatText += fmt.Sprintf("\nStep    %d of 4, %s. %s\n        %s", ladder.Step, ladder.Step, ladder.Why, ladder.Step.Holds())
	}
	return show(command, struct {
		wire.WardenStatus
		Home   layout.Home `json:"home"`
		Model  wire.Model  `json:"model,omitzero"`
		Second wire.Model  `json:"second_model,omitzero"`
	}{warden, instance.home, models[0], models[1]}, fmt.Sprintf(
		"Aromba %s, running since %s\nHome    %s\nGuards  %s\nSkills  %d on\nFences  %d\nPIN     %s\nModel   %s\nChat    %s",
		warden.Version, warden.Since.Local().Format("2 Jan 15:04"), instance.home, guards, warden.SkillsOn, warden.Fences, pinText, modelText, chatText))
}
