package model

import (
	"encoding/json"
	"testing"
)

func FuzzAnySchemaBecomesAnObjectsWithNoReference(f *testing.F) {
	f.Add([]byte(`{"properties":{"a":{"$ref":"#"},"b":{"type":["integer","null"],"enum":[1]},"c":{"anyOf":[{"allOf":[{"$ref":"#/properties/b"}]}]}},"required":["a",1]}`))
	f.Fuzz(func(t *testing.T, schema []byte) {
		var plain struct {
			Type       string
			Properties map[string]object
		}
		if encoded := new(schemas).plain(schema); json.Unmarshal(encoded, &plain) != nil || plain.Type != "object" {
			t.Errorf("it became %s", encoded)
		}
		for name, property := range plain.Properties {
			if property["$ref"] != nil || property["type"] == nil && property["anyOf"] == nil {
				t.Errorf("%s became %v", name, property)
			}
		}
	})
}
