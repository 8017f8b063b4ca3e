package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

const (
	// A schema that refers to itself is followed only so far.
	maxSchemaDepth, maxSchemaParts = 8, 512
	maxSchemasKept                 = 256
)

// schemas makes tools' schemas plain, and keeps them, since each step offers the same ones.
//
// llama.cpp compiles schemas into a grammar and Gemini into a type of its own, and each refuses the whole
// request for one keyword that it lacks. So only what all take is sent. A call is still checked
// against its tool's full schema.
type schemas struct {
	mutex sync.Mutex
	kept  map[string]json.RawMessage
}

func (s *schemas) plain(schema json.RawMessage) json.RawMessage {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if plain, ok := s.kept[string(schema)]; ok {
		return plain
	}
	if s.kept == nil || len(s.kept) == maxSchemasKept {
		s.kept = map[string]json.RawMessage{}
	}
	var root object
	json.Unmarshal(schema, &root)
	simple := (&simplifier{root: root}).simplify(root, 0)
	top := object{"type": "object", "properties": object{}}
	copyFields(top, simple, "properties", "required")
	s.kept[string(schema)], _ = json.Marshal(top)
	return s.kept[string(schema)]
}

type simplifier struct {
	root  object
	parts int
}

func (s *simplifier) simplify(part any, depth int) object {
	s.parts++
	if depth > maxSchemaDepth || s.parts > maxSchemaParts {
		return object{"type": "object"}
	}
	schema, plain := s.resolve(part), object{}
	kinds := kindsOf(schema)
	choices, _ := schema["anyOf"].([]any)
	if choices == nil {
		choices, _ = schema["oneOf"].([]any)
	}
	if len(kinds) != 1 && len(choices) == 0 {
		for _, kind := range kinds {
			choice := maps.Clone(schema)
			choice["type"] = kind
			delete(choice, "description")
			delete(choice, "default")
			choices = append(choices, choice)
		}
	}
	if len(kinds) == 1 {
		plain = s.ofKind(kinds[0], schema, depth)
	} else {
		var simple []object
		for _, choice := range choices {
			if s.resolve(choice)["type"] != "null" {
				simple = append(simple, s.simplify(choice, depth+1))
			}
		}
		plain["anyOf"] = simple
		if len(simple) <= 1 {
			plain = append(simple, object{"type": "string"})[0]
		}
	}
	copyFields(plain, schema, "description", "default")
	// What the model needs to know, and may not be sent, is told in words.
	for _, keyword := range []string{"enum", "const", "pattern", "format"} {
		if value, ok := schema[keyword]; ok && plain[keyword] == nil && plain["anyOf"] == nil {
			description, _ := plain["description"].(string)
			plain["description"] = strings.TrimSpace(fmt.Sprintf("%s (%s: %v)", description, keyword, value))
		}
	}
	return plain
}

func (s *simplifier) ofKind(kind string, schema object, depth int) object {
	plain := object{"type": kind}
	switch kind {
	case "string":
		if isChoiceOfWords(schema) {
			copyFields(plain, schema, "enum")
		}
	case "integer", "number":
		copyFields(plain, schema, "minimum", "maximum")
	case "array":
		plain["items"] = s.simplify(schema["items"], depth+1)
	case "object":
		properties, _ := schema["properties"].(object)
		simple := object{}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			simple[name] = s.simplify(properties[name], depth+1)
			plain["properties"] = simple
		}
		required, _ := schema["required"].([]any)
		required = slices.DeleteFunc(slices.Clone(required), func(name any) bool {
			text, _ := name.(string)
			return simple[text] == nil
		})
		if len(required) > 0 {
			plain["required"] = required
		}
	}
	return plain
}

// resolve returns a copy of a schema, with the keywords of the one that it refers to.
func (s *simplifier) resolve(part any) object {
	resolved := object{}
	for range maxSchemaDepth {
		schema, _ := part.(object)
		for keyword, value := range schema {
			if _, set := resolved[keyword]; !set {
				resolved[keyword] = value
			}
		}
		part = nil
		if all, _ := schema["allOf"].([]any); len(all) > 0 {
			part = all[0]
		} else if reference, ok := schema["$ref"].(string); ok {
			part = s.root
			for _, step := range strings.Split(reference, "/")[1:] {
				parent, _ := part.(object)
				part = parent[step]
			}
		}
	}
	return resolved
}

func kindsOf(schema object) (kinds []string) {
	named, several := schema["type"].([]any)
	if !several {
		named = []any{schema["type"]}
	}
	for _, kind := range []string{"string", "integer", "number", "boolean", "array", "object"} {
		if slices.Contains(named, any(kind)) {
			kinds = append(kinds, kind)
		}
	}
	switch {
	case kinds != nil:
		return kinds
	case schema["properties"] != nil:
		return []string{"object"}
	case isChoiceOfWords(schema):
		return []string{"string"}
	}
	return []string{"string", "number", "boolean", "object"}
}

func isChoiceOfWords(schema object) bool {
	values, _ := schema["enum"].([]any)
	return len(values) > 0 && !slices.ContainsFunc(values, func(value any) bool { text, _ := value.(string); return text == "" })
}

func copyFields(to, from object, names ...string) {
	for _, name := range names {
		if value := from[name]; value != nil {
			to[name] = value
		}
	}
}
