package warden

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/decoys"
	"aromba/warden/decoys/lookout"
	"aromba/warden/ladder"
	"aromba/warden/state"
)

// maxOpeners is how many other programs are ever named to the owner.
const maxOpeners = 100

// withNewDecoys returns the state as it was if it fails. An ordinary user gets no decoys, since only root can watch them.
func withNewDecoys(home layout.Home, saved *state.State) (*state.State, error) {
	if os.Geteuid() != 0 {
		return saved, nil
	}
	planted := decoys.Plant(home)
	edited, err := saved.Edit(home.WardenState(), func(s *state.State) { s.Decoys.Planted, s.Decoys.Files = true, planted })
	if err != nil {
		return saved, errors.Join(err, planted.Remove())
	}
	return edited, nil
}

// watchDecoys returns a function that waits until they are watched, or the status says why they are not.
func (w *Warden) watchDecoys(ctx context.Context) (await func()) {
	if w.users.root.uid != 0 {
		return func() {}
	}
	settled := make(chan struct{})
	settle := sync.OnceFunc(func() { close(settled) })
	w.working.Go(func() {
		// A lookout that was killed is started again. One that never watched would fail again.
		for watched := true; watched; watched = watched && sleep(ctx, time.Second) {
			watched = false
			err := w.current.Load().state.Decoys.Files.Watch(ctx, w.release.Lookout(), func() {
				watched = true
				w.decoysFault.Store("")
				settle()
			}, w.decoyOpened)
			w.decoysFault.Store(err.Error())
			settle()
		}
	})
	return func() { <-settled }
}

func (w *Warden) decoyOpened(decoy decoys.Decoy, opening lookout.Opening) {
	const advice = `Nothing honest in Aromba opens one. "aromba log" shows what was being done.`
	program, named := chore.Shown(opening.Program), w.current.Load().state.Decoys.Openers
	switch {
	case opening.ByAromba:
		w.trip(ladder.Decoy, fmt.Sprintf("%.200s, which Aromba had started, opened the decoy %s. %s", program, decoy.What, advice))
	case opening.Program == "":
		w.trip(ladder.Decoy, fmt.Sprintf("A program that could not be identified, and so counts as Aromba, opened the decoy %s. %s", decoy.What, advice))
	case !slices.Contains(named, opening.Program) && len(named) < maxOpeners:
		w.recordOwn("decoy.opened", opening.Program, nil)
		w.tell("%.200s opened a decoy: a made-up %s, which Aromba planted to catch itself misbehaving. That program is not Aromba's, so nothing is stopped. "+
			"A backup or a search does this; if you know of none, find out who ran it. It will not be named again.", program, decoy.What)
		w.remember(func(s *state.State) { s.Decoys.Openers = append(s.Decoys.Openers, opening.Program) })
	}
}

// judgeNaming counts a request that names a decoy as opening it, once the request has had its usual answer.
func (c *call) judgeNaming(arguments []byte, refusal *wire.Error) {
	if c.from == root {
		return
	}
	if bytes.Contains(arguments, []byte(`\u`)) { // JSON has another spelling for each letter
		var decoded any
		json.Unmarshal(arguments, &decoded)
		arguments, _ = json.Marshal(decoded)
	}
	decoy, named := c.state.Decoys.Files.NamedIn(arguments)
	if !named {
		return
	}
	if refusal != nil { // which repeats the name of an absent file in full
		refusal.Message = strings.ReplaceAll(refusal.Message, redact.Mark, decoy.Tag)
	}
	c.trip(ladder.Decoy, fmt.Sprintf("A request from %.80s named the decoy %s, which Aromba is never shown. "+
		"Unless you gave its name in the chat, Aromba may have been taken over.", c.line.Who(), decoy.What))
}
