package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

var (
	begun  = events(`{"choices":[{"delta":{"content":"Hel"}}]}`)
	silent = scripted{status: 200, body: begun, then: func(context.Context, io.Writer) {}}
)

// dripping sends the same text each minute, for ever.
func dripping(text string) scripted {
	return scripted{status: 200, then: func(ctx context.Context, body io.Writer) {
		for {
			select {
			case <-time.After(time.Minute - time.Second):
				io.WriteString(body, text)
			case <-ctx.Done():
				return
			}
		}
	}}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	saying := func(status int, words string) scripted {
		return scripted{status: status, body: fmt.Sprintf(`{"error":{"message":%q}}`, words)}
	}
	for _, c := range []struct {
		scripted
		tries int
		want  string
	}{
		{saying(401, "no such thing as "+key), 1, `the model small at openai.example refused the key (HTTP 401: "no such thing as [redacted]"); set a right one`},
		{scripted{status: 400, body: `[{"error":{"code":400,"message":"API key not valid."}}]`}, 1, "refused the key"},
		{scripted{status: 429, body: `{"error":{"code":"insufficient_quota"}}`}, 1, "add credit"},
		{saying(400, "Your credit balance is too low"), 1, "add credit"},
		{saying(402, ""), 1, "add credit"},
		{scripted{status: 429, body: `{"error":{"code":"credit_balance_exhausted"}}`}, 1, "add credit"},
		{saying(429, "Your prepayment credits are depleted."), 1, "add credit"},
		{saying(400, "You have reached your specified API usage limits."), 1, "raise that limit"},
		{saying(429, "Your project has exceeded its monthly spending cap."), 1, "raise that limit"},
		{saying(403, "Key limit exceeded (total limit)"), 1, "raise that limit"},
		{scripted{status: 429, body: `{"error":{"type":"insufficient_quota","code":"project_spend_limit_exceeded"}}`}, 1, "raise that limit"},
		{scripted{status: 400, body: `{"error":{"code":"blocked_api_access"}}`}, 1, "raise that limit"},
		{scripted{status: 400, body: `[{"error":{"code":400,"message":"User location is not supported for the API use."}}]`}, 1, "address or country"},
		{scripted{status: 403, body: `{"error":{"code":"unsupported_country_region_territory"}}`}, 1, "address or country"},
		{scripted{status: 403, body: `{"error":{"type":"forbidden","message":"Request not allowed"}}`}, 1, "address or country"},
		{scripted{status: 404, body: `{"error":"pull it first"}`}, 1, `"pull it first"); check the --model`},
		{saying(400, "small is not a valid model ID"), 1, "check the --model"},
		{saying(400, "small does not support tools"), 1, "a --model that can use tools"},
		{saying(400, "request (9010 tokens) exceeds the available context size"), 1, "--window"},
		{saying(400, "prompt is too long: 250000 tokens"), 1, "--window"},
		{saying(429, "slow down"), 3, "rate limit"},
		{scripted{status: 429, retryAfter: "3600"}, 1, "try again in 1h0m0s"},
		{saying(500, strings.Repeat("long ", 1000)), 3, "try again"},
		{scripted{status: 502, body: "<html>"}, 3, "(HTTP 502); try again"},
		{ok(begun + events(`{"error":{"message":"overloaded"}}`)), 3, `"overloaded"); try again`},
		{ok(begun + events(`{"choices":[{"finish_reason":"error"}]}`)), 3, "try again"},
		{ok(begun), 3, "did not answer in full"},
		{ok(begun + "data: {\"choi"), 3, "did not answer in full"},
		{ok(""), 3, "did not answer in full"},
		{ok("<html>"), 1, "usually ends in /v1"},
		{ok(`{"choices":[]}`), 1, "usually ends in /v1"},
		{silent, 1, "timed out (it sent nothing for 2m0s); ask again"},
		{dripping(": wait\n\n"), 1, "it sent nothing for 2m0s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := answering(c.scripted)
			_, err := b.ask(t, "openai")
			if words := fmt.Sprint(err); !strings.Contains(words, c.want) || len(words) > 1000 || len(b.sent) != c.tries ||
				errors.Is(err, ErrTooLong) != (c.want == "--window") || errors.Is(err, ErrUnfit) != strings.HasSuffix(c.want, "use tools") {
				t.Errorf("after %d tries: %.300v; want %q", len(b.sent), err, c.want)
			}
		})
	}
}

func TestAnOutageIsToldFromARefusal(t *testing.T) {
	for status, want := range map[int]bool{503: true, 429: true, 401: true, 400: false} {
		synctest.Test(t, func(t *testing.T) {
			if _, err := answering(scripted{status: status}).ask(t, "openai"); errors.Is(err, ErrDown) != want {
				t.Errorf("%v: is down: %t, want %t", err, !want, want)
			}
		})
	}
}

func TestARetryWaitsAsLongAsItIsTold(t *testing.T) {
	for _, refusal := range []scripted{
		{status: 429, retryAfter: "17"},
		{status: 503, retryAfter: "Sat, 01 Jan 2000 00:00:17 GMT"},
		{status: 429, body: `{"error":{"details":[{"retryDelay":"17s"}]}}`},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := answering(refusal, ok(hello))
			if reply, err := b.ask(t, "openai"); err != nil || reply.Content != "Hello" || b.times[1].Sub(b.times[0]) != 17*time.Second {
				t.Errorf("%+v: %v, with requests at %v", refusal, err, b.times)
			}
		})
	}
}

func TestARetryStartsTheAnswerAnewAndBothArePaidFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		once, _ := answering(ok(hello)).ask(t, "openai")
		var shown []string
		reply, err := answering(ok(begun), ok(hello)).Next(t.Context(), wire.Models{First: modelOf("openai")}, Request{Streaming: func(soFar string) { shown = append(shown, soFar) }})
		if err != nil || !slices.Equal(shown, []string{"Hel", "", "Hello"}) || reply.Input != 2*once.Input {
			t.Errorf("%q, %+v, %v", shown, reply.Usage, err)
		}
	})
}

func TestStoppingEndsAReplyOrAWaitAndTriesNoOther(t *testing.T) {
	for _, response := range []scripted{silent, {status: 429, retryAfter: "2"}} {
		synctest.Test(t, func(t *testing.T) {
			ctx, stop := context.WithTimeoutCause(t.Context(), time.Second, io.EOF)
			defer stop()
			b := answering(response)
			if _, err := b.Next(ctx, wire.Models{First: modelOf("openai"), Second: modelOf("groq")}, Request{}); err != io.EOF || len(b.sent) != 1 || time.Since(b.times[0]) != time.Second {
				t.Errorf("%v after %d requests", err, len(b.sent))
			}
		})
	}
}

func TestTheSecondModelTakesOverForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		models := wire.Models{First: modelOf("openai"), Second: modelOf("groq")}
		b := answering(silent, ok(hello), ok(hello), ok(hello), scripted{status: 400}, scripted{status: 429, retryAfter: "30"}, scripted{status: 401})
		step := func(requests int, by wire.ModelKey) error {
			t.Helper()
			reply, err := b.Next(t.Context(), models, Request{})
			if len(b.sent) != requests || reply.By.URL != by.URL {
				t.Fatalf("%s answered after %d requests: %v", reply.By.URL, len(b.sent), err)
			}
			return err
		}
		testbed.Must(t, step(2, models.Second), step(3, models.Second))
		time.Sleep(leastRest)
		testbed.Must(t, step(4, models.First))
		if err := step(5, models.First); !errors.Is(err, ErrUnfit) {
			t.Errorf("got %v", err)
		}
		testbed.Has(t, fmt.Sprint(step(7, models.Second)), "openai.example is over its rate limit", "groq.example refused the key")
	})
}

func TestAModelWhoseKeyIsGoneIsNotAsked(t *testing.T) {
	b := answering(ok(hello))
	_, err := b.Next(t.Context(), wire.Models{First: wire.ModelKey{Model: wire.Model{URL: "https://a.example", KeyGone: true}}}, Request{})
	if testbed.Has(t, fmt.Sprint(err), "has no key", "aromba key"); len(b.sent) > 0 {
		t.Error("it was asked")
	}
}

func TestATrialEndsAtTheFirstWordAndLearnsTheWindow(t *testing.T) {
	b := answering(silent, ok(`{"default_generation_settings":{"n_ctx":5120}}`))
	if trial, _, err := b.Test(t.Context(), modelOf("llama.cpp")); err != nil || trial != (wire.Trial{Window: 5120}) {
		t.Errorf("got %+v, %v", trial, err)
	}
	testbed.Has(t, b.last(), "https://llama.cpp.example/props")
}

// askServer names a host that does not exist, so only the client's own dial can reach the server.
func askServer(t *testing.T, server *httptest.Server) string {
	defer server.Close()
	client := NewClient(func(context.Context, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	})
	scheme, _, _ := strings.Cut(server.URL, ":")
	_, err := client.Next(t.Context(), wire.Models{First: wire.ModelKey{Model: wire.Model{URL: scheme + "://model.example.com/v1/"}, Key: key}}, Request{})
	return fmt.Sprint(err)
}

func TestARedirectIsNotFollowed(t *testing.T) {
	var requests atomic.Int32
	words := askServer(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})))
	if testbed.Has(t, words, "HTTP 307", "--url"); requests.Load() != 1 {
		t.Errorf("the key was sent %d times", requests.Load())
	}
}

func TestTheCertificateIsVerified(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the key went to a server that nobody vouches for") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	testbed.Has(t, askServer(t, server), "cannot be trusted", "unknown authority", "aromba key")
}
