package chat

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/worker/toolbox"
)

// A threshold is a number setting of a skill that watches.
type threshold struct {
	wire.Setting
	called string
}

func (e exchange) thresholds() (all []threshold) {
	for skill := range toolbox.OursFirst(e.skills) {
		for _, name := range slices.Sorted(maps.Keys(skill.Settings)) {
			one := threshold{wire.Setting{Skill: skill.Name, Name: name, Values: skill.Settings[name]}, name}
			if !skill.Ours {
				one.called = skill.Name + "." + name
			}
			if skill.On && skill.IsThreshold(name) {
				all = append(all, one)
			}
		}
	}
	return all
}

func (e exchange) listThresholds() string {
	var lines []string
	example := ""
	for _, one := range e.thresholds() {
		lines = append(lines, one.called+" "+one.Values[0])
		if example == "" || one.called == usualMetric {
			example = lines[len(lines)-1]
		}
	}
	if len(lines) == 0 {
		return "No skill that is on has a threshold."
	}
	return "Thresholds:\n" + strings.Join(lines, "\n") + "\n\nTo change one, send it with a new number:\n/alerts " + example
}

func (e exchange) setThreshold(words []string) (string, error) {
	all, name := e.thresholds(), strings.ToLower(strings.Join(words[:min(len(words), 1)], ""))
	at := slices.IndexFunc(all, func(one threshold) bool { return name == one.Name || name == one.Skill+"."+one.Name })
	if at < 0 {
		return "", fmt.Errorf("there is no threshold named %.40q; /alerts thresholds lists them, and /explain, /snooze and /mute are for one alert", name)
	} else if len(words) != 2 {
		return "", fmt.Errorf("give one number, like this: /alerts %s %s", all[at].called, all[at].Values[0])
	}
	all[at].Values = words[1:]
	return propose(e, wire.ProposeSetting, all[at].Setting)
}
