package assistant

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/worker/model"
	"aromba/worker/toolbox"
)

const (
	// firstRequest is the most bytes of a conversation's first request, given a short question and no notes.
	firstRequest = 6800
	// The parts of that which are kept for the names of more tools; and for the profile, the question and the protocol.
	namesBytes = 300
	otherBytes = 400 + 200 + 450
	// toolBytes is what the protocol puts around each tool.
	toolBytes = 32
)

// atHand are the tools that the model can call with no search, as far as there is room, commonest first. All are
// ours, so a provider is never sent a stranger's schema as one, and cannot refuse a request for it.
var atHand = []string{"system_diagnose", "system_logs", "system_units", "system_disk", "system_biggest", "system_processes", "system_read",
	"system_status", "system_ports", "system_containers", "system_files", "logs_errors", "logs_top", "system_search", "system_changes"}

func named(abilities []Ability, name string) (Ability, bool) {
	if at := slices.IndexFunc(abilities, func(ability Ability) bool { return ability.Name == name }); at >= 0 {
		return abilities[at], true
	}
	return Ability{}, false
}

func toolsOf(skill *wire.Skill) (tools []model.Tool) {
	if skill.On {
		for _, tool := range skill.Tools() {
			tools = append(tools, model.Tool{Name: wire.ModelName(skill.Name, tool.Name), Description: tool.Summary, Parameters: tool.Input})
		}
	}
	return tools
}

func bytesOf(value any) int {
	encoded, _ := json.Marshal(value)
	return len(encoded)
}

// offer returns the tools that a request has, and a line that names the others.
func offer(skills []wire.Skill, abilities []Ability) (tools []model.Tool, more string) {
	own := []model.Tool{useTool}
	var sought []string
	for _, ability := range abilities {
		if ability.Sought {
			sought = append(sought, ability.Name)
		} else {
			own = append(own, ability.Tool)
		}
	}
	ours := map[string]model.Tool{}
	for skill := range toolbox.OursFirst(skills) {
		if !skill.Ours {
			break
		}
		for _, tool := range toolsOf(skill) {
			ours[tool.Name] = tool
		}
	}
	room := firstRequest - otherBytes - namesBytes - bytesOf(instructions) - bytesOf(own) - len(own)*toolBytes
	for _, name := range atHand {
		if tool, ok := ours[name]; ok {
			room -= bytesOf(tool) + toolBytes
			if room >= 0 {
				tools = append(tools, tool)
			}
		}
	}
	return append(tools, own...), namesBeyond(tools, sought, skills)
}

// namesBeyond names every other tool if they are few, and else as many of their skills as it can.
func namesBeyond(offered []model.Tool, own []string, skills []wire.Skill) string {
	tools, stems := slices.Clone(own), slices.Clone(own)
	for skill := range toolbox.OursFirst(skills) {
		before := len(tools)
		for _, tool := range toolsOf(skill) {
			if !slices.ContainsFunc(offered, func(other model.Tool) bool { return other.Name == tool.Name }) {
				tools = append(tools, tool.Name)
			}
		}
		if len(tools) > before {
			stems = append(stems, wire.ModelName(skill.Name, "*"))
		}
	}
	if all := strings.Join(tools, " "); len(all) <= namesBytes {
		return all
	}
	return listed(stems, namesBytes)
}

// listed joins as many names as fit in most bytes, and counts the rest.
func listed(names []string, most int) string {
	most -= len(" and 10000 more")
	for i, name := range names {
		most -= len(name) + 1
		if most < 0 {
			return fmt.Sprintf("%s and %d more", strings.Join(names[:i], " "), len(names)-i)
		}
	}
	return strings.Join(names, " ")
}
