package model

import (
	"encoding/json"
	"slices"
)

// words is text that some servers send as a list of parts, and some as a number.
type words string

func (w *words) UnmarshalJSON(encoded []byte) error {
	switch encoded[0] {
	case '"', 'n':
		return json.Unmarshal(encoded, (*string)(w))
	case '[':
		var parts []struct{ Type, Text string }
		err := json.Unmarshal(encoded, &parts)
		var text []byte
		for _, part := range parts {
			if part.Type == "text" {
				text = append(text, part.Text...)
			}
		}
		*w = words(text)
		return err
	}
	*w = words(encoded)
	return nil
}

// arguments should come as JSON in a string, and often come as an object.
type arguments []byte

func (a *arguments) UnmarshalJSON(encoded []byte) error {
	var text string
	if *a = slices.Clone(encoded); json.Unmarshal(encoded, &text) == nil {
		*a = arguments(text)
	}
	return nil
}

// opaque is any value but null, kept as it came.
type opaque []byte

func (o *opaque) UnmarshalJSON(encoded []byte) error {
	if string(encoded) != "null" {
		*o = slices.Clone(encoded)
	}
	return nil
}
