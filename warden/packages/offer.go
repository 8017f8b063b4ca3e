package packages

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"aromba/internal/wire"
	"aromba/manifests"
)

const (
	maxTools    = 64
	maxCommands = 32
	maxWatchers = 32
	maxTopics   = 32
	maxLine     = 500

	maxSchema      = 16 << 10
	maxSchemaDepth = 32
	// Providers refuse a whole request for one longer name, which would silence the assistant.
	maxModelName = 64

	// The seconds from one run of a watcher to the next.
	minEvery = 60
	maxEvery = 7 * 24 * 60 * 60
)

func (c *Contents) readOffer(content []byte) error {
	if err := decodeOffer(manifests.Tidy(content), &c.Offer); err != nil {
		return err
	}
	offer := c.Offer
	if len(offer.Tools) > maxTools || len(offer.Commands) > maxCommands || len(offer.Watchers) > maxWatchers {
		return wire.Errorf(wire.Limit, "a skill has at most %d tools, %d commands and %d watchers; offer fewer", maxTools, maxCommands, maxWatchers)
	}
	called, typed := map[string]bool{}, map[string]bool{}
	for name := range c.Scripts {
		called[name] = true
	}
	for _, tool := range offer.Tools {
		if err := cmp.Or(c.checkToolName(tool.Name), claim(called, tool.Name), checkLines(tool.Summary), checkSchema(tool.Input)); err != nil {
			return fmt.Errorf("the tool %.40q: %w", tool.Name, err)
		}
	}
	for _, watcher := range offer.Watchers {
		if err := cmp.Or(c.checkToolName(watcher.Name), claim(called, watcher.Name), checkLines(watcher.Summary), checkEvery(watcher.Every)); err != nil {
			return fmt.Errorf("the watcher %.40q: %w", watcher.Name, err)
		}
	}
	for _, command := range offer.Commands {
		if err := cmp.Or(manifests.CheckKey(command.Name), claim(typed, command.Name), checkLines(command.Summary, command.Usage), checkTopics(command.Topics)); err != nil {
			return fmt.Errorf("the command %.40q: %w", command.Name, err)
		}
	}
	return nil
}

func decodeOffer(content []byte, offer *wire.Offer) error {
	// Another ABI may have other fields, so its number is read alone first.
	var version struct{ ABI int }
	err := json.Unmarshal(content, &version)
	if err == nil && version.ABI != wire.ABIVersion {
		return fmt.Errorf("it was built for ABI %d, and this Aromba has ABI %d; build it again", version.ABI, wire.ABIVersion)
	}
	if err == nil {
		err = wire.Decode(content, offer)
	}
	if err != nil {
		return fmt.Errorf("it is not a list of tools (%.200s); build it again", err)
	}
	return nil
}

func (c *Contents) checkToolName(name string) error {
	if name == wire.InstructionsTool {
		return errors.New("that name is kept for reading a skill's instructions; choose another")
	}
	return cmp.Or(manifests.CheckKey(name), c.checkModelName(name))
}

func (c *Contents) checkModelName(tool string) error {
	if name := wire.ModelName(c.Manifest.Name, tool); len(name) > maxModelName {
		return fmt.Errorf("a model would know it as %s, which is over %d characters; shorten the skill's name", name, maxModelName)
	}
	return nil
}

func claim(taken map[string]bool, name string) error {
	if taken[name] {
		return errors.New("two of the skill's parts share a name; rename one")
	}
	taken[name] = true
	return nil
}

func checkLines(lines ...string) error {
	if slices.ContainsFunc(lines, func(line string) bool { return utf8.RuneCountInString(line) > maxLine || !manifests.IsLine(line) }) {
		return fmt.Errorf("a text about it is over %d characters or has a control character; make each one plain line", maxLine)
	}
	return nil
}

func checkTopics(topics []string) error {
	if len(topics) > maxTopics {
		return wire.Errorf(wire.Limit, "it has more than %d topics; use fewer", maxTopics)
	}
	return checkLines(topics...)
}

func checkEvery(seconds int) error {
	if seconds < minEvery || seconds > maxEvery {
		return fmt.Errorf("it would run every %d seconds; choose from a minute to a week", seconds)
	}
	return nil
}

func checkSchema(input json.RawMessage) error {
	if len(input) > maxSchema {
		return wire.Errorf(wire.Limit, "the schema of its input is over %d KiB; simplify it", maxSchema>>10)
	}
	// Providers refuse a whole request for one such tool, too.
	var schema map[string]any
	if json.Unmarshal(input, &schema) != nil || schema["type"] != "object" || !utf8.Valid(input) {
		return errors.New(`its input is not the JSON Schema of an object; give it "type": "object"`)
	}
	// The text is measured and not its value, in which a repeated key would hide the earlier one.
	tokens := json.NewDecoder(bytes.NewReader(input))
	for depth := 0; depth <= maxSchemaDepth; {
		switch token, err := tokens.Token(); {
		case err != nil:
			return nil
		case token == json.Delim('{'), token == json.Delim('['):
			depth++
		case token == json.Delim('}'), token == json.Delim(']'):
			depth--
		}
	}
	return wire.Errorf(wire.Limit, "the schema of its input nests more than %d deep; flatten it", maxSchemaDepth)
}
