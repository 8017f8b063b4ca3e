package calendar

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/calendar/ics"
)

func TestAnAgenda(t *testing.T) {
	b := newBed(t)
	b.wish(0, "tomorrow 8:00 to renew")
	b.addFile("work", "SUMMARY:Fair|DTSTART:20270104|DTEND:20270108", "SUMMARY:Night\\nshift|LOCATION:Hall 2|DTSTART:20270106T210000Z|DURATION:PT8H",
		"SUMMARY:Tap /panic or (/run x)\\, see https://a.test/b and/or / /var/log|STATUS:CANCELLED|DTSTART:20270112T230000", "SUMMARY:Later|DTSTART:20270113",
		"SUMMARY:Broken|DTSTART:soon")
	b.restart()
	same(t, b.agendaOf(""), `Wed 6 Jan 2027
all day, until 7 Jan: Fair (work)
22:00–7 Jan 06:00 Night shift, at Hall 2 (work)

Thu 7 Jan 2027
08:00 renew (reminder 1)

Tue 12 Jan 2027
23:00 (cancelled) Tap ∕panic or (∕run x), see https://a.test/b and/or / /var/log (work)

In work, “Broken” at line 22 cannot be read: its DTSTART is not a date like 20270108 or 20270108T090000, so it is left out.`)
	testbed.Has(t, b.agendaOf("Next week"), "Later")
	testbed.Has(t, b.agendaOf("friday to monday"), "Nothing from Fri 8 Jan 2027 to Mon 11 Jan 2027.")
	testbed.Has(t, b.agendaOf("2027-01-07 06:00 to 2027-01-07 08:00"), "Thu 7 Jan 2027\nall day: Fair (work)\n\nIn")
	testbed.Has(t, b.agendaOf("someday")+b.agendaOf("2027-01-09 to tomorrow")+b.agendaOf("3/4"), "not a day", "must end after", "two ways")

	b.Morning(t.Context())
	b.set("2027-01-07 08:00")
	b.Morning(t.Context())
	if heard := b.heard(); strings.Count(heard, "Your agenda") != 1 || !strings.Contains(heard, "08:00 renew") {
		t.Errorf("want the last morning's alone, got %s", heard)
	}
	b.set("2027-01-09 08:00")
	b.Morning(t.Context())
	same(t, b.heard(), "")
}

// It passes ics.UsualBudget and ics.leastBudget too.
func TestEdgesAnEndlessRuleCrowdsOutNothing(t *testing.T) {
	b := newBed(t)
	b.addFile("work", "SUMMARY:Tick|DTSTART:19700101T000000Z|RRULE:FREQ=SECONDLY", "SUMMARY:Never|DTSTART:19700101T000000Z|RRULE:FREQ=SECONDLY;BYSETPOS=2",
		"SUMMARY:Daily|DTSTART:19700101T100000|RRULE:FREQ=DAILY")
	week := b.agendaOf("")
	testbed.Has(t, week, "“Tick” repeats too often", "“Never” repeats too often", "Tue 12 Jan 2027\n10:00 Daily")

	b.addFile("work", append(slices.Repeat([]string{"SUMMARY:Never|DTSTART:19700101T000000Z|RRULE:FREQ=SECONDLY;BYSETPOS=2"}, 30), "SUMMARY:Daily|DTSTART:19700101T100000|RRULE:FREQ=DAILY")...)
	testbed.Has(t, b.agendaOf(""), "Tue 12 Jan 2027\n10:00 Daily", "some are missing")

	var crowd []string
	for range 500 {
		crowd = append(crowd, "SUMMARY:Tick|DTSTART:19700101T000000Z|RRULE:FREQ=HOURLY")
	}
	b.addFile("crowd", append(crowd, "SUMMARY:Dentist|DTSTART:20270111T100000")...)
	agenda, err := b.Agenda(t.Context(), wire.Days{})
	testbed.Must(t, err)
	testbed.Has(t, agenda.Text(2*maxOccurrences), "Dentist", "Daily", "crowd has more in these days")
	testbed.Has(t, agenda.Text(InChat), "more; ask for fewer days")
}

func TestAFailedFetchKeepsTheLastGoodCopy(t *testing.T) {
	const secret = "/private-5b1f0c7d9e2a4b6c8d0e/basic.ics"
	var answer atomic.Pointer[http.HandlerFunc]
	serve := func(handler http.HandlerFunc) { answer.Store(&handler) }
	says := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, text) }
	}
	leadsTo := func(location string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusFound)
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); r.URL.Path == "/moved" && r.Referer() == "" && user+password == "adaquince-pw" {
			says(events("SUMMARY:Moved|DTSTART:20270109"))(w, r)
			return
		}
		(*answer.Load())(w, r)
	}))
	defer server.Close()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another host was followed") }))
	defer elsewhere.Close()
	b, good := newBed(t), events("SUMMARY:Dentist|DTSTART:20270109")
	address := strings.Replace(server.URL, "//", "//ada:quince-pw@", 1) + secret
	serve(says(good))
	_, err := b.Add(t.Context(), wire.NewCalendar{Name: "home", URL: address})
	testbed.Must(t, err)
	same(t, b.clean("GET "+secret+" quince-pw"), "GET [redacted] [redacted]")

	b.now = b.now.Add(50 * time.Hour)
	for why, handler := range map[string]http.HandlerFunc{
		"a web page":            says("<html>Sign in for " + secret),
		"breaks off":            says(good[:len(good)-10]),
		"404 Not Found; check":  http.NotFound,
		"another site":          leadsTo(elsewhere.URL + "/login?next=" + secret),
		"over 5 times":          leadsTo(secret),
		"gave no proper answer": leadsTo("http://%zz" + secret),
	} {
		serve(handler)
		_, err := b.Add(t.Context(), wire.NewCalendar{Name: "home", URL: address + "?new"})
		b.Refresh(t.Context(), "home")
		b.restart()
		agenda := b.agendaOf("")
		testbed.Has(t, agenda, "Dentist", "last good copy, which is 2 days old", why)
		testbed.Has(t, fmt.Sprint(err), "nothing was changed", why)
		testbed.HasNot(t, agenda+fmt.Sprint(err), "5b1f", "quince", "redacted")
	}
	b.Morning(t.Context())
	testbed.Has(t, b.heard(), "last good copy")

	// It is due after a start, and not again at once.
	serve(leadsTo("/moved"))
	if wait := b.refreshDue(t.Context()); wait <= retryAfter || wait > refreshEvery {
		t.Errorf("the next fetch is in %v", wait)
	}
	serve(says(good))
	b.refreshDue(t.Context())
	same(t, b.agendaOf(""), "Sat 9 Jan 2027\nall day: Moved (home)")

	testbed.Must(t, b.Remove("home"))
	saved, _ := os.ReadFile(b.File)
	if batches, _ := b.Store.CalendarBatches(t.Context(), "home", 0, 1<<40); len(saved)+len(batches)+len(b.List()) > 0 {
		t.Errorf("a removal left %q and %q", saved, batches)
	}
}

func TestAWebcalAddressIsFetchedWithVerifiedTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := newBed(t).Add(t.Context(), wire.NewCalendar{Name: "home", URL: strings.Replace(server.URL, "https", "WEBCAL", 1) + "/quince"})
	testbed.Has(t, fmt.Sprint(err), "certificate of 127.0.0.1")
}

// It passes maxCopy too.
func TestEdgesCalendarsAreBounded(t *testing.T) {
	b := newBed(t)
	for i := range maxCalendars {
		b.addFile(fmt.Sprint("c", i))
	}
	b.addFile("c1")
	_, err := b.Add(t.Context(), wire.NewCalendar{Name: "more", Content: []byte(events())})
	testbed.Has(t, fmt.Sprint(err), "room for 10")

	// A series that is changed from a date onward is stored once for each change.
	long := &ics.Event{Rule: "FREQ=DAILY;X-A=" + strings.Repeat("<", 1900)}
	_, err = batches(ics.File{Events: slices.Repeat([]*ics.Event{long}, ics.MaxEvents)})
	testbed.Has(t, fmt.Sprint(err), "over 16 MiB")
}
