package assistant

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aromba/worker/model"
	"aromba/worker/toolbox"
	"aromba/worker/wording"
)

const (
	maxFound      = 5
	maxFoundBytes = 3 << 10
	maxQueryWords = 20
	// stem is how many letters two words must begin with alike, so that "backups" finds "backup".
	stem = 5
)

// FindTools is the name of the tool that finds others.
const FindTools = "findTools"

// These two stand for all the tools that are not at hand. Their names have no underscore, so no skill can have them.
var (
	findTools = Ability{Private: true, Use: find, Tool: model.Tool{Name: FindTools, Description: "Find more tools, and their schemas",
		Parameters: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","description":"A name or keywords"}},"required":["query"]}`)}}
	// Its arguments are a string because some providers refuse an object whose fields are not listed.
	useTool = model.Tool{Name: "useTool", Description: "Call a tool that findTools found",
		Parameters: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"string","description":"A JSON object"}},"required":["name"]}`)}
)

// unwrap returns the call that one of useTool stands for. Many models write its arguments as an object all the same.
func unwrap(wrapped json.RawMessage) (name string, arguments json.RawMessage, err error) {
	var inner struct {
		Name      string
		Arguments json.RawMessage
	}
	if json.Unmarshal(wrapped, &inner) != nil || inner.Name == "" {
		return useTool.Name, nil, errors.New("give the tool's name and its arguments")
	}
	var text string
	if json.Unmarshal(inner.Arguments, &text) != nil {
		text = string(inner.Arguments)
	}
	return inner.Name, json.RawMessage(cmp.Or(strings.TrimSpace(text), "{}")), nil
}

func find(_ context.Context, turn *Turn, arguments json.RawMessage) (string, error) {
	var input struct{ Query string }
	json.Unmarshal(arguments, &input) // with no query, the model is told the skills
	var candidates []*candidate
	var skills []string
	for skill := range toolbox.OursFirst(turn.Skills) {
		tools := toolsOf(skill)
		for _, tool := range tools {
			candidates = append(candidates, newCandidate(tool, skill.Summary))
		}
		if len(tools) > 0 {
			skills = append(skills, skill.Name)
		}
	}
	for _, ability := range turn.sought {
		candidates = append(candidates, newCandidate(ability.Tool, ""))
	}
	found := rank(candidates, input.Query)
	if len(found) == 0 {
		return "No tool fits that. Try other words, or a skill's name: " + listed(skills, maxFoundBytes), nil
	}
	var text strings.Builder
	for i, tool := range found {
		if i == maxFound || text.Len() > maxFoundBytes {
			var names []string
			for _, other := range found[i:] {
				names = append(names, other.Name)
			}
			text.WriteString("These fit less well: " + listed(names, namesBytes))
			break
		}
		fmt.Fprintf(&text, "%s: %s\n%s\n", tool.Name, tool.Description, encode(tool.Parameters))
	}
	return strings.TrimSpace(text.String()), nil
}

type candidate struct {
	model.Tool
	// fields has its words, from those that say least about it to those that say most.
	fields [3][]string
	score  float64
}

func newCandidate(tool model.Tool, skillSummary string) *candidate {
	return &candidate{Tool: tool, fields: [3][]string{wording.Words(skillSummary), wording.Words(tool.Description), wording.Words(tool.Name)}}
}

// rank returns the tools that share a word with the query, best first. A word counts for less the more tools have it.
func rank(candidates []*candidate, query string) []*candidate {
	sought := wording.Words(query)
	for _, word := range sought[:min(len(sought), maxQueryWords)] {
		weights := map[*candidate]int{}
		for _, tool := range candidates {
			for i, field := range tool.fields {
				if slices.ContainsFunc(field, func(other string) bool { return alike(word, other) }) {
					weights[tool] = i + 1
				}
			}
		}
		for tool, weight := range weights {
			tool.score += float64(weight) / float64(len(weights))
		}
	}
	for _, tool := range candidates {
		if slices.Contains(strings.Fields(query), tool.Name) {
			tool.score += 3 * maxQueryWords
		}
	}
	candidates = slices.DeleteFunc(candidates, func(tool *candidate) bool { return tool.score == 0 })
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	return candidates
}

func alike(a, b string) bool {
	return strings.TrimSuffix(a, "s") == strings.TrimSuffix(b, "s") || min(len(a), len(b)) >= stem && a[:stem] == b[:stem]
}
