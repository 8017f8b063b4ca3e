package model

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"aromba/internal/providers"
	"aromba/internal/wire"
)

// habits are what a server wants that the table of providers cannot know. Its refusals teach them.
type habits struct {
	noStreamOptions bool
	// noReasoning is for OpenAI's newer models, which have tools in this protocol only without it.
	noReasoning bool
	// noThoughts holds for one request. Anthropic refuses its own thoughts once the tools or the history have changed.
	noThoughts bool
	// notNative is for a proxy before Ollama that passes on only OpenAI's protocol.
	notNative bool
}

// adapt asks a model, and at once asks again if a refusal says how. Each habit is tried once.
func (c *Client) adapt(ctx context.Context, model wire.ModelKey, request Request, reply *Reply) error {
	e := &exchange{client: c, ModelKey: model, provider: providers.Of(model.Model), Request: request, habits: c.habitsOf(model.Model)}
	e.Model = providers.Complete(e.Model)
	for {
		err := e.run(ctx, reply)
		if err == nil {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			e.noThoughts = false
			c.habits[authorOf(model.Model)] = e.habits
			return nil
		}
		if failed, ok := errors.AsType[*failure](err); !ok || !e.learn(failed) {
			return err
		}
	}
}

func (c *Client) habitsOf(model wire.Model) habits {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	known, ok := c.habits[authorOf(model)]
	if provider := providers.Of(model); !ok {
		known.noStreamOptions = provider.NoStreamOptions
		known.noReasoning = provider.Name == providers.OpenAI && provider.URL != "" && model.Name == provider.Model
	}
	return known
}

func (e *exchange) learn(from *failure) bool {
	before := e.habits
	says := func(word string) bool { return strings.Contains(from.words, word) }
	switch {
	case e.provider.Name == providers.Ollama && from.status == http.StatusNotFound && !says("model"):
		e.notNative = true
	case from.kind != unfit:
	case says("stream_options"):
		e.noStreamOptions = true
	case says("reasoning_effort"):
		e.noReasoning = true
	case says("thinking") || says("reasoning") || says("signature"):
		e.noThoughts = true
	}
	return e.habits != before
}
