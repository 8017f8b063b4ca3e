package model

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"aromba/internal/wire"
)

const (
	key   = "open-sesame"
	hello = `{"choices":[{"message":{"content":"Hello"}}]}`
)

// A scripted is one HTTP response.
type scripted struct {
	status     int
	body       string
	retryAfter string
	// then, if set, goes on after the body.
	then func(ctx context.Context, body io.Writer)
}

func ok(body string) scripted { return scripted{status: 200, body: body} }

// A bed is a client whose requests get the responses in turn, and the last from then on.
type bed struct {
	*Client
	responses []scripted
	bytewise  bool
	// sent has each request's address, key and body.
	sent  []string
	times []time.Time
}

func answering(responses ...scripted) *bed {
	b := &bed{Client: NewClient(nil), responses: responses}
	b.http.Transport = b
	return b
}

func (b *bed) RoundTrip(request *http.Request) (*http.Response, error) {
	var asked []byte
	if request.Body != nil {
		asked, _ = io.ReadAll(request.Body)
	}
	response := b.responses[min(len(b.sent), len(b.responses)-1)]
	b.sent = append(b.sent, fmt.Sprintf("%s %s%s %s", request.URL, request.Header.Get("Authorization"), request.Header.Get("X-Api-Key"), asked))
	b.times = append(b.times, time.Now())
	var body io.Reader = strings.NewReader(response.body)
	if response.then != nil {
		rest, writer := io.Pipe()
		context.AfterFunc(request.Context(), func() { writer.CloseWithError(context.Canceled) })
		go response.then(request.Context(), writer)
		body = io.MultiReader(body, rest)
	}
	if b.bytewise {
		body = iotest.OneByteReader(body)
	}
	return &http.Response{StatusCode: response.status, Header: http.Header{"Retry-After": {response.retryAfter}}, Body: io.NopCloser(body)}, nil
}

func modelOf(provider string) wire.ModelKey {
	return wire.ModelKey{Model: wire.Model{Provider: provider, URL: "https://" + provider + ".example/v1", Name: "small"}, Key: key}
}

var question = Message{Role: "user", Content: "Why?"}

func (b *bed) ask(t *testing.T, provider string, messages ...Message) (Reply, error) {
	return b.Next(t.Context(), wire.Models{First: modelOf(provider)}, Request{Messages: messages})
}

func (b *bed) last() string { return b.sent[len(b.sent)-1] }

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

// deltas is a whole stream in OpenAI's protocol.
func deltas(each ...string) (stream string) {
	for _, delta := range each {
		stream += events(`{"choices":[{"delta":` + delta + `}]}`)
	}
	return stream + events("[DONE]")
}

// withResults is a conversation in which a reply's calls have been answered.
func withResults(reply Reply) []Message {
	messages := []Message{{Role: "system", Content: "Help."}, question, reply.Message}
	for _, call := range reply.ToolCalls {
		messages = append(messages, Message{Role: "tool", ToolCallID: call.ID, Content: "Full."})
	}
	return messages
}
