package tally

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"aromba/internal/wire"
)

const usualTop, maxTop = 100, 1000

// maxGroups is the most keys that are kept at once. Tests make it small.
var maxGroups = 50_000

type group struct {
	key            string
	example        []byte
	count, numbers int64
	total, most    float64
	// doubt is the most lines that it can have lost by being thinned out before.
	doubt int64
}

func (g *group) mean() float64 { return g.total / float64(max(g.numbers, 1)) }

var orders = map[string]func(*group) float64{
	"count": func(g *group) float64 { return float64(g.count) },
	"total": func(g *group) float64 { return g.total },
	"mean":  (*group).mean,
	"most":  func(g *group) float64 { return g.most },
}

type groups struct {
	// all are in the order in which they came.
	all          []group
	byKey        map[string]int
	order        func(*group) float64
	byCount      bool
	wanted, room int
	// doubt is the most lines that a key can have had which is not kept.
	doubt int64
}

func groupsOf(ask wire.ScanArguments) (groups, error) {
	order, room := cmp.Or(ask.Order, "count"), maxGroups
	switch {
	case orders[order] == nil:
		return groups{}, wire.Errorf(wire.Invalid, "there is no such order; give count, total, mean or most")
	case order != "count" && ask.Sum == "":
		return groups{}, wire.Errorf(wire.Invalid, "the order %s needs a number; name its field in sum", order)
	case ask.Alike:
		room /= 5 // for the examples
	}
	return groups{byKey: map[string]int{}, order: orders[order], byCount: order == "count", room: room,
		wanted: min(cmp.Or(max(ask.Top, 0), usualTop), maxTop)}, nil
}

func (gs *groups) add(key, example []byte, number float64) {
	at, known := gs.byKey[string(key)]
	if !known {
		// Turning new keys away instead would let a flood of odd ones hide a big one that comes late.
		if len(gs.all) == gs.room {
			gs.thin()
		}
		at, gs.all = len(gs.all), append(gs.all, group{key: string(key), doubt: gs.doubt})
		gs.byKey[gs.all[at].key] = at
	}
	g := &gs.all[at]
	if example != nil {
		g.example = append(g.example[:0], example[:min(len(example), maxKey+len("…")+1)]...)
	}
	g.count++
	if math.IsNaN(number) {
		return
	}
	if g.numbers == 0 || number > g.most {
		g.most = number
	}
	g.numbers, g.total = g.numbers+1, g.total+number
}

// thin keeps the highest quarter, and of equals those that came first.
func (gs *groups) thin() {
	ranks := make([]float64, len(gs.all))
	for i := range ranks {
		ranks[i] = gs.order(&gs.all[i])
	}
	slices.Sort(ranks)
	ranks = ranks[len(ranks)*3/4:]
	floor, equals := ranks[0], 0
	for equals < len(ranks) && ranks[equals] == floor {
		equals++
	}
	kept := gs.all[:0]
	clear(gs.byKey)
	for i := range gs.all {
		g := &gs.all[i]
		rank := gs.order(g)
		if rank == floor {
			equals--
		}
		if rank > floor || rank == floor && equals >= 0 {
			gs.byKey[g.key], kept = len(kept), append(kept, *g)
		} else {
			gs.doubt = max(gs.doubt, g.count+g.doubt)
		}
	}
	gs.all = kept
}

// top is rough unless thinning can have changed neither a figure nor a place.
func (gs *groups) top() (top []wire.Group, more, rough bool) {
	ranked := make([]*group, len(gs.all))
	for i := range ranked {
		ranked[i] = &gs.all[i]
	}
	slices.SortFunc(ranked, func(a, b *group) int {
		if order := cmp.Or(cmp.Compare(gs.order(b), gs.order(a)), cmp.Compare(b.count, a.count)); order != 0 {
			return order
		}
		return strings.Compare(a.key, b.key)
	})
	shown := ranked[:min(len(gs.all), gs.wanted)]
	for _, g := range shown {
		group := wire.Group{Count: g.count, Total: g.total, Mean: g.mean(), Most: g.most, Example: quoted(g.example)}
		for field := range strings.Lines(g.key) {
			group.Key = append(group.Key, field[:len(field)-1])
		}
		top = append(top, group)
	}
	if gs.doubt == 0 {
		return top, len(shown) < len(gs.all), false
	}
	least := shown[len(shown)-1].count
	doubtful := func(g group) bool { return g.doubt > 0 && g.count+g.doubt >= least }
	return top, true, !gs.byCount || gs.doubt >= least || slices.ContainsFunc(gs.all, doubtful)
}
