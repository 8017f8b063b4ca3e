package testbed

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"aromba/internal/wire"
)

// A Model is a server on loopback that speaks OpenAI's protocol from a script. It answers the test
// call of "aromba key" by itself, and keeps no record of that.
type Model struct {
	*httptest.Server
	mutex    sync.Mutex
	requests []ModelRequest
}

// A ModelRequest is what a Model was sent.
type ModelRequest struct {
	Authorization string
	Body          string
	Messages      []struct{ Role, Content string }
	Tools         []struct{ Function struct{ Name string } }
	Stream        bool
	// Gone is closed when the caller hangs up.
	Gone <-chan struct{} `json:"-"`
}

// Last returns the role and content of the newest message, without the time that follows a question.
func (r ModelRequest) Last() (role, content string) {
	last := r.Messages[len(r.Messages)-1]
	content, _, _ = strings.Cut(last.Content, "\n\n[Sent ")
	return last.Role, content
}

// NewModel starts a model that answers each request with the message that script returns. It counts
// a token for four bytes, unless the message has a "usage" in OpenAI's form.
func NewModel(script func(ModelRequest) map[string]any) *Model {
	model := &Model{}
	model.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := ModelRequest{Authorization: r.Header.Get("Authorization"), Body: string(body), Gone: r.Context().Done()}
		if r.URL.Path != "/v1/chat/completions" || json.Unmarshal(body, &request) != nil || len(request.Messages) == 0 {
			http.Error(w, `{"error":{"message":"no such thing"}}`, http.StatusNotFound)
			return
		}
		if _, content := request.Last(); content == wire.TestCall {
			request.answer(w, Says("OK"))
			return
		}
		model.mutex.Lock()
		model.requests = append(model.requests, request)
		model.mutex.Unlock()
		request.answer(w, maps.Clone(script(request)))
	}))
	return model
}

func (r ModelRequest) answer(w http.ResponseWriter, message map[string]any) {
	if status, fails := message["status"].(int); fails {
		w.WriteHeader(status)
		json.NewEncoder(w).Encode(map[string]any{"error": message})
		return
	}
	pieces, usage := message["pieces"], message["usage"]
	delete(message, "pieces")
	delete(message, "usage")
	if usage == nil {
		encoded, _ := json.Marshal(message)
		usage = map[string]int{"prompt_tokens": len(r.Body) / 4, "completion_tokens": len(encoded) / 4}
	}
	if !r.Stream {
		json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": message}}, "usage": usage})
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choice map[string]any, usage any) {
		encoded, _ := json.Marshal(map[string]any{"choices": []any{choice}, "usage": usage})
		fmt.Fprintf(w, "data: %s\n\n", encoded)
	}
	say := func(piece string) { send(map[string]any{"delta": map[string]any{"content": piece}}, nil) }
	for pieces, open := pieces.(<-chan string); open; {
		w.(http.Flusher).Flush()
		var piece string
		select {
		case piece, open = <-pieces:
			say(piece)
		case <-r.Gone:
			return
		}
	}
	text, _ := message["content"].(string)
	for word := range strings.SplitAfterSeq(text, " ") {
		say(word)
	}
	delete(message, "content")
	send(map[string]any{"delta": message, "finish_reason": "stop"}, usage)
	io.WriteString(w, "data: [DONE]\n\n")
}

// Requests returns all that the model was sent.
func (m *Model) Requests() []ModelRequest {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.requests
}

// Says is a scripted answer.
func Says(text string) map[string]any { return map[string]any{"role": "assistant", "content": text} }

// Streams is a scripted answer whose pieces are sent as they come, until the channel is closed.
func Streams(pieces <-chan string) map[string]any {
	return map[string]any{"role": "assistant", "pieces": pieces}
}

// Fails is a scripted refusal.
func Fails(status int, words string) map[string]any {
	return map[string]any{"status": status, "message": words}
}

// Calls is a scripted tool call, or several in one message: more holds tools and their arguments in turn.
func Calls(tool, arguments string, more ...string) map[string]any {
	var calls []any
	for pair := range slices.Chunk(append([]string{tool, arguments}, more...), 2) {
		calls = append(calls, map[string]any{"index": len(calls), "id": fmt.Sprint("call_", len(calls)+1), "type": "function",
			"function": map[string]any{"name": pair[0], "arguments": pair[1]}})
	}
	return map[string]any{"role": "assistant", "content": nil, "tool_calls": calls}
}
