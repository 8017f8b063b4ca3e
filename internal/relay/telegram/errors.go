package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// A Failure is what went wrong with a call, by what can be done about it.
type Failure int

const (
	Unknown     Failure = iota + 1 // it may have been carried out, so trying again may do it twice
	NotSent                        // Telegram never saw it: try again
	TooFast                        // try again after Error.RetryAfter
	Migrated                       // the group is now the supergroup Error.MigratedTo
	ChatGone                       // the bot was blocked, removed or muted, or there is no such chat
	TopicGone                      // the topic is closed or deleted; the rest of the chat may work
	MessageGone                    // the message or tap is deleted, or too old to act on
	Revoked                        // the token is no longer good
	OtherPoller                    // another program is reading this bot's updates
	WebhookSet                     // updates go to a webhook, until DeleteWebhook
	BadRequest                     // the same request will never succeed
)

// An Error is what every call of a Client fails with. It never holds the token.
type Error struct {
	Failure     Failure
	Method      string
	Description string
	RetryAfter  time.Duration
	MigratedTo  int64
	ended       error
}

func (e *Error) Error() string {
	return fmt.Sprintf("Telegram's %s failed: %s%s", e.Method, e.Description, advice[e.Failure])
}

var advice = [BadRequest + 1]string{
	Revoked:     "; get the bot's token from @BotFather and pair again",
	OtherPoller: "; stop the other program that uses this bot, or make another bot",
	WebhookSet:  "; another service uses this bot, so remove its webhook or make another bot",
}

// Unwrap returns the context's error, if that ended the call.
func (e *Error) Unwrap() error { return e.ended }

// FailureOf returns 0 for nil, and Unknown for an error that is not a Client's.
func FailureOf(err error) Failure {
	if failed, ok := errors.AsType[*Error](err); ok {
		return failed.Failure
	} else if err != nil {
		return Unknown
	}
	return 0
}

func (c *Client) failed(method string, failure Failure, description string) *Error {
	_, secret, _ := strings.Cut(c.token, ":") // the colon may come back escaped
	description = strings.ReplaceAll(description, secret, "…")
	description = Unmarked(description[:min(len(description), 300)])
	return &Error{Failure: failure, Method: method, Description: strings.Join(strings.Fields(description), " ")}
}

// interrupted keeps only the words of err, which may hold the request's address at any depth.
func (c *Client) interrupted(ctx context.Context, method string, failure Failure, err error) *Error {
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err
	}
	failed := c.failed(method, failure, err.Error())
	failed.ended = ctx.Err()
	return failed
}

// judge returns the error that a reply stands for, if any.
func (c *Client) judge(method string, status int, reply []byte) error {
	var verdict struct {
		OK          bool
		Code        int `json:"error_code"`
		Description string
		Parameters  struct {
			RetryAfter int64 `json:"retry_after"`
			MigratedTo int64 `json:"migrate_to_chat_id"`
		}
	}
	err := json.Unmarshal(reply, &verdict)
	if err == nil && verdict.OK {
		return nil
	}
	failure := classify(verdict.Code, strings.ToLower(verdict.Description))
	if err != nil || verdict.Code == 0 {
		// A proxy's 403 says nothing about the chat, nor its 401 about the token.
		failure = Unknown
		verdict.Description = fmt.Sprintf("the reply, with status %d, is too long or not the Bot API's", status)
	}
	failed := c.failed(method, failure, verdict.Description)
	switch {
	case status == http.StatusTooManyRequests || failure == TooFast:
		seconds := min(max(verdict.Parameters.RetryAfter, 1), 24*60*60)
		failed.Failure, failed.RetryAfter = TooFast, time.Duration(seconds)*time.Second
	case verdict.Parameters.MigratedTo != 0:
		failed.Failure, failed.MigratedTo = Migrated, verdict.Parameters.MigratedTo
	}
	return failed
}

// classify goes by Telegram's words, since most refusals share one code.
func classify(code int, description string) Failure {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(description, phrase) })
	}
	switch {
	case code < 400 || code >= 500:
		return Unknown
	case code == http.StatusTooManyRequests:
		return TooFast
	case code == http.StatusUnauthorized:
		return Revoked
	case code == http.StatusConflict && says("webhook"):
		return WebhookSet
	case code == http.StatusConflict:
		return OtherPoller
	case says("thread not found", "topic_closed", "topic_deleted", "topic_id_invalid"):
		return TopicGone
	case says("message to edit not found", "message to delete not found", "message can't be edited", "message can't be deleted",
		"message_id_invalid", "query is too old"):
		return MessageGone
	case code == http.StatusForbidden || says("chat not found", "chat was deactivated", "peer_id_invalid", "channel_private",
		"chat_write_forbidden", "chat_restricted", "no rights to send a message", "not enough rights to send text"):
		return ChatGone
	}
	return BadRequest
}
