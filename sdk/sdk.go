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
// Beside a [Tool], a skill can offer a chat [Command] and a [Watcher]. Package sdktest runs all
// three under "go test".
//
// A module has no files, network or environment. It learns about the machine by asking its
// [Server], and gets only what its skill.toml permits, with secrets already redacted. Whatever it
// prints, with package fmt or log, is its log.
//
// A module changes nothing. It can keep state, raise alerts, record metrics and propose a chore,
// and those count only if the call succeeds.
//
// Package variables and init functions run once, when the module is loaded. Every call then
// starts from a copy of that moment, and no variable that it changes reaches the next call. So
// compile regular expressions there, but read the clock and draw random numbers in the tool.
package sdk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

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

type watcher struct {
	name, summary string
	every         time.Duration
	state         reflect.Type
	run           func(*Server) error
}

var (
	tools    []tool
	commands []command
	watchers []watcher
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

// Chat describes a slash command. "go doc aromba/sdk/abi.Command" shows its fields.
type Chat = abi.Command

// Command offers run in the chat, where it needs no model. It gets the words typed after the
// command's name, and its Result is treated as a [Tool]'s. Call it from an init function.
func Command[Result any](chat Chat, run func(*Server, []string) (Result, error)) {
	commands = append(commands, command{chat, func(server *Server, words []string) (any, error) {
		return run(server, words)
	}})
}

// Watcher has run look at the server again and again, with a minute to a week between runs. It
// reports by [Server.Alert] and [Server.Metric]. Call it from an init function.
//
// Each run gets the State that the last successful one returned, which is kept as JSON under the
// watcher's name, where a tool can [Server.Recall] it. The first run gets the zero State, and so
// does one after an upgrade that changed the type. A watcher with nothing to keep uses struct{}.
func Watcher[State any](name, summary string, every time.Duration, run func(*Server, State) (State, error)) {
	watchers = append(watchers, watcher{name, summary, every, reflect.TypeFor[State](),
		func(server *Server) error {
			var last State
			server.Recall(name, &last)
			next, err := run(server, last)
			server.Keep(name, next)
			return err
		}})
}

// Answer runs the tool, command or watcher that call names, and sends its requests to host.
// Aromba calls it inside the module, and package sdktest outside.
func Answer(host Host, call abi.Call) abi.Reply {
	server := &Server{host: host, call: call}
	result, err := dispatch(server, call)
	if err == nil {
		err = server.misuse
	}
	if err != nil {
		return failure(err)
	}
	reply := abi.Reply{Effects: server.effects}
	if text, ok := result.(string); ok {
		reply.Text = []byte(text)
		return reply
	}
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
	for _, watcher := range watchers {
		if watcher.name == call.Watcher {
			return "", watcher.run(server)
		}
	}
	return nil, &abi.Error{Kind: abi.Missing, Message: fmt.Sprintf("this module has no %q; build the skill again", call.Tool+call.Command+call.Watcher)}
}

func failure(err error) abi.Reply {
	kind := abi.Failed
	if cause, ok := errors.AsType[*abi.Error](err); ok {
		kind = cause.Kind
	}
	return abi.Reply{Error: &abi.Error{Kind: kind, Message: err.Error()}}
}
