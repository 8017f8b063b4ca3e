package model

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/internal/wire"
)

const (
	key   = "open-sesame"
	hello = `{"choices":[{"message":{"content":"Hello"}}]}`
)

// ask names a host that does not exist, so only the client's own dial can reach the server.
func ask(t *testing.T, server *httptest.Server, messages []Message, tools ...Tool) (Message, error) {
	defer server.Close()
	client := NewClient(func(context.Context, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	})
	scheme, _, _ := strings.Cut(server.URL, ":")
	return client.next(t.Context(), wire.ModelKey{Model: wire.Model{URL: scheme + "://model.example.com/v1/", Name: "small"}, Key: key}, messages, tools)
}

func replying(status int, body string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		io.WriteString(w, body)
	}))
}

func TestRecordedReplies(t *testing.T) {
	var expected struct {
		Files map[string]struct {
			Protocol, Text string
			Stream         bool
			Status         int
			Error          *struct{ Message string }
			ToolCalls      []struct {
				ID, Name  string
				Arguments any
			} `json:"tool_calls"`
		}
	}
	testbed.Must(t, json.Unmarshal([]byte(corpus.Read(t, "llm-streams/EXPECTED.json")), &expected))
	checked := 0
	for name, want := range expected.Files {
		if want.Stream || !strings.HasPrefix(want.Protocol, "openai") {
			continue
		}
		checked++
		got, err := ask(t, replying(want.Status, corpus.Read(t, "llm-streams/"+name)), nil)
		if want.Error != nil {
			// The start only, since what follows may be a key.
			testbed.Has(t, fmt.Sprint(err), want.Error.Message[:min(len(want.Error.Message), 26)], strconv.Itoa(want.Status))
			continue
		}
		if err != nil || got.Role != "assistant" || got.Content != want.Text || len(got.ToolCalls) != len(want.ToolCalls) {
			t.Fatalf("%s: got %+v, %v", name, got, err)
		}
		for i, call := range got.ToolCalls {
			var arguments any
			testbed.Must(t, json.Unmarshal([]byte(call.Function.Arguments), &arguments))
			if want := want.ToolCalls[i]; call.ID == "" || want.ID != "" && call.ID != want.ID || call.Function.Name != want.Name || !reflect.DeepEqual(arguments, want.Arguments) {
				t.Errorf("%s: got %+v, want %+v", name, call, want)
			}
		}
	}
	if checked == 0 {
		t.Error("the corpus has no such recording")
	}
}

func TestACallIsSentBackWhole(t *testing.T) {
	message, err := ask(t, replying(200, `{"choices":[{"message":{"content":null,"tool_calls":[{"id":"1","function":{"name":"disk","arguments":""},"extra_content":{"signed":1}}]}}]}`), nil)
	testbed.Must(t, err)
	_, err = ask(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		testbed.Has(t, fmt.Sprintf("%s %s %s %s", r.Method, r.URL, r.Header.Get("Authorization"), body), "POST /v1/chat/completions Bearer "+key+` {"model":"small"`,
			`{"id":"1","type":"function","function":{"name":"disk","arguments":"{}"}}`,
			`"tools":[{"type":"function","function":{"name":"disk","description":"Space","parameters":{}}}]`)
		io.WriteString(w, hello)
	})), []Message{message}, Tool{"disk", "Space", []byte("{}")})
	testbed.Must(t, err)
}

func TestFailuresSayWhatToDo(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{401, `{"error":{"message":"no such thing as ` + key + `"}}`, `refused the key (HTTP 401: "no such thing as [redacted]"); set a right one`},
		{404, `{"error":"pull it first"}`, `"pull it first"); check the --model`},
		{400, `[{"error":{"message":"no tools"}}]`, `"no tools"); ask again`},
		{200, `{"error":{"message":"overloaded"}}`, `"overloaded"); try again`},
		{502, "<html>", "(HTTP 502); try again"},
		{500, `{"error":"` + strings.Repeat("long ", 1000) + `"}`, "try again"},
		{200, "<html>", "usually ends in /v1"},
		{200, `{"choices":[]}`, "usually ends in /v1"},
		{200, hello + strings.Repeat(" ", maxReply), "over the limit"},
	} {
		if _, err := ask(t, replying(c.status, c.body), nil); !strings.Contains(fmt.Sprint(err), c.want) || len(err.Error()) > 1000 {
			t.Errorf("got %.300v, want %q", err, c.want)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	var requests atomic.Int32
	_, err := ask(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})), nil)
	if testbed.Has(t, fmt.Sprint(err), "HTTP 307", "--url"); requests.Load() != 1 {
		t.Errorf("the key was sent %d times", requests.Load())
	}
}

func TestTheCertificateIsVerified(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the key went to a server that nobody vouches for") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	_, err := ask(t, server, nil)
	testbed.Has(t, fmt.Sprint(err), "unknown authority", "aromba key")
}
