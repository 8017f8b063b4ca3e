package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

// A toolAnswer is how one call of a skill went.
type toolAnswer struct {
	wire.Called
	text string
}

func (i *instance) call(ctx context.Context, call wire.ToolCall) (toolAnswer, error) {
	called, text, err := wire.CallTool.SendForText(ctx, i.worker, call)
	return toolAnswer{called, string(text)}, err
}

// show prints the answer on standard output and all else beside it, and returns the call's failure.
func (a toolAnswer) show(command *cli.Command, everyRequest bool) error {
	a.showRequests(everyRequest)
	for line := range strings.Lines(a.Log) {
		note("Log: %s", strings.TrimSuffix(line, "\n"))
	}
	if a.Error != nil {
		return a.Error
	}
	defer a.showEffects()
	switch {
	case len(a.Data) == 0 && a.text == "" && !command.Bool("json"):
		note("It ran, and has no answer.")
		return nil
	case len(a.Data) == 0:
		return show(command, map[string]string{"text": a.text}, a.text)
	case a.text == "":
		return show(command, a.Data, string(a.Data))
	}
	return show(command, a.Data, a.text)
}

// showRequests always shows a refusal, since the tool may have passed over it in silence.
func (a toolAnswer) showRequests(every bool) {
	for _, asked := range a.Requests {
		request := oneLine(fmt.Sprintf("Request: %s %s", asked.Name, asked.Arguments))
		retold := asked.Error != nil && a.Error != nil && strings.Contains(a.Error.Message, asked.Error.Message)
		switch {
		case asked.Error == nil && every:
			note("%s → allowed, %s in %s", request, humanize.IBytes(uint64(asked.Bytes)), asked.Took.Round(100*time.Microsecond))
		case retold && every:
			note("%s → %s", request, asked.Error.Kind)
		case asked.Error != nil && !retold && (every || asked.Error.Kind == wire.Refused):
			note("%s → %s\n  %s", request, asked.Error.Kind, strings.ReplaceAll(asked.Error.Message, "\n", "\n  "))
		}
	}
}

func (a toolAnswer) showEffects() {
	fmt.Fprint(os.Stderr, plain(a.AlertLines()))
	for _, metric := range a.Metrics {
		note("Metric%s: %s", inBrackets(metric.Subject), strings.TrimSpace(metric.Name+" = "+humanize.Ftoa(metric.Value)+" "+metric.Unit))
	}
	for _, name := range slices.Sorted(maps.Keys(a.State)) {
		note("State: %s = %s", name, shortened(a.State[name]))
	}
	for _, proposal := range a.Proposals {
		note("Proposal: %s", proposalWords(proposal))
	}
}

func inBrackets(subject string) string {
	if subject == "" {
		return ""
	}
	return " (" + subject + ")"
}

func shortened(value json.RawMessage) string {
	if len(value) <= 1000 {
		return string(value)
	}
	return fmt.Sprintf("%.900s… (%s)", value, humanize.IBytes(uint64(len(value))))
}

func proposalWords(proposal wire.Proposal) string {
	words := proposal.Chore
	for _, name := range slices.Sorted(maps.Keys(proposal.Values)) {
		words += " " + name + "=" + proposal.Values[name]
	}
	return words
}

// showCards shows what the Warden has to tell the owner, once it has rehearsed what was proposed.
// It answers no card, and says after each what becomes of it.
func (i *instance) showCards(ctx context.Context, fate string) error {
	o := owner{i, &screen{Writer: os.Stderr}}
	if err := o.awaitRehearsals(ctx); err != nil {
		return err
	}
	cards, err := wire.Cards.Send(ctx, i.warden, wire.Fetch{})
	for _, card := range cards {
		o.show(card)
		if card.No() >= 0 {
			note("%s", fate)
		}
	}
	return err
}
