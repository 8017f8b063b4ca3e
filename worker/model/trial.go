package model

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"aromba/internal/providers"
	"aromba/internal/wire"
)

const (
	trialTime = 30 * time.Second
	// ollamaUsual is Ollama's window, on most machines, for a request that cannot name one.
	ollamaUsual = 4096
)

// Test makes one small call, with a tool on offer. It fails only for what waiting would not mend.
func (c *Client) Test(ctx context.Context, model wire.ModelKey) (trial wire.Trial, reply Reply, err error) {
	// The host is about to leave the gate's list.
	defer c.http.CloseIdleConnections()
	ctx, stop := context.WithTimeoutCause(ctx, trialTime, &failure{kind: timedOut, model: model.Model, words: "it sent nothing for " + trialTime.String()})
	defer stop()
	c.mutex.Lock()
	delete(c.habits, authorOf(model.Model))
	c.resting = wire.ModelKey{}
	c.mutex.Unlock()
	err = c.adapt(ctx, model, Request{Messages: []Message{{Role: "user", Content: wire.TestCall}},
		Tools: []Tool{{Name: "nothing", Description: "Does nothing"}}, trial: true}, &reply)
	if failed, ok := errors.AsType[*failure](err); ok && !failed.isLasting() {
		return wire.Trial{Trouble: err.Error()}, reply, nil
	} else if err != nil {
		return trial, reply, err
	}
	if providers.Of(model.Model).Name == providers.LlamaCpp {
		trial.Window = c.llamaWindow(ctx, model)
	} else if c.habitsOf(model.Model).notNative {
		trial.Window = ollamaUsual
	}
	return trial, reply, nil
}

// llamaWindow returns the window that a llama.cpp server was started with, or 0.
func (c *Client) llamaWindow(ctx context.Context, model wire.ModelKey) int {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, rootOf(model.URL)+"/props", nil)
	if err != nil {
		return 0
	}
	request.Header.Set("Authorization", "Bearer "+model.Key)
	response, err := c.http.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	var properties struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	json.NewDecoder(io.LimitReader(response.Body, maxEvent)).Decode(&properties)
	return max(properties.Settings.Window, 0)
}
