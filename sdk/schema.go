//go:build !wasm

package sdk

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// schema is the small part of JSON Schema that every model provider accepts.
type schema struct {
	Type        string             `json:"type"`
	Description string             `json:"description,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Properties  map[string]*schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Values      *schema            `json:"additionalProperties,omitempty"`
}

// schemaOf describes t, which lies inside the types in outer.
func schemaOf(t reflect.Type, outer []reflect.Type) (*schema, error) {
	if slices.Contains(outer, t) {
		return nil, fmt.Errorf("%s contains itself, which a schema cannot say; flatten it", t)
	}
	outer = append(outer, t)
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return &schema{Type: "string"}, nil
	}
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return &schema{Type: "string"}, nil
	case kind == reflect.Bool:
		return &schema{Type: "boolean"}, nil
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return &schema{Type: "integer"}, nil
	case kind == reflect.Float32 || kind == reflect.Float64:
		return &schema{Type: "number"}, nil
	case kind == reflect.Pointer:
		return schemaOf(t.Elem(), outer)
	case kind == reflect.Slice || kind == reflect.Array:
		items, err := schemaOf(t.Elem(), outer)
		return &schema{Type: "array", Items: items}, err
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		values, err := schemaOf(t.Elem(), outer)
		return &schema{Type: "object", Values: values}, err
	case kind == reflect.Struct:
		return objectOf(t, outer)
	}
	return nil, fmt.Errorf("%s has no JSON Schema; use text, numbers, booleans, slices, maps or structs", t)
}

func objectOf(t reflect.Type, outer []reflect.Type) (*schema, error) {
	object := &schema{Type: "object", Properties: map[string]*schema{}}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !field.IsExported() || field.Anonymous || name == "-" {
			continue
		}
		name = cmp.Or(name, field.Name)
		property, err := schemaOf(field.Type, outer)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", field.Name, err)
		}
		property.Description = field.Tag.Get("help")
		if values := field.Tag.Get("enum"); values != "" {
			property.Enum = strings.Split(values, ",")
		}
		object.Properties[name] = property
		if !strings.Contains(options, "omitempty") && !strings.Contains(options, "omitzero") {
			object.Required = append(object.Required, name)
		}
	}
	return object, nil
}
