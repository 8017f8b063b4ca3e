package warden

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestTheCalendarsHostAndItsMorning(t *testing.T) {
	h := newHouse(t)
	testbed.Must(t, testbed.AddSkill(h.Release, wire.CalendarSkill, "", ""))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Write([]byte("BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:20200101\nRRULE:FREQ=DAILY\nSUMMARY:Quince <b>**now**</b> 🛡 /panic\nEND:VEVENT\nEND:VCALENDAR\n"))
	}))
	defer server.Close()
	phone := testbed.NewPhone(t, "").Pair(h.Bed)
	h.morning()
	h.Run(server.URL+"/private\n", "calendar", "add", "work")
	before := phone.Ask("/agenda", "Quince")
	h.morning()
	agenda := phone.After(before, "Your agenda for the day")
	testbed.Has(t, agenda.Text+h.Run("", "receipt"), "all day: Quince <b>**now**</b>", "Receipt")
	saved, _ := json.Marshal([]any{h.saved(), h.Journal()})
	testbed.HasNot(t, string(saved), "Quince", "/private")
	testbed.HasNot(t, agenda.Text, "🛡", "/panic")

	s := &siege{Bed: h.Bed, t: t}
	dial := func() wire.Reply {
		return s.ask(s.as(worker), "", string(wire.Dial), wire.HostPort{Address: strings.TrimPrefix(server.URL, "http://")})
	}
	if reply := dial(); reply.Error != nil {
		t.Errorf("the host is closed: %v", reply.Error)
	}
	h.Run("", "skill", "off", wire.CalendarSkill)
	if reply := dial(); !refused(reply, "among the hosts") {
		t.Errorf("with the skill off, a dial gave %+v", reply)
	}
}
