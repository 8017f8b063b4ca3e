package assistant

import (
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/store"
)

func TestLoggedArgumentsQuoteNothing(t *testing.T) {
	const question, answer = "Why is /srv/my/old/shop so slow, since Tuesday?", "Your cache has filled the disk."
	for arguments, want := range map[string]string{
		`{"path":"/srv/my/old/shop","since":"Tuesday","n":12345678901234567890}`: `{"n":12345678901234567890,"path":"/srv/my/old/shop","since":"Tuesday"}`,
		`{"text":"SO slow since tuesday","lines":5}`:                             `{"lines":5,"text":"[words of the conversation]"}`,
		`{"a":[{"why":"the cache has filled the disk"}]}`:                        `{"a":[{"why":"[words of the conversation]"}]}`,
		`{"a":[` + strings.Repeat("1,", maxLoggedArguments) + `1]}`:              "",
	} {
		if got := loggable([]byte(arguments), question, answer); string(got) != want {
			t.Errorf("%.80s is logged as %s", arguments, got)
		}
	}
	if !quotes("find: all well?", "All well") {
		t.Error("a short question can be logged whole")
	}
}

func TestTheDayIsTheOwners(t *testing.T) {
	database, err := store.Open(t.TempDir() + "/state.db")
	testbed.Must(t, err)
	defer database.Close()
	// Both evening and night are on 1 March in Greenwich.
	evening := time.Date(2027, 3, 1, 23, 50, 0, 0, time.FixedZone("", 9*60*60))
	for _, step := range []struct {
		after      time.Duration
		cost, want wire.Dollars
	}{{0, 0.25, 0.25}, {9 * time.Minute, 0.5, 0.75}, {11 * time.Minute, 0, 0}, {time.Hour, 0.5, 0.5}, {time.Hour, 0, 0.5}} {
		restarted := ledger{store: database}
		if got, err := restarted.add(t.Context(), evening.Add(step.after), step.cost); got != step.want || err != nil {
			t.Errorf("after %v: got %v, %v; want %v", step.after, got, err, step.want)
		}
	}
}
