package worker

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/link"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/worker/chat"
)

func TestWhatPassesAQuestion(t *testing.T) {
	// A question takes as long as it says, and a message's number is its place unless it has another.
	for sent, want := range map[string]string{
		"9ms,/status,9ms":              "1 9ms,2 /status,3 9ms",
		"9s,/status,9ms,/disk":         "2 /status,4 /disk,1 9s,3 9ms",
		"9s,/new,/status":              "3 /status,1 9s,2 /new",
		"9h,9h,/status,/stop,9ms":      "1 ,2 ,3 /status,4 Stopped.,5 9ms",
		"9ms,9ms,wait,/stop":           "1 9ms,2 9ms,4 /stop",
		"9h,/stop as 9,9h,wait,/etc a": "1 ,9 Stopped.,3 ,5 ",
	} {
		synctest.Test(t, func(t *testing.T) {
			answers := make(chan string, 10)
			l := &line{arrived: make(chan struct{}, 1), answer: func(ctx context.Context, said link.Said) chat.Reply {
				takes, _ := time.ParseDuration(said.Text)
				select {
				case <-time.After(takes):
				case <-ctx.Done():
				}
				return chat.Reply{Text: said.Text}
			}, answered: func(said link.Said, reply chat.Reply) { answers <- fmt.Sprint(said.Number, " ", reply.Text) }}
			go l.run(t.Context())
			for i, text := range strings.Split(sent, ",") {
				said := link.Said{Number: int64(i + 1), Text: text}
				if fmt.Sscanf(text, "/stop as %d", &said.Number); text == "wait" {
					time.Sleep(time.Minute)
				} else {
					l.add(said)
				}
				synctest.Wait()
			}
			time.Sleep(time.Minute)
			var got []string
			for len(answers) > 0 {
				got = append(got, <-answers)
			}
			if got := strings.Join(got, ","); got != want {
				t.Errorf("%s gave %s", sent, got)
			}
		})
	}
}

func TestDraftsOfALongAnswerThinOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer, shown := strings.Repeat("a word ", 100_000), 0
		d := &draft{pace: terminalPace, redactor: func() *redact.Redactor { return redact.New() }, show: func(event wire.Event) { shown += len(event.Text) }}
		for end := 0; end < len(answer); end += 70 {
			d.stream(answer[:end])
			time.Sleep(time.Millisecond)
		}
		if d.end(); shown < len(answer) || shown > 10*len(answer) {
			t.Errorf("an answer of %d bytes had drafts of %d", len(answer), shown)
		}
	})
}
