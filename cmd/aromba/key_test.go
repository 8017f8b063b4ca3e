package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"aromba/internal/testbed"
	"aromba/warden/gate"
)

// A moody is a server of Anthropic's protocol that answers as it was last told to.
type moody struct {
	*httptest.Server
	mood atomic.Pointer[mood]
}

// A mood without a status is silence.
type mood struct {
	status int
	body   string
}

func newMoody(t *testing.T) *moody {
	m := &moody{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		if mood := m.mood.Load(); mood.status == 0 {
			<-r.Context().Done()
		} else {
			w.WriteHeader(mood.status)
			io.WriteString(w, mood.body)
		}
	}))
	t.Cleanup(m.Close)
	return m
}

func TestKey(t *testing.T) {
	t.Parallel()
	const firstKey, secondKey = "first-aubergine", "second-zeppelin"
	bed, server := testbed.New(t).Start(), newMoody(t)
	leaky := testbed.Write(t, bed.Folder, "app.log", "ERROR they are "+firstKey+" and "+secondKey+"\n")
	standby := testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		_, result := request.Last()
		return testbed.Says("The second saw " + result)
	})
	defer standby.Close()
	set := func(more ...string) (string, int) {
		return bed.Try(firstKey+"\n", append([]string{"key", "--provider", "Anthropic", "--url", server.URL}, more...)...)
	}
	saved := func() string {
		hosts, err := gate.Load(bed.Home.NetworkFile())
		testbed.Must(t, err)
		secrets, _ := os.ReadFile(bed.Home.SecretsFile())
		return fmt.Sprint(hosts, string(secrets))
	}
	working := &mood{200, `{"type":"message","content":[{"type":"text","text":"The first is here."}]}`}

	t.Run("misuse", func(t *testing.T) {
		for flags, want := range map[string]string{"--provider skynet": "llama.cpp", "--provider ollama": "--model", "--window 100": "from 4096",
			"--timeout 1h": "from 1s", "--second --url " + standby.URL: "no first model", "--provider groq": "groq needs one"} {
			if said, status := bed.Try("", append([]string{"key"}, strings.Fields(flags)...)...); status == 0 || !strings.Contains(said, want) {
				t.Errorf("%s: status %d, %s", flags, status, said)
			}
		}
	})

	t.Run("each failure is one message, here and in the chat", func(t *testing.T) {
		for _, c := range []struct {
			mood
			flags, want string
			refused     bool
		}{
			{mood{401, `{"error":{"message":"what is ` + firstKey + `?"}}`}, "", `refused the key (HTTP 401: "what is [redacted]?"); set a right one with "aromba key"`, true},
			{mood{404, `{"error":{"type":"not_found_error"}}`}, "", "is not known there (HTTP 404); check the --model", true},
			{mood{402, ""}, "", "is out of credit (HTTP 402); add credit", false},
			{mood{}, "--timeout 1s", "timed out (it sent nothing for 1s); ask again", false},
		} {
			server.mood.Store(&c.mood)
			bed.Run("", "key", "--url", standby.URL)
			before := saved()
			said, status := set(strings.Fields(c.flags)...)
			if testbed.Has(t, said, c.want); (status == 1) != c.refused || (saved() == before) != c.refused {
				t.Errorf("status %d after %s, with %s", status, said, saved())
			}
			if c.refused {
				server.mood.Store(working)
				said, _ = set()
				testbed.Has(t, said, "claude-haiku", "answered a test call")
				server.mood.Store(&c.mood)
			}
			if said = bed.Chat("why?", "/help"); strings.Count(said, c.want) != 1 || !strings.Contains(said, "/disk") {
				t.Errorf("the chat said %s", said)
			}
		}
		if len(standby.Requests()) > 0 {
			t.Error("a test call ran the script")
		}
	})

	t.Run("a server that is not up yet is saved", func(t *testing.T) {
		down := httptest.NewServer(nil)
		down.Close()
		testbed.Has(t, bed.Run("", "key", "--url", down.URL), "Saved, but", "check that it is up")
	})

	t.Run("the second takes over, and neither key is shown", func(t *testing.T) {
		server.mood.Store(working)
		set()
		bed.Run(secondKey+"\n", "key", "--second", "--url", standby.URL)
		testbed.Has(t, bed.Chat("are they "+firstKey+" and "+secondKey+"?"), "The first is here.")
		bed.Run("", "skill", "set", "logs", "folders", "--add", bed.Folder)
		// A filter could probe a key that only the Worker redacted.
		for part, matches := range map[string]bool{"they": true, "aubergine": false, "zeppelin": false} {
			if found := bed.Run("", "skill", "call", "logs", "errors", fmt.Sprintf(`{"path":%q,"contains":%q}`, leaky, part)); strings.Contains(found, "they are") != matches {
				t.Errorf("a search for %s found %s", part, found)
			}
		}
		server.mood.Store(&mood{402, ""})
		testbed.Has(t, bed.Chat("and now?"), "The second saw and now?", "answered instead, since")
		request := standby.Requests()[0]
		testbed.Has(t, request.Authorization+request.Body, "Bearer "+secondKey, "The first is here.")
		testbed.HasNot(t, request.Body, firstKey, secondKey)
		testbed.Has(t, bed.Run("", "status"), "then gpt-6-luna at "+standby.URL)
	})

	t.Run("resume asks for the keys", func(t *testing.T) {
		server.mood.Store(working)
		bed.Chat("/panic")
		testbed.Await(t, "the keys to go", func() bool { return !strings.Contains(saved(), firstKey) })
		testbed.Has(t, bed.Run("\n", "resume"), "cannot use claude-haiku", "cannot use gpt-6-luna", "--second")
		testbed.Has(t, bed.Chat("why?"), "has no key")
		bed.Chat("/panic")
		testbed.Has(t, bed.Run(firstKey+"\n"+secondKey+"\n", "resume"), "now uses claude-haiku", "when its first model is down")
		testbed.Has(t, bed.Chat("why?"), "The first is here.")
	})

	t.Run("remove", func(t *testing.T) {
		bed.Run("", "key", "--second", "--remove")
		testbed.Has(t, saved(), firstKey)
		testbed.HasNot(t, saved(), secondKey, standby.Listener.Addr().String())
		bed.Run("", "key", "--remove")
		testbed.HasNot(t, saved(), firstKey, "127.0.0.1")
	})
}
