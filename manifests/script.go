package manifests

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// scriptFields are a chore's. Those about changing things stay, to be refused by name.
var scriptFields = func() (fields []choreField) {
	for _, field := range choreFields {
		field.required = field.name == "summary"
		switch field.name {
		case "summary", "reads", "asks", "param":
		case "name":
			field.example, field.read = "big_files", (*Chore).readToolName
		case "timeout":
			field.example = "30s"
		default:
			field.choresOnly = true
		}
		fields = append(fields, field)
	}
	return fields
}()

var errChoresOnly = errors.New("a script only looks, and what changes things or needs the network is a chore; remove this line, or move the file to chores/")

// ParseScript reads and checks a script tool, the file scripts/NAME.sh. It is a chore that
// touches nothing, has no network, and takes no longer than a call.
func ParseScript(name string, content []byte) (*Chore, error) {
	if err := CheckKey(name); err != nil {
		return nil, err
	}
	script := &Chore{Name: name, IsTool: true, Safety: Green, Network: new(false), Timeout: DefaultTime}
	if err := script.read(content, scriptFields); err != nil {
		return nil, err
	}
	if script.Timeout > MaxTime {
		return nil, fmt.Errorf("timeout: a call may take at most %s; ask for less", MaxTime)
	}
	return script, nil
}

func (c *Chore) readToolName(value string) error {
	if value != c.Name {
		return fmt.Errorf("it is %.40q, but the file is %s.sh; make them the same, or remove this line", value, c.Name)
	}
	return nil
}

// Schema returns the JSON Schema of the parameters.
func (c *Chore) Schema() json.RawMessage {
	type property struct {
		Type        string `json:"type"`
		Description string `json:"description,omitempty"`
		Minimum     *int   `json:"minimum,omitempty"`
		Default     any    `json:"default,omitempty"`
	}
	schema := struct {
		Type       string              `json:"type"`
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required,omitempty"`
	}{Type: "object", Properties: map[string]property{}}
	for _, param := range c.Params {
		described := property{Type: "string", Default: param.Default}
		switch param.Type {
		case "int":
			described = property{Type: "integer", Minimum: new(0), Default: json.Number(param.Default)}
		case "bool":
			described = property{Type: "boolean", Default: param.Default == "true"}
		case "path":
			described.Description = "A full path"
		}
		if param.Required {
			described.Default = nil
			schema.Required = append(schema.Required, param.Name)
		}
		schema.Properties[param.Name] = described
	}
	slices.Sort(schema.Required)
	encoded, _ := json.Marshal(schema) // every default has been checked against its type
	return encoded
}
