//go:build system

package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"aead.dev/minisign"

	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/internal/testbed"
	"aromba/internal/versions"
	"aromba/internal/wire"
)

func serving(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.Write(content) }
}

func TestSystemABadReleaseIsRefused(t *testing.T) {
	t.Parallel()
	s := newSubscriber(t, testbed.Folder(t)).start()
	p := s.publisher
	s.publishToken("0.9.0")
	testbed.Has(t, s.try("", "update"), "1.0.0 is the newest")
	older, _ := p.Manifest()
	tarball := s.publishToken("1.0.1")
	testbed.Has(t, s.try("", "update", "--check"), "1.0.1 is out")
	testbed.Has(t, s.try("", "network"), strings.TrimPrefix(p.Host, "http://"))

	manifest, _ := p.Manifest()
	packed, err := os.ReadFile(p.Site.Path(tarball.Name()))
	testbed.Must(t, err)
	signed := func(key minisign.PrivateKey, manifest release.Manifest) map[string]http.HandlerFunc {
		return map[string]http.HandlerFunc{release.ManifestFile: serving(manifest.Text()), release.SignatureFile: serving(release.Sign(key, manifest.Text()))}
	}
	expired := manifest
	expired.Expires = time.Now().Add(-time.Hour)
	// The publisher has signed the other architecture's tarball as this one's.
	mixed, _ := p.Manifest()
	listed := mixed.Releases[0].Tarballs
	listed[0].Size, listed[0].SHA256, listed[1].Size, listed[1].SHA256 = listed[1].Size, listed[1].SHA256, listed[0].Size, listed[0].SHA256
	other, err := os.ReadFile(p.Site.Path(listed[1-slices.Index(release.Architectures, runtime.GOARCH)].Name()))
	testbed.Must(t, err)
	foreign := signed(p.Keys[publish.ReleaseKey], mixed)
	foreign[tarball.Name()] = serving(other)
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(packed)
		}
	}
	untouched := func() {
		t.Helper()
		if left, _ := filepath.Glob(s.Home.Releases() + "/*"); len(left) != 1 {
			t.Errorf("it has left %q", left)
		}
		s.isSound("1.0.0")
	}
	for _, bad := range []struct {
		refusal string
		files   map[string]http.HandlerFunc
	}{
		{"not with the release key", signed(testbed.NewKey(), manifest)},
		{"not with the release key", signed(p.Keys[publish.FreezeKey], manifest)},
		{"is older", signed(p.Keys[publish.ReleaseKey], older)},
		{"expired", signed(p.Keys[publish.ReleaseKey], expired)},
		{"another version or architecture", foreign},
		{"does not have the hash", map[string]http.HandlerFunc{tarball.Name(): serving(append(slices.Clone(packed[1:]), 1))}},
		{"ends after 10 of", map[string]http.HandlerFunc{tarball.Name(): serving(packed[:10])}},
		{"is larger than", map[string]http.HandlerFunc{tarball.Name(): endless}},
		{"over the limit", map[string]http.HandlerFunc{release.ManifestFile: endless}},
		{"redirects", map[string]http.HandlerFunc{tarball.Name(): http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP}},
		{"503", map[string]http.HandlerFunc{release.RolloutFile: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) }}},
		{"1.0.0 is the newest", map[string]http.HandlerFunc{release.RolloutFile: serving(release.Rollout{"1.0.1": {Percent: 100, Since: time.Now(), Pace: release.Halted}}.Text())}},
	} {
		for name, handler := range bad.files {
			p.Instead(name, handler)
		}
		testbed.Has(t, s.try("", "update"), bad.refusal)
		untouched()
		for name := range bad.files {
			p.Instead(name, nil)
		}
	}
	if _, err := wire.DialReleases.Open(t.Context(), workersClient(t, s), wire.None{}); !errors.Is(err, wire.Refused) {
		t.Errorf("with no fetch under way, the Worker's dial got %v", err)
	}

	p.Instead(tarball.Name(), func(w http.ResponseWriter, r *http.Request) {
		w.Write(packed[:10])
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	s.start("IMPATIENT=1")
	testbed.Await(t, "a stalled download is given up", func() bool { return strings.Contains(s.try("", "update"), tarball.Name()+" did not arrive") })
	untouched()

	// What changes at the host while a card waits is found when it is answered.
	s.start()
	minor := s.publishToken("1.1.0")
	answer := func(meanwhile func()) string {
		card, err := outcome(s, wire.Update, wire.UpdateWish{})
		testbed.Must(t, err)
		meanwhile()
		return fmt.Sprint(outcome(s, wire.AnswerCard, wire.Answer{Pick: wire.Pick{Card: card.ID}}))
	}
	testbed.Has(t, answer(func() { p.Instead(minor.Name(), serving(packed)) }), "does not have the hash")
	testbed.Has(t, answer(func() { testbed.Must(t, p.Site.Halt("1.1.0", time.Now())) }), "withdrawn 1.1.0")
	untouched()
}

// workersClient has one connection, which the Worker's user has made.
func workersClient(t *testing.T, s *subscriber) *wire.Client {
	client := wire.NewClient(s.Home.WardenForWorker())
	testbed.As(t, testbed.Owner(t, s.Home.WorkerData()), func() { wire.Status.Send(t.Context(), client, wire.None{}) })
	return client
}

func TestSystemUpdatesByThemselves(t *testing.T) {
	t.Parallel()
	s := newSubscriber(t, testbed.Folder(t))
	p, files := s.publisher, testbed.Folder(t)
	s.start()
	s.try("", "fence", files+"/fenced")
	s.try("", "chore", "add", testbed.Write(t, files, "slow.sh", fmt.Sprintf("#!/bin/sh\n# name: slow\n# summary: For tests\n# safety: red\n# touches: %s\n"+
		"cd %[1]s; [ ! -e real ] || touch begun; [ ! -e begun ] || until [ -e go ]; do sleep 0.05; done\n", filepath.Dir(testbed.Write(t, files, "work/file", "")))))
	testbed.Write(t, files, "brief/instructions.md", "Be brief.\n")
	testbed.Must(t, s.Install(filepath.Dir(testbed.Write(t, files, "brief/skill.toml", "name = \"brief\"\nversion = \"7.0.0\"\nsummary = \"For tests\"\n"))))

	// A patch waits for a running chore, and lets none begin. It brings a skill whose name is taken.
	testbed.Must(t, testbed.AddSkill(s.programs, "brief", "", ""))
	s.start("HASTE=1")
	run := func() (wire.Card, error) {
		card, err := outcome(s, wire.ProposeChore, wire.ChoreRun{Name: "slow"})
		if err != nil {
			return card, err
		}
		os.WriteFile(files+"/work/real", nil, 0o644)
		return outcome(s, wire.AnswerCard, wire.Answer{Pick: wire.Pick{Card: card.ID, Choice: card.Yes()}})
	}
	ran := make(chan string)
	go func() { ran <- fmt.Sprint(run()) }()
	testbed.Await(t, "the chore has begun", func() bool { _, err := os.Stat(files + "/work/begun"); return err == nil })
	p.Release(string(s.programs), "1.0.1")
	testbed.Await(t, "a new run is refused", func() bool { return strings.Contains(s.try("", "run", "--yes", "true"), "about to restart") })
	s.isSound("1.0.0")
	testbed.Write(t, files, "work/go", "")
	testbed.Has(t, <-ran, "is done")
	s.restartsAs("1.0.1", "HASTE=1")
	testbed.Has(t, s.try("", "chat"), "updated from 1.0.0 to 1.0.1", "a skill named brief", "Yours goes on working")
	testbed.Has(t, s.try("", "skill", "list"), "brief 7.0.0")
	testbed.Has(t, s.try("", "fence")+s.try("", "chore", "list"), "/fenced", "slow")
	s.try("", "skill", "remove", "brief", "--yes")
	testbed.Has(t, s.try("", "skill", "list"), "brief 1.0.0")

	// A minor version asks once, even across a restart, and again for /update.
	testbed.Must(t, os.CopyFS(s.programs.Skills()+"/logs", os.DirFS(s.Release.Skills()+"/logs")))
	p.Release(string(s.programs), "1.1.0")
	s.awaitLooks(2)
	testbed.Has(t, s.try("", "chat"), "Update Aromba from 1.0.1 to 1.1.0?")
	s.start("HASTE=1").awaitLooks(2)
	testbed.HasNot(t, s.try("", "chat"), "1.1.0", "updated from")
	compiled := func() bool { found, _ := filepath.Glob(s.Home.ModuleCache() + "/*/*"); return found != nil }
	before := compiled()
	testbed.Has(t, s.start().try("/update\nyes\n", "chat"), "from 1.0.1 to 1.1.0?", "1.1.0 is in place")
	if before || !compiled() {
		t.Error("the update has not compiled its new module before the restart")
	}
	s.restartsAs("1.1.0")
	if kept, _ := filepath.Glob(s.Home.Releases() + "/*"); len(kept) != 2 || versions.Previous(s.Home) != "1.0.1" {
		t.Errorf("it keeps %q", kept)
	}

	// What the owner does meanwhile outlasts a rollback, and the release is not taken again.
	s.try("", "fence", files+"/later")
	waiting, cardError := outcome(s, wire.ProposeChore, wire.ChoreRun{Name: "slow"})
	_, err := outcome(s, wire.GoBack, wire.None{})
	testbed.Must(t, cardError, err)
	s.restartsAs("1.0.1")
	testbed.Has(t, s.try("", "chat")+s.try("", "fence"), "back at 1.0.1", "/later", "ended these cards", strings.Split(waiting.Text, "\n")[0])
	testbed.Has(t, s.try("", "update")+s.try("", "update", "--rollback"), "1.0.1 is the newest", "no version before")

	// A patch that has not reached this server waits, and one that cannot be had is told of once.
	server, early := release.Server{Version: "1.0.1", Install: s.memory().Install}, release.Release{Version: "1.0.2", Published: time.Now()}
	for server.Choose(release.Manifest{Releases: []release.Release{early}}, nil, time.Now()).Patch != nil {
		early.Version += "0" // the server is among the first for this one
	}
	tarball := p.ReleaseAt(t.TempDir(), early.Version, early.Published)
	p.Instead(tarball.Name(), http.NotFound)
	if s.start("HASTE=1").awaitLooks(2); s.asked(tarball.Name()) > 0 {
		t.Error("it has not waited for its turn")
	}
	p.Instead(release.RolloutFile, serving(release.Rollout{early.Version: {Percent: 100, Since: time.Now(), Pace: release.Watched}}.Text()))
	s.awaitLooks(3)
	if told := s.try("", "chat"); strings.Count(told, "cannot update itself") != 1 {
		t.Errorf("the owner was told:\n%s", told)
	}

	// A file that is swapped once it is in place is found.
	testbed.Write(t, s.Home.Current().Skills(), filepath.Join("brief", layout.SkillManifest), "")
	testbed.Has(t, s.try("", "integrity"), "is not what was installed")
}

// Otherwise the tests that hasten it would meet the receipt or a chore, at some hours of the day.
func TestSystemAnAlteredWardenLivesAtNoon(t *testing.T) {
	t.Parallel()
	s := newLightSubscriber(t, testbed.Folder(t)).start("HASTE=1")
	testbed.Await(t, "it has looked at the clock", func() bool { return s.saved().Receipts.Day != "" })
	if day, today := s.saved().Receipts.Day, time.Now().In(testbed.Noon).Format(time.DateOnly); day != today {
		t.Errorf("the receipt of %s is still to come: the last was that of %s", today, day)
	}
	card, err := outcome(s, wire.ProposeZone, wire.TimeZone{Name: "server"})
	testbed.Must(t, err)
	if !regexp.MustCompile(`the server's own, where it is 1[2-9]:`).MatchString(card.Text) {
		t.Errorf("it is not the afternoon:\n%s", card.Text)
	}
}

func TestSystemThePublishersFreeze(t *testing.T) {
	t.Parallel()
	s := newSubscriber(t, testbed.Folder(t))
	p := s.publisher
	s.publishToken("1.0.0")
	// hear gives a new Warden one answer, and waits until it has polled again.
	hear := func(notices release.Notices) {
		t.Helper()
		s.stop()
		heard := make(chan struct{}, 1)
		p.Instead(release.NoticesFile, func(w http.ResponseWriter, r *http.Request) {
			if w.Write(notices.Text()); r.URL.Query().Get("seen") == release.Mark(notices.Text()) {
				heard <- struct{}{}
			}
		})
		s.start()
		testbed.Await(t, "the notices are heard", func() bool { return len(heard) > 0 })
		p.Instead(release.NoticesFile, nil)
	}
	sign := func(key minisign.PrivateKey, text []byte) release.Signed {
		return release.Signed{Text: text, Signature: release.Sign(key, text)}
	}
	s.start()
	testbed.Await(t, "it is listening", func() bool { return s.asked(release.NoticesFile) > 1 })
	thief, forged := testbed.NewKey(), release.Freeze{Number: 9, Issued: time.Now()}.Text()
	rotation := release.Rotation{Number: 9, ReleaseKey: p.ReleaseKey, FreezeKey: publish.Public(thief)}.Text()
	hear(release.Notices{Freeze: sign(p.Keys[publish.ReleaseKey], forged)})
	hear(release.Notices{Rotation: sign(p.Keys[publish.ReleaseKey], rotation), Freeze: sign(thief, forged)})
	s.isSound("1.0.0")
	testbed.Has(t, s.try("", "log"), "not with the freeze key", "not with the rotation key")

	s.start("HASTE=1")
	p.FreezeAll()
	testbed.Await(t, "it is frozen", func() bool { return s.step() == wire.Freeze })
	testbed.Has(t, s.try("", "chat"), "2 of 4: Freeze", "publisher has sent")
	// A second one is a step of its own, whose 24 hours begin anew.
	p.FreezeAll()
	var again string
	testbed.Await(t, "the second is told", func() bool { again += s.try("", "chat"); return strings.Contains(again, "publisher has sent") })
	testbed.Has(t, again, "2 of 4: Freeze")
	if s.stop(); len(p.Reports()) > 0 {
		t.Errorf("with reports off, it sent %q", p.Reports())
	}

	// Frozen, it updates only for the terminal. The fix comes with a new key.
	stolen := p.Keys[publish.ReleaseKey]
	p.Replace(publish.ReleaseKey)
	p.Release(string(s.programs), "1.0.1")
	looks := s.asked(release.ManifestFile)
	s.start("HASTE=1")
	testbed.Await(t, "the rotation is taken up", func() bool { return s.memory().Rotation == 1 })
	if testbed.Has(t, s.try("/update\n", "chat"), "frozen"); s.asked(release.ManifestFile) != looks {
		t.Error("it has looked for an update while frozen")
	}
	s.update()
	s.end()
	p.Instead(release.NoticesFile, http.NotFound)
	s.start().isAt("1.0.1", wire.Freeze)
	manifest, _ := p.Manifest()
	p.Instead(release.SignatureFile, serving(release.Sign(stolen, manifest.Text())))
	testbed.Has(t, s.try("", "update"), "not with the release key")

	// The same freeze, played again, does nothing.
	s.try("", "resume")
	shown, err := p.Site.Read(release.NoticesFile)
	notices, splitError := release.SplitNotices(shown)
	testbed.Must(t, err, splitError)
	hear(notices)
	s.isSound("1.0.1")

	testbed.Has(t, s.try("", "reports")+s.try("", "reports", "on"), "Reports are off", "Reports are on")
	_, err = wire.Panic.Send(t.Context(), s.terminal, wire.None{})
	s.try("", "reports", "off")
	s.try("", "panic", "--yes")
	s.stop()
	if sent := p.Reports(); err != nil || len(sent) != 1 || !strings.HasPrefix(sent[0], `{"step":3,"trigger":"panic","version":"1.0.1","install":"`) {
		t.Errorf("it sent %q (%v)", sent, err)
	}
}

func TestSystemWithoutAPublisherNobodyIsContacted(t *testing.T) {
	t.Parallel()
	s := newSubscriber(t, testbed.Folder(t))
	silent := func(why string) {
		t.Helper()
		s.start("HASTE=1")
		for _, said := range []string{s.try("", "update"), s.try("", "reports", "on"), s.try("", "reports"), s.try("/update\n", "chat")} {
			testbed.Has(t, said, why, "contacts nobody")
		}
		testbed.HasNot(t, s.try("", "network"), "127.0.0.1")
		if s.stop(); len(s.publisher.Requests()) > 0 {
			t.Errorf("it asked for %q", s.publisher.Requests())
		}
	}
	s.environment = nil
	silent("has no publisher")
	s = newSubscriber(t, testbed.Folder(t))
	testbed.Must(t, os.Remove(string(s.Home.Current())), os.Symlink(string(s.programs), string(s.Home.Current())))
	silent("private home")
}
