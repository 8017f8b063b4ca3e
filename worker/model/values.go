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

// verbatim is a string's text, or else the value's JSON. Arguments come both ways.
type verbatim []byte

func (v *verbatim) UnmarshalJSON(encoded []byte) error {
	var text string
	*v = slices.Clone(encoded)
	if json.Unmarshal(encoded, &text) == nil {
		*v = verbatim(text)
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
