package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/manifests"
)

const (
	// maxWritten bounds a message: its words, reasoning, signatures and arguments.
	maxWritten = 1 << 20
	maxCalls   = 64
)

// A draft is a message as it arrives, by any protocol.
type draft struct {
	streaming func(soFar string)
	// shown is the length of what streaming was last given.
	shown int

	answer         answer
	reasoning      strings.Builder
	reasoningField string
	blocks         []*block
	extra          json.RawMessage
	calls          []*draftCall
	written        int

	begun, ended bool
	finish       string
	counts       counts
}

type draftCall struct {
	index     *int
	id, name  string
	arguments []byte
	extra     json.RawMessage
}

// grow counts bytes that are about to be kept.
func (d *draft) grow(sizes ...int) error {
	for _, size := range sizes {
		d.written += size
	}
	if d.written > maxWritten || len(d.calls) > maxCalls {
		return errOversized
	}
	return nil
}

func (d *draft) say(piece string) {
	d.answer.add(piece)
	if d.streaming != nil && d.answer.Len() != d.shown {
		d.shown = d.answer.Len()
		d.streaming(d.answer.String())
	}
}

// withdraw takes back what was shown of a message that came to nothing.
func (d *draft) withdraw() {
	if d.shown > 0 {
		d.streaming("")
	}
}

// call adds a piece of a call. Servers leave out ids or indexes, repeat them, or give all calls the same.
func (d *draft) call(piece draftCall) {
	var call *draftCall
	for _, earlier := range d.calls {
		if piece.index == nil || earlier.index == nil || *earlier.index == *piece.index {
			call = earlier
		}
		if piece.index == nil && piece.name == "" && piece.id != "" && piece.id == earlier.id {
			break
		}
	}
	if call != nil && call.isRepeatedBy(piece) {
		return
	}
	if call == nil || call.isFollowedBy(piece) {
		d.calls = append(d.calls, &piece)
		return
	}
	if string(call.arguments) == "{}" && len(piece.arguments) > 0 {
		call.arguments = nil
	}
	call.id, call.name = cmp.Or(call.id, piece.id), cmp.Or(call.name, piece.name)
	call.arguments = append(call.arguments, piece.arguments...)
	if piece.extra != nil {
		call.extra = piece.extra
	}
}

func (c *draftCall) isRepeatedBy(piece draftCall) bool {
	isSameCall := piece.id != "" && piece.id == c.id && piece.name == c.name
	return isSameCall && json.Valid(piece.arguments) && slices.Equal(piece.arguments, c.arguments)
}

// isFollowedBy reports whether a piece begins another call.
func (c *draftCall) isFollowedBy(piece draftCall) bool {
	switch {
	case piece.name == "" || c.name == "":
		return false
	case piece.name != c.name, piece.id != "" && piece.id != c.id:
		return true
	}
	return len(piece.arguments) > 0 && piece.arguments[0] == '{' && json.Valid(c.arguments)
}

func (d *draft) message(by wire.Model) (Message, error) {
	message := Message{Role: "assistant", Content: d.answer.whole(),
		Thought: Thought{author: authorOf(by), field: d.reasoningField, reasoning: d.reasoning.String(), blocks: d.blocks, extra: d.extra}}
	cut := d.finish == "length" || d.finish == "max_tokens" || d.finish == "model_context_window_exceeded"
	for i, draft := range d.calls {
		call := draft.whole(cut && i == len(d.calls)-1)
		if call.ID == "" || slices.ContainsFunc(message.ToolCalls, func(other ToolCall) bool { return other.ID == call.ID }) {
			call.ID = rand.Text()[:9]
		}
		message.ToolCalls = append(message.ToolCalls, call)
	}
	switch silent := strings.TrimSpace(message.Content) == ""; {
	case len(d.calls) > 0:
	case silent && (d.finish == "refusal" || d.finish == "content_filter"):
		return Message{}, &failure{kind: declined}
	case silent && cut:
		return Message{}, &failure{kind: declined, words: "it reached its limit of length while thinking"}
	case cut:
		message.Content += "\n[The model reached its limit of length here.]"
	}
	return message, nil
}

var toolName = manifests.LazyPattern(`^[\w-]{1,64}$`)

// whole returns a call that is safe to send back: providers refuse a history with an odd name or broken JSON.
func (c *draftCall) whole(cut bool) ToolCall {
	call := ToolCall{ID: c.id, Type: "function", Extra: c.extra}
	call.Function.Name, call.Function.Arguments = c.name, "{}"
	written := strings.TrimSpace(string(c.arguments))
	// Some models encode their arguments twice.
	json.Unmarshal([]byte(written), &written)
	var object map[string]json.RawMessage
	switch err := json.Unmarshal([]byte(written), &object); {
	case !toolName().MatchString(c.name):
		call.Function.Name, call.Fault = "unknown", fmt.Sprintf("There is no tool named %.80q. Call one of those offered.", c.name)
	case err != nil && cut:
		call.Fault = "Your reply reached its limit of length inside the arguments. Call the tool again with shorter ones."
	case err != nil && written != "":
		call.Fault = fmt.Sprintf("The arguments must be a JSON object, and you wrote %.200q. Call the tool again.", written)
	case object != nil:
		call.Function.Arguments = written
	}
	return call
}
