package intake

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"aromba/internal/redact"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
	"aromba/worker/model"
)

// A dawdler is a model that writes its page only at its last request.
type dawdler struct {
	*bed
	left int
}

func (d *dawdler) Ask(ctx context.Context, request model.Request) (model.Message, error) {
	if d.left--; d.left > 0 {
		return model.Message{ToolCalls: make([]model.ToolCall, 1)}, nil
	}
	return d.bed.Ask(ctx, request)
}

func TestEdges(t *testing.T) {
	run(t, func(b *bed) {
		edge.Try(b.t, maxSteps, errNoPage.Error(), func(size int) error {
			return (&turn{redactor: redact.New()}).run(b.t.Context(), &dawdler{b, size}, job{})
		})
		edge.Try(b.t, wire.MaxAsked, "over 1000 bytes", func(size int) error {
			return edge.Of((&offer{User: "ada", Request: edge.Letters(size)}).read(nil, redact.New()))
		})
		edge.Try(b.t, maxJobBytes, "over 1 MiB", func(size int) error {
			job := asking(size)
			b.after(2*time.Minute, func() { b.offers = []string{strings.Repeat(" ", size-len(job)) + job} })
			return edge.Says(b.fault(), "over")
		})
		for wait, isStuck := range map[time.Duration]bool{patience - time.Second: false, patience + time.Second: true} {
			slow := link{client: &http.Client{Transport: answersAfter(wait)}}
			if _, err := slow.next(b.t.Context(), 0); strings.Contains(fmt.Sprint(err), "no answer within 10s") != isStuck || !isStuck && err != nil {
				b.t.Errorf("a reply after %s gives %v", wait, err)
			}
		}
	})
}

type answersAfter time.Duration

func (wait answersAfter) RoundTrip(request *http.Request) (*http.Response, error) {
	select {
	case <-time.After(time.Duration(wait)):
		return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
}
