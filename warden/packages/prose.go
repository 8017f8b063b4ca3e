package packages

import (
	"bytes"
	"encoding/json"
	"slices"

	"aromba/manifests"
)

// Disarm takes the commands out of every summary that a stranger wrote for the owner or the model, and
// names the parts that lost something. Instructions are long, and wait until they are asked for.
func (c *Contents) Disarm() (shortened []string) {
	clean := func(part string, texts ...*string) (changed bool) {
		for _, text := range texts {
			kept, removed := manifests.WithoutCommands(*text)
			*text = kept
			if removed > 0 {
				shortened, changed = append(shortened, part), true
			}
		}
		return changed
	}
	clean("its summary", &c.Manifest.Summary)
	for name, setting := range c.Manifest.Settings {
		clean("the setting "+name, &setting.Summary)
		c.Manifest.Settings[name] = setting
	}
	for i := range c.Offer.Tools {
		tool := &c.Offer.Tools[i]
		clean("the tool "+tool.Name, &tool.Summary)
		tool.Input = disarmSchema(tool.Input, func(text *string) bool { return clean("the input of "+tool.Name, text) })
	}
	for i := range c.Offer.Commands {
		command := &c.Offer.Commands[i]
		clean("the command /"+command.Name, &command.Summary, &command.Usage)
	}
	for i := range c.Offer.Watchers {
		clean("the watcher "+c.Offer.Watchers[i].Name, &c.Offer.Watchers[i].Summary)
	}
	for kind, scripts := range map[string]map[string]*manifests.Chore{"the script ": c.Scripts, "the chore ": c.Chores} {
		for name, script := range scripts {
			clean(kind+name, &script.Summary, &script.Risk, &script.Takes)
		}
	}
	slices.Sort(shortened)
	return slices.Compact(shortened)
}

func disarmSchema(schema json.RawMessage, clean func(*string) bool) json.RawMessage {
	changed := false
	var walk func(any)
	walk = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(item)
			}
		case map[string]any:
			for key, field := range value {
				if text, ok := field.(string); ok && (key == "description" || key == "title" || key == "$comment") && clean(&text) {
					value[key], changed = text, true
				}
				walk(field)
			}
		}
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.UseNumber()
	decoder.Decode(&value) // checking the package has shown it to be JSON
	walk(value)
	if changed {
		schema, _ = json.Marshal(value)
	}
	return schema
}
