package warden

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
	"aromba/warden/state"
)

// Each list is filled to one short of its limit, so that the first request fits and the second does not.
func TestEdges(t *testing.T) {
	h := newHouse(t)
	for i := range maxMine - 1 {
		testbed.Write(t, h.Home.Mine(), fmt.Sprint("old", i, ".sh"), "")
	}
	testbed.Must(t, testbed.AddSkill(h.Release, "keyed", "permissions.hosts = ['a.test']\nsecrets.key = {host = 'a.test', header = 'A'}", ""))
	h.start(func(s *state.State) {
		for i := range maxFences - 1 {
			s.SetFence(fmt.Sprintf("%s/fence%05d", h.Folder, i), state.Fence{})
		}
		for i := range mostUsers - 1 {
			s.SetUser(fmt.Sprint("old", i), state.User{})
		}
		for i := range wire.MaxOccasions - 1 {
			s.Occasions = append(s.Occasions, wire.Occasion{Product: "a0", Name: fmt.Sprint("old", i)})
		}
	})
	ctx, root := t.Context(), wire.NewClient(h.Home.WardenForRoot())
	name := func(number int) string { return fmt.Sprint("a", number) }
	edge.Try(t, maxMine, "500 chores", func(size int) error {
		return edge.Of(wire.AddChore.Send(ctx, root, wire.Script{Script: []byte("# summary: a\n# safety: red\n# touches: none\n# name: " + name(size))}))
	})
	edge.Try(t, maxFences, "5000 fences", func(size int) error {
		return edge.Of(wire.AddFence.Send(ctx, root, wire.Path{Path: filepath.Join(h.Folder, name(size))}))
	})
	edge.Try(t, 1024, "very long", func(size int) error { return edge.Of(ownersPath("/" + edge.Letters(size-1))) })
	edge.Try(t, mostUsers, "50 users", func(size int) error {
		return edge.Of(wire.AddUser.Send(ctx, root, wire.UserWish{Name: name(size), Salt: edge.Letters(32), Hash: make([]byte, 32)}))
	})
	edge.Try(t, wire.MaxProducts, "5 products", func(size int) (err error) {
		for i := 0; i < size && err == nil; i++ {
			_, err = wire.AllowProduct.Send(ctx, root, wire.Product{Name: name(i), URL: "127.0.0.1:1"})
		}
		return err
	})
	edge.Try(t, wire.MaxOccasions, "20 occasions", func(size int) error {
		said, status := h.Try("", "intake", "auto", name(0), name(size), "A loan", "--yes")
		return map[bool]error{true: errors.New(said)}[status != 0]
	})
	edge.Try(t, maxDocs, "30 domains", func(size int) error {
		return edge.Of(wire.SetDocs.Send(ctx, root, wire.DocsChange{Add: strings.Fields(edge.Each(size, "127.0.0.1:1#", " "))}))
	})
	edge.Try(t, maxSecret, "8 KiB", func(size int) error {
		return edge.Of(wire.SetSecret.Send(ctx, root, wire.Secret{Skill: "keyed", Name: "key", Value: edge.Letters(size)}))
	})
	edge.Try(t, maxJournalLines, "10000 lines", func(size int) error { return edge.Of(wire.Journal.Send(ctx, root, wire.Last{Lines: size})) })
	edge.Try(t, 8<<10, "8 KiB", func(size int) error {
		said := h.Chat("/help " + edge.Letters(size-len("/help ")))
		return map[bool]error{true: errors.New(said)}[strings.Contains(said, "over the limit")]
	})
}
