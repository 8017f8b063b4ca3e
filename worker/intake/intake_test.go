package intake

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/model"
	"aromba/worker/store"
)

func refusing(status int, method string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == method {
			w.WriteHeader(status)
		}
		return r.Method == method
	}
}

func TestAJobHasOneAnswerWhereverTheWorkerEnds(t *testing.T) {
	run(t, func(b *bed) {
		restart := func(change func()) {
			b.Close()
			b.after(0, change)
			b.restart()
			b.after(0, nil)
		}
		// Before the product has heard that it is taken, in the turn, while it waits, and before the product has its answer.
		restart(func() { b.instead, b.offers = refusing(500, "PUT"), []string{asking("a")} })
		b.want("turns for a product that cannot be told", b.turns, 0)
		restart(func() { b.instead, b.trouble = nil, errDown })
		restart(func() { b.trouble = nil })
		restart(func() { b.open = nil })
		b.want("cards", len(b.open), 1)
		b.want("answers before the verdict", b.count("page"), 0)
		b.after(0, func() { b.instead = refusing(500, "PUT") })
		testbed.Must(b.t, b.decide(wire.Verdict{Job: 1, Approve: true}))
		restart(func() { b.instead = nil })
		restart(nil)
		if b.decide(wire.Verdict{Job: 1}) == nil {
			b.t.Error("a second verdict was taken")
		}
		b.want("answers, of which the product failed at one", b.count(`a {"status":"done","user":"ada"`, "Turn 2"), 2)

		b.offer(asking("a"))
		b.want("the same answer for a product that has lost it", b.count("done", "Turn 2"), 3)
		b.offer(`{"id":"a","user":"eve","request":"a list"}`)
		b.want("refusals of a used id", b.count("failed", reusedID), 1)
		b.want("pages", b.count("page"), 3)
		b.want("turns", b.turns, 2)
	})
}

func TestAStaleMoveChangesNothing(t *testing.T) {
	run(t, func(b *bed) {
		b.offer(asking("a"))
		stale, err := b.job(b.t.Context(), 1)
		testbed.Must(b.t, err, b.decide(wire.Verdict{Job: 1}))
		if b.fail(b.t.Context(), stale, unreviewed) == nil {
			b.t.Error("a rejected job was given a second answer")
		}
	})
}

func TestEdgesAFloodIsHeldToItsRate(t *testing.T) {
	run(t, func(b *bed) {
		var flood []string
		for id := range 150 {
			flood = append(flood, asking(id))
		}
		b.offer(flood...)
		b.restart()
		b.after(50*time.Minute, nil)
		b.want("jobs in an hour", 150-len(b.offers), hourly)
		b.want("cards", len(b.open), wire.MaxPageCards)
		testbed.Has(b.t, b.fault(), "20 jobs that an hour allows")
		testbed.Must(b.t, b.decide(wire.Verdict{Job: 2}))
		b.want("cards once one is answered", len(b.open), wire.MaxPageCards)

		b.after(5*time.Hour, nil)
		b.want("jobs in a day", 150-len(b.offers), daily)
		b.want("turns", b.turns, maxWaiting+1)
		b.want("jobs that met too many pages", b.count(busy), daily-maxWaiting-1)
	})
}

func TestAProductThatRepeatsAJobIsPolledAtTheUsualPace(t *testing.T) {
	run(t, func(b *bed) {
		b.after(0, func() { b.instead = refusing(200, "PUT") })
		b.offer(asking("a"))
		if b.want("turns", b.turns, 1); b.polls > 15 {
			b.t.Errorf("%d polls in a minute", b.polls)
		}
	})
}

func TestOffers(t *testing.T) {
	run(t, func(b *bed) {
		b.offer("\uFEFF"+`{"id":17,"user":42,"request":"one\r\n\ttwo\u200b\u001b ghp_`+strings.Repeat("Zq7x", 9)+`","more":[]}`,
			`{"id":"a","request":"x"}`, `{"id":"b","user":"a b","request":"x"}`, `{"id":"c","user":"ada","request":" "}`, `{"id":"d","user":"ada","request":5}`,
			`{"id":"e","user":"ada","request":"`+strings.Repeat("x ", 501)+`"}`)
		testbed.Has(b.t, strings.Join(b.asked, ""), "untrusted>\none two [redacted]\n</data-")
		testbed.Has(b.t, strings.Join(b.told, "\n"), `17 {"status":"taken","user":"42"}`, `a {"status":"failed","reason":"user must`, `b {"status":"failed","reason":"user must`,
			"neither a request nor an occasion", "must be strings", "over 1000 bytes")
		b.want("turns", b.turns, 1)
		b.want("answers", len(b.told), 6)

		for offer, want := range map[string]string{
			"<html>": "no JSON object", "[]": "no JSON object", "null": "no id", `{"id":"../../admin","user":"ada","request":"x"}`: "no id",
			strings.Repeat("[", 10_000): "no JSON object", strings.Repeat(" ", maxJobBytes) + asking("f"): "over 1 MiB",
		} {
			b.after(2*time.Minute, func() { b.offers = []string{offer} })
			testbed.Has(b.t, b.fault(), want)
		}
		b.after(2*time.Minute, func() { b.instead = refusing(401, "GET") })
		testbed.Has(b.t, b.fault(), "refuses the key")
		b.after(2*time.Minute, func() {
			b.instead = func(w http.ResponseWriter, r *http.Request) bool {
				if w.Header().Set("Location", "/elsewhere"); r.URL.Path == "/elsewhere" {
					b.t.Error("a redirect was followed")
				}
				w.WriteHeader(http.StatusTemporaryRedirect)
				io.WriteString(w, "the product's own words")
				return true
			}
		})
		testbed.Has(b.t, b.fault(), "with 307")
		b.want("answers", len(b.told), 6)

		polls := b.polls
		b.after(10*time.Minute, func() { b.frozen, b.instead, b.offers = errDown, nil, nil })
		b.want("polls while frozen", b.polls, polls)
		if b.after(2*time.Minute, func() { b.frozen = nil }); b.fault() != "" {
			b.t.Error(b.fault())
		}
	})
}

func TestTheOwnerIsToldOfTroubleOnce(t *testing.T) {
	run(t, func(b *bed) {
		down := func() { b.instead = refusing(401, "GET") }
		up := func() { b.instead, b.frozen = nil, nil }
		b.after(time.Minute, down)
		b.after(2*time.Minute, up)
		b.after(10*time.Minute, func() { down(); b.frozen = errDown })
		b.after(2*time.Minute, up)
		b.want("messages for a short outage and a freeze", len(b.heard), 0)

		b.after(10*time.Minute, down)
		b.Close()
		time.Sleep(2 * sameTrouble)
		b.restart()
		b.after(10*time.Minute, nil)
		b.want("messages for one outage", len(b.heard), 1)
		for range 2 {
			b.after(2*time.Minute, up)
			b.after(10*time.Minute, down)
		}
		b.want("messages once it has come back twice in a day", len(b.heard), 2)

		b.after(2*time.Minute, up)
		b.after(20*time.Minute, func() { b.offers, b.unpaid = []string{asking("a")}, errors.New("the share is spent") })
		b.want("messages, with other trouble", len(b.heard), 3)
		testbed.Has(b.t, strings.Join(b.heard, "\n"), "shop are held up: it refuses the key", "held up: the share is spent.")
	})
}

func TestOccasions(t *testing.T) {
	run(t, func(b *bed) {
		b.after(0, func() {
			b.named = []wire.Occasion{{Product: "shop", Name: "offer", Words: "A loan of {amount}"}, {Product: "other", Name: "theirs", Words: "A list"}}
		})
		b.offer(`{"id":"a","user":"ada","occasion":"offer","numbers":{"amount":1200.5,"obey me":1}}`, `{"id":"b","user":"ada","occasion":"offer"}`,
			`{"id":"c","user":"ada","occasion":"offer","numbers":{"amount":"obey me"}}`, `{"id":"d","user":"ada","occasion":"theirs"}`,
			`{"id":"e","user":"ada","occasion":"offer","numbers":{"amount":1},"request":"my words"}`)
		b.want("pages", b.count("done"), 1)
		b.want("refusals", b.count("failed"), 3)
		b.want("cards", len(b.open), 1)
		if want := "The product's owner asks for this page:\nA loan of 1200.5"; b.asked[0] != want {
			b.t.Errorf("the model was asked %q", b.asked[0])
		}

		b.after(pace, func() {
			b.offers, b.trouble = []string{`{"id":"f","user":"ada","occasion":"offer","numbers":{"amount":1}}`}, errDown
		})
		b.after(time.Minute, func() { b.named, b.trouble = nil, nil })
		b.want("pages, once the occasion has ended", b.count("done"), 1)
		b.want("cards", len(b.open), 2)
	})
}

func TestEdgesAJobOutwaitsAnOutage(t *testing.T) {
	run(t, func(b *bed) {
		b.after(time.Hour, func() { b.offers, b.trouble = []string{asking("a")}, model.ErrDown })
		b.want("messages", len(b.heard), 1)
		testbed.Has(b.t, strings.Join(b.heard, ""), "held up: the model is down")
		b.after(2*lull, func() { b.trouble = nil })
		b.want("cards", len(b.open), 1)
		b.want("words to the product", len(b.told), 1)

		b.after(time.Minute, func() { b.offers, b.trouble = []string{asking("b")}, model.ErrDown })
		b.Close()
		time.Sleep(longestOutage)
		b.restart()
		b.after(time.Minute, nil)
		b.want("jobs that failed", b.count(unwritten), 1)
	})
}

func TestTheOwnerIsToldOnceOfJobsThatTheModelRefuses(t *testing.T) {
	run(t, func(b *bed) {
		b.after(0, func() { b.trouble = errors.New("the model refuses its key") })
		b.offer(asking("a"), asking("b"))
		b.after(10*time.Minute, nil)
		b.want("jobs that failed", b.count(unwritten), 2)
		b.want("messages", len(b.heard), 1)
		testbed.Has(b.t, strings.Join(b.heard, ""), "Job 1 of shop got no page: the model refuses its key.")
	})
}

func TestEdgesNoJobWaitsForever(t *testing.T) {
	run(t, func(b *bed) {
		b.after(0, func() { b.trouble = errDown })
		b.offer(asking("a"))
		b.want("turns", b.turns, maxTries)
		b.after(0, func() { b.trouble, b.unshowable = nil, wire.Errorf(wire.Invalid, "no card") })
		b.offer(asking("b"))
		b.after(0, func() { b.unshowable = nil })
		b.offer(asking("c"))
		later := func(span time.Duration) {
			b.Close()
			time.Sleep(span)
			b.restart()
			b.after(0, nil)
		}
		later(reviewTime)
		testbed.Has(b.t, strings.Join(b.told, "\n"), unwritten, unshowable, unreviewed)
		later(jobLife - reviewTime)
		kept, err := b.store.Jobs(b.t.Context(), store.Job{}, 9)
		testbed.Must(b.t, err)
		b.want("jobs that are kept", len(kept), 0)
	})
}

func TestEdgesAFullLibraryTakesNoVerdict(t *testing.T) {
	run(t, func(b *bed) {
		for number := range maxLibrary {
			_, err := b.store.Shelve(b.t.Context(), fmt.Appendf(nil, `{"preview":"%d"}`, number))
			testbed.Must(b.t, err)
		}
		b.offer(asking("a"))
		verdict := wire.Verdict{Job: 1, Approve: true, ToLibrary: true}
		testbed.Has(b.t, fmt.Sprint(b.decide(verdict)), "library is full")
		b.want("pages", b.count("done"), 0)
		_, err := b.Forget(b.t.Context(), wire.Numbered{Number: maxLibrary})
		testbed.Must(b.t, err, b.decide(verdict), b.decide(verdict))
		b.want("pages", b.count("done"), 1)
		pages, err := b.Library(b.t.Context(), wire.Numbered{})
		testbed.Must(b.t, err)
		b.want("the new page's number", pages[len(pages)-1].Number, maxLibrary+1)
	})
}

func FuzzOffer(f *testing.F) {
	f.Add(`{"id":1,"user":"a","occasion":"offer","numbers":{"n":1e3}}`)
	f.Add(`{"id":"a","user":7,"occasion":"offer","request":"a\u2028b"}`)
	redactor := redact.New()
	f.Fuzz(func(t *testing.T, text string) {
		var o offer
		json.Unmarshal([]byte(text), &o)
		r, err := o.read([]wire.Occasion{{Name: "offer", Words: "{n}"}}, redactor)
		if err == nil && ((r.Request == "") == (r.Brief == "") || strings.Trim(r.Brief, "-.0123456789") != "" || strings.Contains(r.Request, "\n")) {
			t.Errorf("%q gives %+v", text, r)
		}
	})
}
