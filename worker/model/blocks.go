package model

import (
	"encoding/json"
	"maps"
)

const maxBlocks = 1024

// A block is a part of a message that its provider signs, and wants back whole: a block of Anthropic's,
// or one of OpenRouter's reasoning details. Fields that we do not know are kept.
type block struct {
	fields map[string]json.RawMessage
	// grown has the text fields that arrive in pieces.
	grown map[string][]byte
	size  int
	// call is set if the block is a tool call.
	call *draftCall
}

func (b *block) UnmarshalJSON(encoded []byte) error {
	b.size, b.grown = len(encoded), map[string][]byte{}
	return json.Unmarshal(encoded, &b.fields)
}

func (b *block) MarshalJSON() ([]byte, error) {
	fields := maps.Clone(b.fields)
	for name, text := range b.grown {
		fields[name], _ = json.Marshal(string(text))
	}
	return json.Marshal(fields)
}

// text returns a field as it first came.
func (b *block) text(name string) (text string) {
	json.Unmarshal(b.fields[name], &text)
	return text
}

func (b *block) extend(name, piece string) {
	if piece == "" {
		return
	}
	if b.grown[name] == nil {
		b.grown[name] = []byte(b.text(name))
	}
	b.grown[name] = append(b.grown[name], piece...)
}

func (d *draft) addBlock(next *block) error {
	if d.blocks = append(d.blocks, next); len(d.blocks) > maxBlocks {
		return errOversized
	}
	return d.grow(next.size)
}

// detail adds one of OpenRouter's reasoning details, whose text comes a token at a time.
func (d *draft) detail(piece *block) error {
	if piece == nil {
		return nil
	}
	kind := piece.text("type")
	if len(d.blocks) == 0 || kind != "reasoning.text" && kind != "reasoning.summary" {
		return d.addBlock(piece)
	}
	last := d.blocks[len(d.blocks)-1]
	if last.text("type") != kind || string(last.fields["index"]) != string(piece.fields["index"]) {
		return d.addBlock(piece)
	}
	size := 0
	for _, name := range []string{"text", "summary", "signature"} {
		text := piece.text(name)
		last.extend(name, text)
		size += len(text)
	}
	return d.grow(size)
}
