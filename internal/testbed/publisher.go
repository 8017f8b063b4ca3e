package testbed

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"aead.dev/minisign"

	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/internal/release/serve"
)

// A Publisher has three keys and a real release host on loopback. Its Settings are what a build
// needs to trust it, and Site is the folder served, which a test may change at will.
type Publisher struct {
	*publish.Publisher
	// Keys holds the secret keys, by purpose.
	Keys map[string]minisign.PrivateKey
	// Handler is the host, for a test that must serve it elsewhere, as within a booted root.
	Handler http.Handler

	t    testing.TB
	host *serve.Host

	lock     sync.Mutex
	requests []string
	reports  []string
	instead  map[string]http.HandlerFunc
}

// NewKey returns a secret key that nobody trusts yet.
func NewKey() minisign.PrivateKey {
	_, key, _ := minisign.GenerateKey(nil) // crypto/rand never fails
	return key
}

// NewPublisher starts a host with nothing published.
func NewPublisher(t testing.TB) *Publisher {
	p := &Publisher{t: t, instead: map[string]http.HandlerFunc{},
		Keys: map[string]minisign.PrivateKey{publish.ReleaseKey: NewKey(), publish.FreezeKey: NewKey(), publish.RotationKey: NewKey()}}
	p.Handler = http.HandlerFunc(p.answer)
	p.Publisher = &publish.Publisher{Folder: t.TempDir(), Site: publish.Site(t.TempDir())}
	var err error
	p.host, err = serve.New(p.Site, filepath.Join(p.Folder, "totals.json"), time.Now, log.New(io.Discard, "", 0))
	Must(t, err)
	server := httptest.NewServer(p.Handler)
	t.Cleanup(func() {
		server.Config.Close() // a poll would otherwise be waited for
		server.Close()
	})
	p.Settings = release.Settings{Host: server.URL, ReleaseKey: publish.Public(p.Keys[publish.ReleaseKey]),
		FreezeKey: publish.Public(p.Keys[publish.FreezeKey]), RotationKey: publish.Public(p.Keys[publish.RotationKey])}
	Must(t, publish.WriteSettings(p.Folder, p.Settings))
	return p
}

func (p *Publisher) answer(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	body, _ := io.ReadAll(io.LimitReader(r.Body, release.MaxText))
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	p.lock.Lock()
	p.requests = append(p.requests, name)
	if name == release.ReportPath {
		p.reports = append(p.reports, string(body))
	}
	instead := p.instead[name]
	p.lock.Unlock()
	if instead == nil {
		instead = p.host.ServeHTTP
	}
	instead(w, r)
}

// Instead lets a handler answer for one name, such as a tarball that never ends. Nil ends that.
func (p *Publisher) Instead(name string, handler http.HandlerFunc) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.instead[name] = handler
}

// Requests returns the names asked for so far.
func (p *Publisher) Requests() []string {
	p.lock.Lock()
	defer p.lock.Unlock()
	return slices.Clone(p.requests)
}

// Reports returns the bodies of the reports so far.
func (p *Publisher) Reports() []string {
	p.lock.Lock()
	defer p.lock.Unlock()
	return slices.Clone(p.reports)
}

// Link builds programs, such as "aromba-warden", into a release's folder, with a version and the
// publisher's settings.
func (p *Publisher) Link(folder, version string, programs ...string) {
	p.t.Helper()
	build := exec.Command("go", "build", "-C", Repository(), "-trimpath", "-ldflags", p.LinkFlags(version), "-o", folder+"/")
	for _, program := range programs {
		build.Args = append(build.Args, "./cmd/"+program)
	}
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	Must(p.t, quietly(build))
}

// Release publishes a folder as a version that has already reached all servers. It returns this
// machine's tarball; the other architecture's is empty.
func (p *Publisher) Release(folder, version string) release.Tarball {
	p.t.Helper()
	return p.ReleaseAt(folder, version, time.Now().Add(-7*release.StageLength))
}

// ReleaseAt is [Publisher.Release] for a rollout that starts at the given time.
func (p *Publisher) ReleaseAt(folder, version string, published time.Time) release.Tarball {
	p.t.Helper()
	dist := p.t.TempDir()
	defer os.RemoveAll(dist)
	for _, architecture := range release.Architectures {
		tarball, source := release.Tarball{Version: version, Architecture: architecture}, folder
		if architecture != runtime.GOARCH {
			source = p.t.TempDir()
		}
		file, err := os.Create(filepath.Join(dist, tarball.Name()))
		Must(p.t, err)
		Must(p.t, errors.Join(tarball.Pack(file, source, false), file.Close()))
	}
	Must(p.t, p.Publish(p.Keys[publish.ReleaseKey], dist, version, published, time.Now().Add(publish.Validity)))
	manifest, err := p.Manifest()
	Must(p.t, err)
	listed, _ := manifest.Find(version)
	tarball, err := listed.Tarball(runtime.GOARCH)
	Must(p.t, err)
	return tarball
}

// FreezeAll publishes a freeze, and ends the polls. A server obeys only after its first answer, so
// wait for its second request for the notices.
func (p *Publisher) FreezeAll() {
	p.t.Helper()
	Must(p.t, p.Freeze(p.Keys[publish.FreezeKey], time.Now()))
	p.EndPolls()
}

// Replace rotates the release key or the freeze key, and ends the polls.
func (p *Publisher) Replace(purpose string) {
	p.t.Helper()
	p.Keys[purpose] = NewKey()
	Must(p.t, p.Rotate(p.Keys[publish.RotationKey], purpose, p.Keys[purpose], time.Now()))
	p.EndPolls()
}

// EndPolls makes the host notice notices that a test wrote itself.
func (p *Publisher) EndPolls() {
	p.host.Look() // it complains while nothing is published, having ended the polls
}
