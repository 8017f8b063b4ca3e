package model

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"aromba/internal/providers"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/worker/gate"
)

const (
	// longestReply ends a reply that never stalls and never ends.
	longestReply = 20 * time.Minute
	// maxTokens bounds a reply, reasoning included, where the provider takes a bound.
	maxTokens = 8192
)

// An exchange is a request on its way to one model.
type exchange struct {
	client *Client
	wire.ModelKey
	provider providers.Provider
	Request
	habits
}

// run makes one HTTP request, and adds what it cost to the reply.
func (e *exchange) run(caller context.Context, reply *Reply) error {
	reply.By = e.Model
	if e.KeyGone {
		return e.blame(&failure{kind: keyGone})
	}
	ctx, stop := context.WithTimeoutCause(caller, longestReply, &failure{kind: timedOut, words: "it had not finished after " + longestReply.String()})
	defer stop()
	ctx, stall := context.WithCancelCause(ctx)
	defer stall(nil)
	silence := time.Duration(e.Timeout) * time.Second
	watch := time.AfterFunc(silence, func() { stall(&failure{kind: timedOut, words: "it sent nothing for " + silence.String()}) })
	defer watch.Stop()

	request, err := e.request(ctx)
	if err != nil {
		return err
	}
	draft := &draft{streaming: e.Streaming}
	err = e.receive(request, draft, func() { watch.Reset(silence) })
	if draft.begun {
		reply.Usage.add(draft.usage(e.Model, int(request.ContentLength)))
	}
	if err == nil && !e.trial {
		reply.Message, err = draft.message(e.Model)
	}
	if err == nil {
		return nil
	}
	draft.withdraw()
	if caller.Err() != nil {
		return context.Cause(caller)
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return e.blame(err)
}

func (e *exchange) request(ctx context.Context) (*http.Request, error) {
	address, header := strings.TrimRight(e.URL, "/"), http.Header{"Content-Type": {"application/json"}}
	keyHeader, keyPrefix := "Authorization", "Bearer "
	var body any
	switch {
	case e.provider.Name == providers.Anthropic:
		address, body = address+"/messages", e.forAnthropic()
		keyHeader, keyPrefix = "X-Api-Key", ""
		header.Set("Anthropic-Version", "2023-06-01")
	case e.provider.Name == providers.Ollama && !e.notNative:
		address, body = rootOf(address)+"/api/chat", e.forOllama()
	default:
		address, body = address+"/chat/completions", e.forOpenAI()
	}
	if e.Key != "" {
		header.Set(keyHeader, keyPrefix+e.Key)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, &encoded)
	if err == nil {
		request.Header = header
	}
	return request, err
}

// rootOf returns where a local server has what is not OpenAI's.
func rootOf(address string) string { return strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1") }

func (e *exchange) receive(request *http.Request, draft *draft, alive func()) error {
	response, err := e.client.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxComplaint))
		failed := complaint(response.StatusCode, body)
		failed.wait = max(failed.wait, retryAfter(response.Header))
		return failed
	}
	take := draft.takeOpenAI
	if e.provider.Name == providers.Anthropic {
		take = draft.takeAnthropic
	}
	err = draft.read(response.Body, func(event []byte) error {
		alive()
		err := take(event)
		if err == nil && e.trial && draft.begun {
			// A test has shown all that it can, and a local model may think for minutes.
			draft.ended = true
			return errEnd
		}
		return err
	})
	if err == nil && !e.trial {
		// The connection serves the next step only if it is read to its end, which a server may hold back.
		defer time.AfterFunc(100*time.Millisecond, func() { response.Body.Close() }).Stop()
		io.CopyN(io.Discard, response.Body, maxComplaint)
	}
	return err
}

// blame makes a failure of any error, and says whose it is.
func (e *exchange) blame(err error) *failure {
	err = gate.WithoutAddress(err)
	failed := failure{kind: brokeOff, words: err.Error()}
	if known, ok := errors.AsType[*failure](err); ok {
		failed = *known
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		failed.kind = untrusted
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		failed.kind = foreign
	}
	// Some providers quote the key that they refuse.
	failed.words, _ = redact.New(e.Key).String(failed.words)
	failed.model = e.Model
	return &failed
}

func (e *exchange) tools() []Tool {
	tools := slices.Clone(e.Tools)
	for i := range tools {
		tools[i].Parameters = e.client.schemas.plain(tools[i].Parameters)
	}
	return tools
}

// conversation returns the messages as this model may see them. Another's thoughts are left out, and
// its calls get ids that all providers take: unique, and nine letters and digits, as Mistral demands.
func (e *exchange) conversation() []Message {
	messages, author := slices.Clone(e.Messages), authorOf(e.Model)
	renamed, count := map[string]string{}, 0
	for i := range messages {
		message := &messages[i]
		if id, ok := renamed[message.ToolCallID]; ok {
			message.ToolCallID = id
		}
		own := message.Thought.author == author
		if !own || e.noThoughts {
			message.Thought = Thought{}
		}
		message.ToolCalls = slices.Clone(message.ToolCalls)
		for j := range message.ToolCalls {
			call := &message.ToolCalls[j]
			delete(renamed, call.ID)
			if !own {
				count++
				renamed[call.ID] = fmt.Sprintf("call%05d", count)
				call.ID = renamed[call.ID]
				// Stored arguments were redacted or shortened since they were checked.
				if !json.Valid([]byte(call.Function.Arguments)) {
					call.Function.Arguments = "{}"
				}
			}
			if !own || e.noThoughts {
				call.Extra = nil
			}
		}
	}
	return messages
}

func authorOf(model wire.Model) string { return model.Name + " at " + model.URL }
