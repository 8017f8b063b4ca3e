package serve_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/internal/release/serve"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

const (
	day = 24 * time.Hour

	old, patch = "1.0.0", "1.0.1"
	// usual is the chance that a sound server has a ladder event on a given day.
	usual = 0.005
)

// A fleet is servers and their host, on a clock of its own.
type fleet struct {
	*testbed.Publisher
	t       *testing.T
	now     time.Time
	host    *serve.Host
	totals  string
	log     bytes.Buffer
	random  *rand.Rand
	memory  release.Memory
	servers []release.Server
	// trouble is the chance of an event a day, by version.
	trouble map[string]float64
}

func newFleet(t *testing.T, size int) *fleet {
	f := &fleet{Publisher: testbed.NewPublisher(t), t: t, now: time.Date(2030, 3, 1, 15, 0, 0, 0, time.UTC), totals: filepath.Join(t.TempDir(), "totals.json"),
		random: rand.New(rand.NewPCG(1, 2)), trouble: map[string]float64{old: usual, patch: usual}}
	for range size {
		f.servers = append(f.servers, release.Server{Version: old, Install: f.newInstall()})
	}
	f.publish(old, f.now.Add(-9*day))
	f.restart()
	return f
}

func (f *fleet) newInstall() string {
	return fmt.Sprintf("%016x%016x", f.random.Uint64(), f.random.Uint64())
}

func (f *fleet) restart() {
	var err error
	f.host, err = serve.New(f.Site, f.totals, func() time.Time { return f.now }, log.New(&f.log, "", 0))
	testbed.Must(f.t, err)
	testbed.Must(f.t, f.host.Look())
}

func (f *fleet) publish(version string, at time.Time) {
	dist := f.t.TempDir()
	for _, architecture := range release.Architectures {
		testbed.Write(f.t, dist, release.Tarball{Version: version, Architecture: architecture}.Name(), version)
	}
	testbed.Must(f.t, f.Publish(f.Keys[publish.ReleaseKey], dist, version, at, f.now.Add(publish.Validity)))
}

func (f *fleet) ask(method, name string, body io.Reader) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	f.host.ServeHTTP(answer, httptest.NewRequest(method, "/"+name, body))
	return answer
}

func (f *fleet) get(name string) []byte {
	if answer := f.ask(http.MethodGet, name, nil); answer.Code != http.StatusNotFound {
		return answer.Body.Bytes()
	}
	return nil
}

func (f *fleet) report(install, version, trigger string) int {
	body, err := release.Report{Step: wire.Slow, Trigger: trigger, Version: version, Install: install}.Encode()
	testbed.Must(f.t, err)
	return f.ask(http.MethodPost, release.ReportPath, bytes.NewReader(body)).Code
}

// pass lets time go by an hour at a time. Each server looks for an update every six hours. Those of
// one hour would be sent the same bytes, so these are fetched and verified once.
func (f *fleet) pass(length time.Duration) {
	for end := f.now.Add(length); f.now.Before(end); f.now = f.now.Add(time.Hour) {
		testbed.Must(f.t, f.host.Look())
		manifest, err := f.ReadManifest(&f.memory, f.get(release.ManifestFile), f.get(release.SignatureFile), f.now)
		testbed.Must(f.t, err)
		rollout, err := release.ParseRollout(f.get(release.RolloutFile))
		testbed.Must(f.t, err)
		for i := f.now.Hour() % 6; i < len(f.servers); i += 6 {
			server := &f.servers[i]
			if f.random.Float64() < f.trouble[server.Version]/4 {
				f.report(server.Install, server.Version, "denials")
			}
			if choice := server.Choose(manifest, rollout, f.now); choice.Patch != nil {
				server.Version = choice.Patch.Version
			}
		}
	}
}

func (f *fleet) expect(percent int, pace release.Pace, least, most int) {
	f.t.Helper()
	_, rollout, err := f.Site.Stages()
	testbed.Must(f.t, err)
	updated := 0
	for _, server := range f.servers {
		if server.Version == patch {
			updated++
		}
	}
	f.t.Logf("%d servers at %d%%, %s", updated, rollout[patch].Percent, rollout[patch].Pace)
	if stage := rollout[patch]; stage.Percent != percent || stage.Pace != pace || updated < least || updated > most {
		f.t.Fatalf("want %d to %d at %d%%, %s\n%s", least, most, percent, pace, &f.log)
	}
}

func TestTenThousandServersTakeAReleaseInStages(t *testing.T) {
	for name, history := range map[string]time.Duration{"a new host": 0, "a host that knows an ordinary day": 3 * day} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, 10_000)
			f.pass(history)
			f.publish(patch, f.now)
			f.pass(day)
			f.expect(1, release.Watched, 70, 130)
			f.pass(day)
			f.expect(10, release.Watched, 900, 1100)
			f.pass(3 * day)
			f.expect(100, release.Watched, 10_000, 10_000)

			totals, err := os.ReadFile(f.totals)
			if testbed.Must(t, err); !bytes.Contains(totals, []byte(`"1.0.1, Slow, denials": `)) {
				t.Errorf("the totals are %s", totals)
			}
			if kept := string(totals) + f.log.String(); strings.Contains(kept, "192.0.2.1") || anInstall.MatchString(kept) {
				t.Errorf("the host keeps an address or an id: %s", kept)
			}
		})
	}
}

func TestARiseInLadderEventsHaltsTheRollout(t *testing.T) {
	for _, c := range []struct {
		trouble       float64
		percent, most int
	}{{0.2, 1, 130}, {5 * usual, 10, 1100}} {
		t.Run(fmt.Sprint(c.trouble), func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, 10_000)
			f.pass(3 * day)
			f.publish(patch, f.now)
			f.trouble[patch] = c.trouble
			f.pass(3 * day)
			f.restart()
			f.pass(day)
			f.expect(c.percent, release.Halted, 1, c.most)
			if !strings.Contains(f.log.String(), "halted 1.0.1") {
				t.Errorf("the log is %q", &f.log)
			}

			f.trouble[patch] = usual
			testbed.Must(t, f.Site.Resume(patch, f.now))
			f.pass(day)
			f.expect(c.percent, release.Watched, 1, c.most)
			f.pass(day + 6*time.Hour)
			f.expect(100, release.Watched, 10_000, 10_000)
		})
	}
}
