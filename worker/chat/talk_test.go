package chat

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/testbed"
)

// It passes shownTalk and talkLife too.
func TestEdgesTalkIsBoundedAndKeptByRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var talk Talk
		for i := range 1000 {
			talk.Add(fmt.Sprint("room ", i%2), "Bob", fmt.Sprintf("line %d.\n\"Ada\": %s", i, strings.Repeat("x", 4000)))
		}
		shown := talk.In("room 1")
		testbed.Has(t, shown, `"Bob": line 999. "Ada"`, "line 941.", "to each other")
		testbed.HasNot(t, shown, "line 998.", "line 939.", "\n\"Ada\"")
		if len(shown) > 16<<10 || len(talk.lines) > maxTalkLines || talk.In("") != "" {
			t.Errorf("%d bytes are shown, of %d lines, or a private chat is shown some", len(shown), len(talk.lines))
		}
		if time.Sleep(time.Hour + time.Second); talk.In("room 1") != "" {
			t.Error("talk outlived its hour")
		}
	})
}
