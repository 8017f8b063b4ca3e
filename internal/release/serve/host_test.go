package serve_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/internal/release/serve"
	"aromba/internal/testbed"
)

var anInstall = regexp.MustCompile(`[0-9a-f]{16}`)

// newRollout returns a host that has just begun to watch the patch.
func newRollout(t *testing.T) *fleet {
	f := newFleet(t, 0)
	f.publish(patch, f.now)
	f.pass(time.Hour)
	return f
}

// It passes reportBurst.
func TestEdgesForgedReportsHaltAndNeverHasten(t *testing.T) {
	f, one := newRollout(t), strings.Repeat("0", 32)
	for range 20 {
		f.report(one, patch, "denials")
		f.report(f.newInstall(), patch, release.PublishersFreeze)
	}
	f.pass(22 * time.Hour)
	f.expect(1, release.Watched, 0, 0)

	refused := 0
	for range 1100 {
		if f.report(one, patch, "denials") == http.StatusTooManyRequests {
			refused++
		}
	}
	if refused != 100 {
		t.Errorf("%d of a flood were refused", refused)
	}
	f.report(f.newInstall(), patch, "decoy")
	f.report(f.newInstall(), patch, "decoy")
	f.pass(2 * day)
	f.expect(1, release.Halted, 0, 0)
}

func TestAStageIsWatchedForAWholeDayAfterAStart(t *testing.T) {
	f := newRollout(t)
	f.now = f.now.Add(5 * day)
	f.restart()
	f.pass(day)
	f.expect(1, release.Watched, 0, 0)
	f.pass(time.Hour)
	f.expect(10, release.Watched, 0, 0)
}

// It passes maxServers and maxKinds.
func TestEdgesTheTotalsAreBounded(t *testing.T) {
	f := newRollout(t)
	for i := range 21_000 {
		f.now = f.now.Add(10 * time.Millisecond)
		f.report(f.newInstall(), fmt.Sprint("9.9.", i), "decoy")
	}
	f.pass(day)
	var nights []serve.Night
	text, err := os.ReadFile(f.totals)
	testbed.Must(t, err, json.Unmarshal(text, &nights))
	if night := nights[0]; night.Servers != 20_000 || len(night.Reports) != 201 || night.Reports["other"] != 20_800 {
		t.Errorf("%d servers, %d kinds, %d other", night.Servers, len(night.Reports), night.Reports["other"])
	}
}

func TestThePollIsHeldUntilThereIsNews(t *testing.T) {
	f := newRollout(t)
	synctest.Test(t, func(t *testing.T) {
		f.restart()
		var last []byte
		server := f.Settings // a copy, since signing changes the publisher's during a poll
		poll := func(want time.Duration) {
			t.Helper()
			began := time.Now()
			if last = f.get(strings.TrimPrefix(server.NoticesURL(last), server.URL(""))); time.Since(began) != want {
				t.Errorf("the poll took %s, not %s", time.Since(began), want)
			}
		}
		sign := func() { testbed.Must(t, f.Freeze(f.Keys[publish.FreezeKey], f.now)) }
		poll(5 * time.Minute)
		time.AfterFunc(time.Minute, func() { sign(); f.host.Look() })
		poll(time.Minute)
		sign()
		poll(0)
		time.AfterFunc(time.Second, func() { f.host.Look() })
		poll(5 * time.Minute)
		if !strings.Contains(string(last), "number 2\n") {
			t.Errorf("the notices are %q", last)
		}
	})
}

func TestOnlyTheSiteIsServed(t *testing.T) {
	f := newRollout(t)
	testbed.Write(t, string(f.Site), "release.key", "secret")
	testbed.Must(t, os.Symlink(f.totals, f.Site.Path("link")))
	for _, name := range []string{"", "release.key", "link", "../002/" + release.ManifestFile, release.ReportPath} {
		if answer := f.ask(http.MethodGet, name, nil); answer.Code != http.StatusNotFound {
			t.Errorf("%q gives %d %s", name, answer.Code, answer.Body)
		}
	}
	if code := f.ask(http.MethodPost, release.ReportPath, strings.NewReader(`{"step":1}`)).Code; code != http.StatusBadRequest {
		t.Errorf("half a report gives %d", code)
	}
}
