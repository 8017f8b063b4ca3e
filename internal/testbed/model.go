package testbed

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// A Model is a server on loopback that speaks OpenAI's protocol from a script.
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
}

// Last returns the role and content of the newest message.
func (r ModelRequest) Last() (role, content string) {
	last := r.Messages[len(r.Messages)-1]
	return last.Role, last.Content
}

// NewModel starts a model that answers each request with the message that script returns.
func NewModel(script func(ModelRequest) map[string]any) *Model {
	model := &Model{}
	model.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := ModelRequest{Authorization: r.Header.Get("Authorization"), Body: string(body)}
		if r.URL.Path != "/v1/chat/completions" || json.Unmarshal(body, &request) != nil || len(request.Messages) == 0 {
			http.Error(w, `{"error":{"message":"no such thing"}}`, http.StatusNotFound)
			return
		}
		model.mutex.Lock()
		model.requests = append(model.requests, request)
		model.mutex.Unlock()
		json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": script(request)}}})
	}))
	return model
}

// Requests returns all that the model was sent.
func (m *Model) Requests() []ModelRequest {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.requests
}

// Says is a scripted answer.
func Says(text string) map[string]any { return map[string]any{"role": "assistant", "content": text} }

// Calls is a scripted tool call.
func Calls(tool, arguments string) map[string]any {
	return map[string]any{"role": "assistant", "content": nil, "tool_calls": []any{map[string]any{
		"id": "call_1", "type": "function", "function": map[string]any{"name": tool, "arguments": arguments}}}}
}
