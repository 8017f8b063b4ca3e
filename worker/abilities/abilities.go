// Package abilities has the model's tools that are no skill's: to propose a change, to keep a note,
// and to read documentation. None changes the server. It also checks each call for a borrowed address.
package abilities

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"aromba/internal/wire"
	"aromba/worker/assistant"
	"aromba/worker/gate"
	"aromba/worker/model"
)

// What one turn may ask for. A refused request counts too, since the owner may be told of it.
const (
	maxCards = 3
	maxPages = 5
)

type abilities struct {
	life         context.Context
	warden       *wire.Client
	notes        *Notes
	web          *web
	cards, pages assistant.Allowance
}

// Hooks returns the tools, the notes and the check, for an assistant that lasts as long as life.
func Hooks(life context.Context, warden *wire.Client, notes *Notes, dial gate.Dial) assistant.Hooks {
	a := &abilities{life: life, warden: warden, notes: notes, web: newWeb(dial)}
	// Every word here is sent with every question. A dash keeps these names apart from any skill's tool.
	const text, list = `{"type":"string"}`, `{"type":"array","items":{"type":"string"}}`
	paths := `"touches":` + list + `,"reads":` + list
	remember := New("remember", "Keep a note, in the owner's exact words", `"text":`+text, a.remember)
	web := New("web", "Read a documentation page; no url lists the sites", `"url":`+text+`,"find":`+text, a.readPage)
	remember.Private = true
	web.Offered = func() bool {
		docs, _ := wire.Docs.Send(life, warden, wire.None{})
		return len(docs) > 0
	}
	return assistant.Hooks{Notes: notes.forModel, Check: a.checkAddresses, Abilities: []assistant.Ability{
		New("propose-chore", "Ask to run a chore; no name lists them", `"name":`+text+`,"values":`+list, a.proposeChore),
		New("propose-command", "Ask to run a command; touches are the folders it changes", `"command":`+text+`,`+paths, a.proposeCommand),
		New("new-chore", "Ask to save a script; schedule in the owner's words", `"name":`+text+`,"summary":`+text+`,"script":`+text+`,"schedule":`+text+`,`+paths, a.proposeNewChore),
		New("fence", "Ask to put the owner's path off limits", `"path":`+text, a.proposeFence),
		remember, web,
	}}
}

// New makes a tool from the properties of its input's schema, and a function of that input.
func New[Input any](name, description, properties string, use func(context.Context, *assistant.Turn, Input) (string, error)) assistant.Ability {
	return assistant.Ability{
		Tool: model.Tool{Name: name, Description: description, Parameters: json.RawMessage(`{"type":"object","properties":{` + properties + `}}`)},
		Use: func(ctx context.Context, turn *assistant.Turn, arguments json.RawMessage) (string, error) {
			var input Input
			decoder := json.NewDecoder(bytes.NewReader(arguments))
			decoder.DisallowUnknownFields()
			if len(bytes.TrimSpace(arguments)) > 0 {
				if err := decoder.Decode(&input); err != nil {
					return "", fmt.Errorf("the arguments do not fit the tool's schema (%.200s); send them again", err)
				}
			}
			return use(ctx, turn, input)
		},
	}
}

func usedUp(most int, what string) error {
	return fmt.Errorf("one turn may ask for %d %s, and this one has; answer the owner now", most, what)
}
