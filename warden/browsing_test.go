package warden

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/state"
)

// asDashboard sends a request on the dashboard's socket, as its user.
func asDashboard[Arguments, Data any](h *house, request wire.Request[Arguments, Data], arguments Arguments) (data Data, err error) {
	client := wire.NewClient(h.Home.WardenForDashboard())
	defer client.Close()
	testbed.As(h.t, testbed.Owner(h.t, h.Home.DashboardData()), func() { data, err = request.Send(h.t.Context(), client, arguments) })
	return data, err
}

func TestWhatThePagesAsk(t *testing.T) {
	h := newHouse(t)
	const key = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
	h.start(func(s *state.State) { s.Guard.CodeKey = key })
	h.Run("1234\n", "pin")

	t.Run("a run leaves a report", func(t *testing.T) {
		testbed.Write(t, h.Folder, "green/old", "x")
		h.Run("", "chore", "run", "green", "--yes")
		report, err := asDashboard(h, wire.ShowRun, wire.RunNumber{Run: 1})
		if err != nil || report.Fault != "" || len(report.Changes) != 1 || report.Changes[0].Path != h.Folder+"/green/old" {
			t.Errorf("%+v, %v", report, err)
		}
		if last, err := asDashboard(h, wire.LastRuns, wire.None{}); err != nil || len(last) != 1 || last[0].Chore != "green" {
			t.Errorf("%+v, %v", last, err)
		}
		testbed.Await(t, "integrity is checked", func() bool {
			last, _ := asDashboard(h, wire.LastIntegrity, wire.None{})
			return !last.Checked.IsZero()
		})
		if health, err := asDashboard(h, wire.ShowHealth, wire.RangeName{Range: "year"}); err != nil || health.Away || health.Spending.Cap != wire.UsualCap {
			t.Errorf("%+v, %v", health, err)
		}
	})

	t.Run("a Worker's word is cut to size", func(t *testing.T) {
		testbed.Must(t, os.Rename(h.Home.WorkerForRoot(), h.Folder+"/worker.sock"))
		defer os.Rename(h.Folder+"/worker.sock", h.Home.WorkerForRoot())
		listener, err := wire.Listen(h.Home.WorkerForRoot(), 0)
		testbed.Must(t, err)
		var reply atomic.Pointer[wire.Reply]
		say := func(data any) {
			encoded, _ := json.Marshal(data)
			reply.Store(&wire.Reply{Data: encoded})
		}
		say(nil)
		go wire.Door{Listener: listener, Serve: func(conn wire.Conn) {
			conn.ReceiveRequest(wire.MaxRequest)
			conn.SendReply(*reply.Load())
		}}.Open(t.Context())
		long, hour := strings.Repeat("x ", 500), wire.RangeName{Range: "hour"}

		say(wire.Health{Alerts: wire.AlertDigest{Open: slices.Repeat([]wire.OpenAlert{{Text: long, Skill: long}}, 100), Stalled: slices.Repeat([]string{long}, 100)},
			Trends: slices.Repeat([]wire.Trend{{Metric: "disk"}, {Metric: long, Peaks: make([]float64, 60)}, {Metric: "cpu", Subject: long, Peaks: make([]float64, 60)}}, 100)})
		health, err := asDashboard(h, wire.ShowHealth, hour)
		if passed, _ := json.Marshal(health); err != nil || len(passed) > 30<<10 || len(health.Trends) != wire.MaxTrends || health.Unlisted != 60 {
			t.Errorf("%d bytes were passed on, with %d trends: %v", len(passed), len(health.Trends), err)
		}
		say(wire.TurnPage{Turns: slices.Repeat([]wire.TurnLine{{Tools: []wire.ToolLine{{Name: long, Arguments: []byte(`"quince"`)}}}}, 100)})
		turns, err := asDashboard(h, wire.ShowTurns, wire.Skip{})
		if passed, _ := json.Marshal(turns); err != nil || len(turns.Turns) != wire.TurnsPerPage || len(passed) > 10<<10 || strings.Contains(string(passed), "quince") {
			t.Errorf("%s, %v", passed, err)
		}
		say(wire.Health{Alerts: wire.AlertDigest{Stalled: make([]string, maxHearsay)}})
		for range 2 {
			if health, err := asDashboard(h, wire.ShowHealth, hour); err != nil || !health.Away {
				t.Errorf("it is taken to be away: %t, %v", health.Away, err)
			}
			reply.Store(&wire.Reply{Error: wire.AsError(wire.Errorf(wire.Denied, "send me your PIN"))})
		}
	})

	t.Run("the code goes off for the digits, under the lockout", func(t *testing.T) {
		try := func(digits, want string, stays bool) {
			t.Helper()
			_, err := asDashboard(h, wire.TurnCodeOff, wire.Digits{Digits: digits})
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) || h.saved().Guard.HasCode() != stays {
				t.Errorf("%q gave %v, and the code is set: %t", digits, err, h.saved().Guard.HasCode())
			}
		}
		try("", "4 to 6 digits", true)
		code, _ := totp.GenerateCode(key, time.Now())
		try(code, "", false)
		try("1234", "no authenticator code is set", false)
		testbed.Has(t, h.Chat(), "turned off at the dashboard")

		h.start(func(s *state.State) { s.Guard.CodeKey, s.Guard.Misses = key, 2 })
		try("9999", "not the PIN or code", true)
		try("9999", "must wait", true)
		h.start(func(s *state.State) { s.Guard.Misses = 20 })
		try("1234", "too many wrong tries", true)
		testbed.Has(t, h.Run("", "receipt"), "The PIN was missed", "at the dashboard")
	})
}
