package relay

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/internal/link"
	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxApprovers, "100 approvers", func(size int) error {
		return edge.Of(readFrame(must(json.Marshal(link.Up{Standing: &link.Standing{Approvers: make([]link.Person, size)}})), true))
	})
	withBed(t, func(b *bed) {
		group := b.telegram.Group("Ops")
		for range maxInChat - 1 {
			group.Say(b.ada, "/start "+must(b.client(b.key).Enrol(b.Context(), "web")).Code)
			pass(10 * time.Second)
		}
		pass(time.Hour) // in which the chat is told that they are silent
		edge.Try(b, maxInChat, "cut", func(int) error {
			b.pair("web", group)
			return edge.Cut(strings.Contains(fmt.Sprint(texts(group.FromBot())), "can have 90 servers"), nil)
		})
	})
}
