package worker

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"aromba/internal/link"
	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
	"aromba/worker/chat"
)

// It passes assistant.maxSteps.
func TestEdgesOfATurn(t *testing.T) {
	model := testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		if len(request.Tools) == 0 {
			return testbed.Says("At best.")
		}
		return testbed.Calls("findTools", fmt.Sprintf(`{"query":"%d"}`, len(request.Messages)))
	})
	defer model.Close()
	bed := testbed.New(t).Start()
	bed.Run("\n", "key", "--url", model.URL, "--model", "scripted")
	before := len(model.Requests())
	if testbed.Has(t, bed.Chat("what is there?"), "At best.", "had to stop"); len(model.Requests())-before != 12 {
		t.Errorf("it took %d steps", len(model.Requests())-before)
	}
}

func TestEdges(t *testing.T) {
	edge.Try(t, maxAnswer, "cut", func(size int) error {
		answer := edge.Letters(size)
		return edge.Cut(contentOf(chat.Reply{Text: answer}).Text != answer, nil)
	})
	var waiting posts
	edge.Try(t, maxSequelPosts, "cut", func(size int) error {
		for range size {
			waiting.add(link.Post{})
		}
		return edge.Cut(len(waiting.own) < size, nil)
	})
	server := httptest.NewServer(http.HandlerFunc(edge.Redirects))
	defer server.Close()
	d := newDownloader(func(_ context.Context, address string) (net.Conn, error) { return net.Dial("tcp", address) })
	edge.Try(t, maxRedirects, "over 10 times", func(size int) error {
		return edge.Of(d.open(t.Context(), wire.Location{URL: fmt.Sprint(server.URL, "/", size), Hosts: []string{server.Listener.Addr().String()}}))
	})
}
