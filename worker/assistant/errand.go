package assistant

import (
	"context"
	"errors"
	"fmt"

	"aromba/internal/wire"
	"aromba/worker/model"
)

// productsShare is the part of the daily cap that all products together may use up.
const productsShare = 0.25

// An Errand is a product's turn. Of the assistant it has the models, the cap and the log, and
// nothing else: no tool, note or conversation. It keeps no question of the owner's waiting.
type Errand struct{ turn *turn }

// Errand begins one, unless no model may be asked now.
func (a *Assistant) Errand(ctx context.Context, product string) (Errand, error) {
	limit, err := wire.Cap.Send(ctx, a.Warden, wire.None{})
	line := wire.TurnLine{Time: a.Now(), Product: product}
	e := Errand{&turn{Assistant: a, standing: standing{cap: limit.Daily}, models: a.Models(), line: line}}
	if first := e.turn.models.First; first.URL == "" || first.KeyGone {
		return e, errors.New(`there is no model to write its pages; "aromba key" sets one`)
	} else if err == nil {
		_, err = e.withinShare(ctx)
	}
	return e, err
}

// withinShare comes before each request, so the share is passed by one at most.
func (e Errand) withinShare(ctx context.Context) (wire.Models, error) {
	t := e.turn
	spent, err := t.products.add(ctx, t.Now(), 0)
	if err != nil {
		return wire.Models{}, err
	} else if spent < t.cap*productsShare {
		return t.withinCap(ctx)
	} else if free, exists := freeAmong(t.models); exists {
		return free, nil
	}
	return wire.Models{}, fmt.Errorf(`products have used their %v of today's cap, so jobs wait until midnight; "aromba cost" raises the cap`, t.cap*productsShare)
}

// Ask gets the model's next message. What that has cost is saved before it returns, so no crash makes it free.
func (e Errand) Ask(ctx context.Context, request model.Request) (model.Message, error) {
	models, err := e.withinShare(ctx)
	if err != nil {
		return model.Message{}, err
	}
	t, before := e.turn, e.turn.line.Cost
	reply, err := t.Client.Next(ctx, models, request)
	t.count(ctx, reply)
	t.products.add(ctx, t.Now(), t.line.Cost-before)
	e.End(wire.Unfinished)
	return reply.Message, err
}

// Used notes a tool's call for the log, without its arguments.
func (e Errand) Used(tool string, failed bool) {
	e.turn.line.Tools = append(e.turn.line.Tools, wire.ToolLine{Name: tool, Failed: failed})
}

// End logs how the errand has ended.
func (e Errand) End(end string) {
	if line := e.turn.line; line.Steps > 0 {
		line.End, line.Tools = end, append([]wire.ToolLine{}, line.Tools...)
		e.turn.Store.LogTurn(line.Time, float64(line.Cost), encode(line))
		e.turn.Store.Save()
	}
}

// ProductsSpending returns what products have cost today, and the most that they may.
func (a *Assistant) ProductsSpending(ctx context.Context) (spent, share wire.Dollars, err error) {
	limit, err := wire.Cap.Send(ctx, a.Warden, wire.None{})
	if err == nil {
		spent, err = a.products.add(ctx, a.Now(), 0)
	}
	return spent, limit.Daily * productsShare, err
}
