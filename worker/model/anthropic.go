package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

type anthropicMessage struct {
	Role    string `json:"role"`
	Content []any  `json:"content"`
}

func (e *exchange) forAnthropic() object {
	conversation := e.conversation()
	turn := 0
	for i, message := range conversation {
		if message.Role == "user" {
			turn = i
		}
	}
	var system []any
	var messages []anthropicMessage
	for i, message := range conversation {
		role, content := message.Role, anthropicContent(message, i > turn)
		if role == "tool" {
			role = "user"
		}
		switch last := len(messages) - 1; {
		case role == "system":
			system = append(system, content...)
		case last >= 0 && messages[last].Role == role:
			// All results of a message's calls must come in one.
			messages[last].Content = append(messages[last].Content, content...)
		case content != nil:
			messages = append(messages, anthropicMessage{role, content})
		}
	}
	body := object{"model": e.Name, "messages": messages, "stream": true, "max_tokens": min(maxTokens, e.Window/2)}
	// The first mark lets later turns reuse the tools and instructions, and the second lets the next step reuse this one.
	if system != nil {
		body["system"] = system
		markForCache(system)
	}
	if messages != nil {
		markForCache(messages[len(messages)-1].Content)
	}
	var tools []object
	for _, tool := range e.tools() {
		tools = append(tools, object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Parameters})
	}
	if tools != nil {
		body["tools"] = tools
	}
	return body
}

func markForCache(content []any) {
	if last, ok := content[len(content)-1].(object); ok {
		last["cache_control"] = object{"type": "ephemeral"}
	}
}

// anthropicContent returns a message's blocks. In the turn that is under way, thinking must come back in its place among the others.
func anthropicContent(message Message, underWay bool) (content []any) {
	if message.Role == "tool" {
		return []any{object{"type": "tool_result", "tool_use_id": message.ToolCallID, "content": message.Content}}
	}
	calls := message.ToolCalls
	addCall := func() {
		id, function := calls[0].ID, calls[0].Function
		content = append(content, object{"type": "tool_use", "id": id, "name": function.Name, "input": json.RawMessage(function.Arguments)})
		calls = calls[1:]
	}
	thinks := slices.ContainsFunc(message.Thought.blocks, func(b *block) bool { return strings.HasSuffix(b.text("type"), "thinking") })
	if underWay && thinks {
		for _, block := range message.Thought.blocks {
			if block.call != nil && len(calls) > 0 {
				addCall()
			} else if block.call == nil && (block.text("type") != "text" || strings.TrimSpace(block.text("text")+string(block.grown["text"])) != "") {
				content = append(content, block)
			}
		}
	} else if strings.TrimSpace(message.Content) != "" {
		content = append(content, object{"type": "text", "text": message.Content})
	}
	for len(calls) > 0 {
		addCall()
	}
	return content
}

type anthropicUsage struct {
	Input  int `json:"input_tokens"`
	Cached int `json:"cache_read_input_tokens"`
	Stored int `json:"cache_creation_input_tokens"`
	Output int `json:"output_tokens"`
}

func (d *draft) takeAnthropic(encoded []byte) error {
	var event struct {
		Type    string
		Index   int
		Message struct{ Usage anthropicUsage }
		Block   *block `json:"content_block"`
		Delta   struct {
			Text, Thinking, Signature string
			JSON                      string `json:"partial_json"`
			Stop                      string `json:"stop_reason"`
		}
		Usage anthropicUsage
		// A whole message's
		Content []*block
		Stop    string `json:"stop_reason"`
	}
	if err := json.Unmarshal(encoded, &event); err != nil {
		return d.garbled(err)
	}
	// Each figure is the total so far, and one that is left out has not changed.
	usage := cmp.Or(event.Usage, event.Message.Usage)
	d.counts = counts{input: max(d.counts.input, usage.Input+usage.Cached+usage.Stored), cached: max(d.counts.cached, usage.Cached),
		stored: max(d.counts.stored, usage.Stored), output: max(d.counts.output, usage.Output)}
	d.finish = cmp.Or(event.Stop, event.Delta.Stop, d.finish)
	d.ended = d.finish != ""
	switch event.Type {
	case "error":
		return complaint(http.StatusOK, encoded)
	case "message_start":
		d.begun = true
	case "message_stop":
		d.ended = true
		return errEnd
	case "message":
		d.begun, d.ended = true, true
		return d.startBlocks(event.Content...)
	case "content_block_start":
		return d.startBlocks(event.Block)
	case "content_block_delta":
		if event.Index < 0 || event.Index >= len(d.blocks) {
			return &failure{kind: brokeOff, words: "a piece of a block that was not begun"}
		}
		block, piece := d.blocks[event.Index], event.Delta
		if err := d.grow(len(piece.Text), len(piece.Thinking), len(piece.Signature), len(piece.JSON)); err != nil {
			return err
		}
		block.extend("text", piece.Text)
		block.extend("thinking", piece.Thinking)
		block.extend("signature", piece.Signature)
		d.reasoning.WriteString(piece.Thinking)
		d.say(piece.Text)
		if block.call != nil {
			block.call.arguments = append(block.call.arguments, piece.JSON...)
		}
	}
	return nil
}

func (d *draft) startBlocks(blocks ...*block) error {
	for _, block := range blocks {
		if block == nil {
			continue
		}
		if block.text("type") == "tool_use" {
			block.call = &draftCall{id: block.text("id"), name: block.text("name")}
			if input := block.fields["input"]; string(input) != "{}" {
				block.call.arguments = input
			}
			d.calls = append(d.calls, block.call)
		}
		if err := d.addBlock(block); err != nil {
			return err
		}
		d.reasoning.WriteString(block.text("thinking"))
		d.say(block.text("text"))
	}
	return nil
}
