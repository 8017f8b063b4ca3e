package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"aromba/internal/wire"
)

var (
	// ErrUnfit matches the error for a request that the provider will not take as it is.
	ErrUnfit = errors.New("the model refused the request")
	// ErrTooLong matches the error for a request that does not fit the model's window.
	ErrTooLong = errors.New("the request is too long for the model")
	// ErrDown matches the error of a model that would answer no other request either.
	ErrDown = errors.New("the model is down")

	errOversized = &failure{kind: oversized}
)

// A kind of failure says what happened, what the owner can do, and what the client may.
type kind struct {
	what, next string
	remedies   remedy
}

type remedy int

const (
	// retry: the same request may well succeed in a moment.
	retry remedy = 1 << iota
	// handOver: the model is down, and another may answer.
	handOver
	// settings: it will fail until "aromba key" is told something else.
	settings
)

func (k kind) isBrief() bool   { return k.remedies&retry != 0 }
func (k kind) isDown() bool    { return k.remedies&handOver != 0 }
func (k kind) isLasting() bool { return k.remedies&settings != 0 }

var (
	unreachable = kind{"did not answer", `check that it is up, or set another with "aromba key"`, handOver}
	timedOut    = kind{"timed out", `ask again; if it is just slow, give "aromba key" a longer --timeout`, handOver}
	brokeOff    = kind{"did not answer in full", `ask again, or set another with "aromba key"`, retry | handOver}
	broken      = kind{"failed", "try again in a while", retry | handOver}
	busy        = kind{"is over its rate limit", "wait a little, or raise the limit with the provider", retry | handOver}
	noCredit    = kind{"is out of credit", `add credit to your account with the provider, or set another with "aromba key"`, handOver}
	overSpent   = kind{"has reached a spending limit", `raise that limit with the provider, or set another with "aromba key"`, handOver}
	barred      = kind{"is not served to this server's address or country", `set another provider with "aromba key"`, handOver | settings}
	keyGone     = kind{"has no key, since Aromba removed it when it cut itself off", `give it again with "aromba key"`, handOver}
	wrongKey    = kind{"refused the key", `set a right one with "aromba key"`, handOver | settings}
	noSuchModel = kind{"is not known there", `check the --model and --url given to "aromba key"`, handOver | settings}
	untrusted   = kind{"has a certificate that cannot be trusted", `check the --url given to "aromba key"`, handOver | settings}
	foreign     = kind{"gave a reply that is not a model's", `check the --provider given to "aromba key", and the --url, which usually ends in /v1`, handOver | settings}
	unfit       = kind{"refused the request", `ask again, or give "aromba key" a --model that can use tools`, settings}
	tooLong     = kind{"cannot take that much at once", `send /new, or tell "aromba key" its true --window`, 0}
	fumbled     = kind{"wrote a tool call that its provider refused", "ask again, or in other words", retry}
	declined    = kind{"gave no answer", "ask in other words, or something narrower", 0}
	oversized   = kind{"gave a reply that is over the limit", "ask for less at once", 0}
)

type failure struct {
	kind
	model  wire.Model
	status int
	// words are the provider's own, or the network's.
	words string
	// wait is how long the provider asks to be left alone.
	wait time.Duration
}

func (f *failure) Error() string {
	detail, next := "", f.next
	switch {
	case f.status != 0 && f.words != "":
		detail = fmt.Sprintf(" (HTTP %d: %.500q)", f.status, f.words)
	case f.status != 0:
		detail = fmt.Sprintf(" (HTTP %d)", f.status)
	case f.words != "":
		detail = fmt.Sprintf(" (%.500s)", f.words)
	}
	if f.wait >= time.Second && f.isBrief() {
		next = "try again in " + f.wait.Round(time.Second).String()
	}
	address, _ := url.Parse(f.model.URL)
	return fmt.Sprintf("the model %s at %s %s%s; %s", f.model.Name, cmp.Or(address, &url.URL{}).Host, f.what, detail, next)
}

func (f *failure) Is(target error) bool {
	return target == ErrUnfit && f.kind == unfit || target == ErrTooLong && f.kind == tooLong || target == ErrDown && f.isDown()
}

// garbled returns the failure for an event that does not parse.
func (d *draft) garbled(err error) error {
	if !d.begun {
		return &failure{kind: foreign}
	}
	return err
}

// Providers agree on no status for these, so their words decide. The first that matches holds.
var symptoms = []struct {
	kind
	pattern string
}{
	{fumbled, `tool_use_failed|error parsing tool call`},
	{overSpent, `(spend|usage)_limit_exceeded|specified [\w ]*usage limits|spending cap|blocked_api_access|key limit exceeded`},
	{noCredit, `insufficient.(quota|balance|credits|funds)|credit.balance|(no|any|more|available|prepayment) credits`},
	{barred, `location is not supported|unsupported_country|^forbidden +request not allowed`},
	{tooLong, `context.(length|size|window)|(prompt|input) is too long|maximum (prompt length|number of tokens)|request too large|too large for model`},
	{wrongKey, `(invalid|incorrect|valid).api.key|api.key.(not valid|invalid|expired)|authentication_error`},
	{noSuchModel, `model_not_found|model not exist|(invalid|unknown|not a valid) model|model[^.]{0,80}(not found|does not exist|decommissioned)|supported API model names`},
	{busy, `rate.limit`},
}

// complaint reads a provider's refusal. In a stream the status is 200, and the true one may be in the body.
func complaint(status int, body []byte) *failure {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var outer struct{ Error opaque }
	json.Unmarshal(body, &outer)
	if outer.Error != nil {
		body = outer.Error
	}
	var said struct {
		Type, Code words
		// These may be a whole report on the request.
		Message, Detail verbatim
		Status          int `json:"status_code"`
		// OpenRouter's
		Metadata struct{ Raw words }
		// Google's
		Details []struct{ RetryDelay string }
	}
	if json.Unmarshal(body, &said) != nil && bytes.HasPrefix(body, []byte(`"`)) {
		json.Unmarshal(body, &said.Message)
	}
	failed := &failure{status: status, words: cmp.Or(string(said.Message), string(said.Detail))}
	if said.Metadata.Raw != "" {
		failed.words += ": " + string(said.Metadata.Raw)
	}
	for _, detail := range said.Details {
		wait, _ := time.ParseDuration(detail.RetryDelay)
		failed.wait = max(failed.wait, wait)
	}
	if code, _ := strconv.Atoi(string(said.Code)); status == http.StatusOK {
		status = cmp.Or(said.Status, code)
	}
	failed.kind = kindOf(status, fmt.Sprintf("%.100s %.100s %.2000s", said.Type, said.Code, failed.words))
	return failed
}

func kindOf(status int, words string) kind {
	for _, symptom := range symptoms {
		// Compiled only now, since refusals are rare and the Worker's memory is counted.
		if regexp.MustCompile("(?i)" + symptom.pattern).MatchString(words) {
			return symptom.kind
		}
	}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return wrongKey
	case status == http.StatusPaymentRequired:
		return noCredit
	case status == http.StatusTooManyRequests:
		return busy
	case status == http.StatusRequestEntityTooLarge:
		return tooLong
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return unfit
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusGone || status/100 == 3:
		return noSuchModel
	}
	return broken
}

// retryAfter reads seconds or a date. A date is taken against the server's own clock.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if wait, err := time.ParseDuration(value + "s"); err == nil {
		return wait
	}
	then, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return then.Sub(now)
	}
	return time.Until(then)
}
