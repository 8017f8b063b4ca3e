// Package sdk is what a skill written in Go imports.
//
// A tool is a plain function from an input struct to a result and an error:
//
//	type input struct {
//		Folder string `json:"folder" help:"The folder to measure"`
//	}
//
//	func size(server *sdk.Server, in input) (string, error) {
//		tree, err := server.Measure(sdk.Measure{Path: in.Folder})
//		return fmt.Sprintf("%d files", tree.Files), err
//	}
//
//	func init() { sdk.Tool("size", "Counts the files in a folder", size) }
//
//	func main() { sdk.Main() }
//
// A module has no files, network or environment. It learns about the machine by asking its
// [Server], and gets only what its skill.toml permits, with secrets already redacted.
//
// Package variables and init functions run once, when the module is loaded. Every call then
// starts from a copy of that moment, and nothing that it changes reaches the next call. So
// compile regular expressions there, but read the clock and draw random numbers in the tool.
package sdk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"aromba/sdk/abi"
)

type tool struct {
	name, summary string
	input, result reflect.Type
	run           func(*Server, json.RawMessage) (any, error)
}

type command struct {
	Chat
	run func(*Server, []string) (any, error)
}

var (
	tools    []tool
	commands []command
)

// Tool offers run to the model. Call it from an init function.
//
// Input is a struct, and its JSON Schema is derived from it. A field is required unless its json
// tag has omitempty or omitzero. A help tag describes it, and an enum tag lists its values
// between commas.
//
// A Result that is a string is the answer's text. Any other is its data, as JSON, and also gives
// the text if it has a String method.
func Tool[Input, Result any](name, summary string, run func(*Server, Input) (Result, error)) {
	tools = append(tools, tool{name, summary, reflect.TypeFor[Input](), reflect.TypeFor[Result](),
		func(server *Server, raw json.RawMessage) (any, error) {
			var input Input
			if len(raw) > 0 {
				decoder := json.NewDecoder(bytes.NewReader(raw))
				decoder.DisallowUnknownFields()
				if err := decoder.Decode(&input); err != nil {
					return nil, &abi.Error{Kind: abi.Invalid, Message: fmt.Sprintf("the input does not fit %s: %v", name, err)}
				}
			}
			return run(server, input)
		}})
}

// Chat describes a slash command.
type Chat = abi.Command

// Command offers run in the chat, where it needs no model. It gets the words typed after the
// command's name, and its Result is treated as a [Tool]'s. Call it from an init function.
func Command[Result any](chat Chat, run func(*Server, []string) (Result, error)) {
	commands = append(commands, command{chat, func(server *Server, words []string) (any, error) {
		return run(server, words)
	}})
}

// Answer runs the tool or command that call names, and sends its requests to host.
// Aromba calls it inside the module, and package sdktest outside.
func Answer(host Host, call abi.Call) abi.Reply {
	result, err := dispatch(&Server{host, call}, call)
	if err != nil {
		return failure(err)
	}
	if text, ok := result.(string); ok {
		return abi.Reply{Text: []byte(text)}
	}
	var reply abi.Reply
	if reply.Data, err = json.Marshal(result); err != nil {
		return failure(err)
	}
	if text, ok := result.(fmt.Stringer); ok {
		reply.Text = []byte(text.String())
	}
	return reply
}

func dispatch(server *Server, call abi.Call) (any, error) {
	for _, tool := range tools {
		if tool.name == call.Tool {
			return tool.run(server, call.Input)
		}
	}
	for _, command := range commands {
		if command.Name == call.Command {
			return command.run(server, call.Words)
		}
	}
	return nil, &abi.Error{Kind: abi.Missing, Message: fmt.Sprintf("this module has no %q; build the skill again", call.Tool+call.Command)}
}

func failure(err error) abi.Reply {
	kind := abi.Failed
	if cause, ok := errors.AsType[*abi.Error](err); ok {
		kind = cause.Kind
	}
	return abi.Reply{Error: &abi.Error{Kind: kind, Message: err.Error()}}
}
