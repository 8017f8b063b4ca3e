// Package model talks to a language model by OpenAI's chat completions protocol, which most
// providers and local servers also speak.
package model

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
)

const (
	// patience is long because a local model on a small server is slow.
	patience = 5 * time.Minute
	maxReply = 4 << 20
)

// A Client reaches models through one way out.
type Client struct{ http http.Client }

// NewClient returns a client whose every connection is made by dial.
func NewClient(dial func(ctx context.Context, address string) (net.Conn, error)) *Client {
	return &Client{http.Client{
		Timeout: patience,
		Transport: &http.Transport{
			DialContext:         func(ctx context.Context, _, address string) (net.Conn, error) { return dial(ctx, address) },
			TLSHandshakeTimeout: 20 * time.Second,
			IdleConnTimeout:     30 * time.Second,
		},
		// The key is for one address, and the gate opens for no other.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Next returns the model's next message. An error is in words for the owner.
func (c *Client) Next(ctx context.Context, models wire.Models, request Request) (Reply, error) {
	message, err := c.next(ctx, models.First, request.Messages, request.Tools)
	if err == nil && request.Streaming != nil && message.Content != "" {
		request.Streaming(message.Content)
	}
	return Reply{Message: message, By: models.First.Model}, err
}

func (c *Client) next(ctx context.Context, model wire.ModelKey, messages []Message, tools []Tool) (Message, error) {
	type offer struct {
		Type     string `json:"type"`
		Function Tool   `json:"function"`
	}
	ask := struct {
		Model    string    `json:"model"`
		Messages []Message `json:"messages"`
		Tools    []offer   `json:"tools,omitempty"`
	}{Model: model.Name, Messages: messages}
	for _, tool := range tools {
		ask.Tools = append(ask.Tools, offer{"function", tool})
	}
	body, err := json.Marshal(ask)
	if err != nil {
		return Message{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(model.URL, "/")+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return Message{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	if model.Key != "" {
		request.Header.Set("Authorization", "Bearer "+model.Key)
	}
	response, err := c.http.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	}
	if err != nil {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		return Message{}, fmt.Errorf("the model at %s did not answer (%w); check that it is up, or set another with \"aromba key\"", request.URL.Host, err)
	}
	if len(body) > maxReply {
		return Message{}, fmt.Errorf("the model's reply is over the limit of %d MiB; ask for less at once", maxReply>>20)
	}
	if complaint := complaintIn(body); complaint != "" || response.StatusCode != http.StatusOK {
		// Some providers quote the key that they refuse.
		complaint, _ = redact.New(model.Key).String(complaint)
		return Message{}, refusal(response.StatusCode, complaint)
	}
	return decode(body)
}

// complaintIn returns a provider's words for an error. Most put them in an object, some in a plain
// string, and Google puts the whole reply in a list.
func complaintIn(body []byte) string {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var usual struct{ Error struct{ Message string } }
	var plain struct{ Error string }
	json.Unmarshal(body, &usual)
	json.Unmarshal(body, &plain)
	return cmp.Or(usual.Error.Message, plain.Error)
}

func decode(body []byte) (Message, error) {
	var reply struct {
		Choices []struct {
			Message Message
			Finish  string `json:"finish_reason"`
		}
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Choices) == 0 {
		return Message{}, errors.New("the reply is not a chat completion; give \"aromba key\" a --url that speaks OpenAI's protocol, which usually ends in /v1")
	}
	message := reply.Choices[0].Message
	if message.Role = "assistant"; reply.Choices[0].Finish == "length" {
		message.Content += "\n[The model reached its limit of length here.]"
	}
	for i, call := range message.ToolCalls {
		message.ToolCalls[i].ID, message.ToolCalls[i].Type = cmp.Or(call.ID, "call_"+rand.Text()), "function"
		// Some servers write nothing for a call without arguments, and others refuse that when it is sent back.
		message.ToolCalls[i].Function.Arguments = cmp.Or(strings.TrimSpace(call.Function.Arguments), "{}")
	}
	return message, nil
}

// ErrUnfit is in the error for a request that the provider will not take as it is.
var ErrUnfit = errors.New("refused the request")

// ErrTooLong is in the error for a request that does not fit the model's window.
var ErrTooLong = errors.New("cannot take that much at once")

func refusal(status int, theirWords string) error {
	cause, next := errors.New("failed"), "try again in a while"
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		cause, next = errors.New("refused the key"), `set a right one with "aromba key"`
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		cause, next = ErrUnfit, `ask again, or give "aromba key" a right key and a --model that can use tools`
	case http.StatusPaymentRequired, http.StatusTooManyRequests:
		cause, next = errors.New("is over its limit or out of credit"), "wait, or check your account with the provider"
	case http.StatusNotFound, http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		cause, next = errors.New("has no such model at that address"), `check the --model and --url given to "aromba key"`
	}
	if theirWords != "" {
		theirWords = fmt.Sprintf(": %.500q", theirWords)
	}
	return fmt.Errorf("the model's provider %w (HTTP %d%s); %s", cause, status, theirWords, next)
}
