package toolbox

import (
	"encoding/json"
	"slices"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

func TestEdges(t *testing.T) {
	alert, proposal := wire.Alert{Text: "a"}, wire.Proposal{Chore: "own"}
	alerting := func(alert wire.Alert) wire.Effects { return wire.Effects{Alerts: []wire.Alert{alert}} }
	for _, e := range []struct {
		most    int
		words   string
		effects func(size int) wire.Effects
	}{
		{maxMetrics, "metrics", func(size int) wire.Effects {
			return wire.Effects{Metrics: slices.Repeat([]wire.Metric{{Name: "a"}}, size)}
		}},
		{maxAlerts, "alerts", func(size int) wire.Effects { return wire.Effects{Alerts: slices.Repeat([]wire.Alert{alert}, size)} }},
		{maxProposals, "proposals", func(size int) wire.Effects {
			return wire.Effects{Proposals: slices.Repeat([]wire.Proposal{proposal}, size)}
		}},
		{maxName, "name", func(size int) wire.Effects { return wire.Effects{Metrics: []wire.Metric{{Name: edge.Letters(size)}}} }},
		{maxName, "chart", func(size int) wire.Effects { return alerting(wire.Alert{Text: "a", Chart: edge.Letters(size)}) }},
		{maxSubject, "subject", func(size int) wire.Effects { return alerting(wire.Alert{Text: "a", Subject: edge.Letters(size)}) }},
		{maxText, "text", func(size int) wire.Effects { return alerting(wire.Alert{Text: edge.Letters(size)}) }},
		{maxText, "recovery", func(size int) wire.Effects { return alerting(wire.Alert{Text: "a", Recovery: edge.Letters(size)}) }},
		{maxValues, "values", func(size int) wire.Effects {
			json.Unmarshal([]byte("{"+edge.Each(size, `"a#":""`, ",")+"}"), &proposal.Values)
			return wire.Effects{Proposals: []wire.Proposal{proposal}}
		}},
	} {
		edge.Try(t, e.most, e.words, func(size int) error { return checkEffects(tested, e.effects(size)) })
	}
	edge.Try(t, maxInput, "64 KiB", func(size int) error {
		return new(Toolbox).checkInput(wire.Tool{Input: []byte(`{"type":"object"}`)}, []byte(`{"a":"`+edge.Letters(size-8)+`"}`))
	})
	// What is kept already is not written again.
	keep := func(text string) error {
		var kept state
		testbed.Must(t, json.Unmarshal([]byte("{"+text+"}"), &kept))
		return new(states).keep(tested, kept, nil)
	}
	edge.Try(t, maxStateKeys, "cap of 100", func(size int) error { return keep(edge.Each(size, `"a#":1`, ",")) })
	edge.Try(t, maxStateBytes, "256 KiB", func(size int) error { return keep(`"a":"` + edge.Letters(size-3) + `"`) })
}
