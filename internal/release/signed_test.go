package release_test

import (
	"bytes"
	"math"
	"os/exec"
	"strings"
	"testing"
	"time"

	"aead.dev/minisign"
	"github.com/google/go-cmp/cmp"

	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/internal/testbed"
)

const day = 24 * time.Hour

var (
	start = time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC)

	releaseKey, freezeKey, rotationKey, stranger = testbed.NewKey(), testbed.NewKey(), testbed.NewKey(), testbed.NewKey()

	built = release.Settings{Host: "https://example.com/aromba", ReleaseKey: publish.Public(releaseKey),
		FreezeKey: publish.Public(freezeKey), RotationKey: publish.Public(rotationKey)}
)

// manifestOf lists versions, highest first, as published at the start.
func manifestOf(serial int, versions ...string) release.Manifest {
	manifest := release.Manifest{Serial: serial, Expires: start.Add(30 * day)}
	for _, version := range versions {
		listed := release.Release{Version: version, Published: start}
		for _, architecture := range release.Architectures {
			listed.Tarballs = append(listed.Tarballs, release.Tarball{Version: version, Architecture: architecture, Size: 100, SHA256: strings.Repeat("ab", 32)})
		}
		manifest.Releases = append(manifest.Releases, listed)
	}
	return manifest
}

func signed(key minisign.PrivateKey, text []byte) release.Signed {
	return release.Signed{Text: text, Signature: release.Sign(key, text)}
}

func freeze(key minisign.PrivateKey, number int, issued time.Time) release.Notices {
	return release.Notices{Freeze: signed(key, release.Freeze{Number: number, Issued: issued}.Text())}
}

func rotation(key minisign.PrivateKey, number int, forReleases, forFreezes minisign.PrivateKey) release.Notices {
	return release.Notices{Rotation: signed(key, release.Rotation{Number: number, ReleaseKey: publish.Public(forReleases), FreezeKey: publish.Public(forFreezes)}.Text())}
}

func expectRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v; want a refusal with %q", err, words)
	}
}

// A server has had the host's first answer, which was empty.
type server struct {
	t        *testing.T
	settings release.Settings
	memory   release.Memory
	now      time.Time
}

func newServer(t *testing.T, settings release.Settings, now time.Time) *server {
	s := &server{t, settings, release.NewMemory(now), now}
	s.hears(release.Notices{}, false)
	return s
}

func (s *server) read(manifest release.Signed) error {
	_, err := s.settings.ReadManifest(&s.memory, manifest.Text, manifest.Signature, s.now)
	return err
}

func (s *server) hears(notices release.Notices, freezes bool) {
	s.t.Helper()
	if froze, err := s.settings.ReadNotices(&s.memory, notices.Text(), s.now); err != nil || froze != freezes {
		s.t.Errorf("froze: %v, %v; want %v", froze, err, freezes)
	}
}

func (s *server) refuses(notices release.Notices, words string) {
	s.t.Helper()
	before := s.memory
	froze, err := s.settings.ReadNotices(&s.memory, notices.Text(), s.now)
	if expectRefusal(s.t, err, words); froze || s.memory != before {
		s.t.Errorf("a refused notice froze (%v), or changed the memory to %+v", froze, s.memory)
	}
}

func TestManifestRefusals(t *testing.T) {
	s := newServer(t, built, start)
	want := manifestOf(5, "1.10.0", "1.9.1")
	good := signed(releaseKey, want.Text())
	got, err := built.ReadManifest(&s.memory, good.Text, good.Signature, start)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	replaced := func(old, new string) []byte { return bytes.ReplaceAll(good.Text, []byte(old), []byte(new)) }
	expired := manifestOf(9, "1.10.0")
	expired.Expires = start
	for name, c := range map[string]struct {
		manifest release.Signed
		words    string
	}{
		"a stranger's key":    {signed(stranger, good.Text), "not with the release key"},
		"the freeze key":      {signed(freezeKey, good.Text), "not with the release key"},
		"the rotation key":    {signed(rotationKey, good.Text), "not with the release key"},
		"a changed hash":      {release.Signed{Text: replaced("abab", "abac"), Signature: good.Signature}, "does not match its signature"},
		"saved on Windows":    {release.Signed{Text: replaced("\n", "\r\n"), Signature: good.Signature}, "Windows line endings"},
		"no signature":        {release.Signed{Text: good.Text}, "has no signature"},
		"older":               {signed(releaseKey, manifestOf(4, "2.0.0").Text()), "older (number 4)"},
		"expired":             {signed(releaseKey, expired.Text()), "expired at 2030-03-01T12:00:00Z"},
		"endless":             {signed(releaseKey, make([]byte, release.MaxText+1)), "over the limit"},
		"a path as a version": {signed(releaseKey, replaced("1.9.1", "../1")), "not in the form"},
		"a version twice":     {signed(releaseKey, replaced("1.9.1", "1.10.0")), "not in the form"},
		"out of order":        {signed(releaseKey, replaced("1.9.1", "1.11.0")), "not in the form"},
		"a huge tarball":      {signed(releaseKey, replaced(" 100 ", " 268435457 ")), "limit of 256 MiB"},
		"no arm64":            {signed(releaseKey, replaced("arm64", "riscv64")), "not in the form"},
		"an unknown line":     {signed(releaseKey, append(want.Text(), "run this\n"...)), "not in the form"},
	} {
		t.Run(name, func(t *testing.T) { expectRefusal(t, s.read(c.manifest), c.words) })
	}
	testbed.Must(t, s.read(good))
}

func TestStockMinisignAndAShellReadTheManifest(t *testing.T) {
	folder, manifest := t.TempDir(), signed(releaseKey, manifestOf(1, "1.2.0", "1.1.0").Text())
	testbed.Write(t, folder, release.ManifestFile, string(manifest.Text))
	testbed.Write(t, folder, release.SignatureFile, string(manifest.Signature))
	script := exec.Command("sh", "-ec", `minisign -qVHm manifest.txt -P "$0"
		while read -r word version arch size hash; do [ "$word $arch" != "tarball arm64" ] || exec echo "$version $size $hash"; done <manifest.txt`, built.ReleaseKey)
	script.Dir = folder
	if output, err := script.CombinedOutput(); string(output) != "1.2.0 100 "+strings.Repeat("ab", 32)+"\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestEachKeyHasOnePurpose(t *testing.T) {
	s := newServer(t, built, start)
	for _, key := range []minisign.PrivateKey{releaseKey, rotationKey, stranger} {
		s.refuses(freeze(key, 1, start), "not with the freeze key")
	}
	for _, key := range []minisign.PrivateKey{releaseKey, freezeKey, stranger} {
		s.refuses(rotation(key, 1, stranger, stranger), "not with the rotation key")
	}
	forged := freeze(freezeKey, 1, start)
	forged.Freeze.Text = release.Freeze{Number: 2, Issued: start}.Text()
	s.refuses(forged, "does not match its signature")
}

func TestNoKeyIsBuiltInForTwoPurposes(t *testing.T) {
	one, other := built.ReleaseKey, built.FreezeKey
	for _, keys := range [][3]string{{one, one, other}, {one, other, one}, {other, one, one}} {
		expectRefusal(t, release.Settings{Host: built.Host, ReleaseKey: keys[0], FreezeKey: keys[1], RotationKey: keys[2]}.Check(), "two purposes")
	}
}

func TestAReusedKeyStillSignsOneThingAtATime(t *testing.T) {
	s := newServer(t, release.Settings{Host: built.Host, ReleaseKey: built.ReleaseKey, FreezeKey: built.ReleaseKey, RotationKey: built.ReleaseKey}, start)
	aFreeze, aRotation, aManifest := freeze(releaseKey, 1, start).Freeze, rotation(releaseKey, 1, stranger, stranger).Rotation, signed(releaseKey, manifestOf(1).Text())
	expectRefusal(t, s.read(aFreeze), "not in the form")
	expectRefusal(t, s.read(aRotation), "not in the form")
	s.refuses(release.Notices{Freeze: aManifest}, "not in the form")
	s.refuses(release.Notices{Freeze: release.Signed{Text: aFreeze.Text, Signature: aManifest.Signature}}, "does not match")
	s.refuses(release.Notices{Rotation: release.Signed{Text: aRotation.Text, Signature: aFreeze.Signature}}, "does not match")
}

func TestAFreezeWorksOnce(t *testing.T) {
	s := newServer(t, built, start)
	first, second := freeze(freezeKey, 1, start.Add(day)), freeze(freezeKey, 2, start.Add(2*day))
	for _, s.now = range []time.Time{start.Add(day), start.Add(-900 * day), start.Add(900 * day)} {
		s.hears(first, s.now.Equal(start.Add(day)))
	}
	s.hears(second, true)
	s.hears(first, false)
	s.hears(second, false)
}

func TestAnOldFreezeSparesAServerInstalledLater(t *testing.T) {
	old, later, wrong := freeze(freezeKey, 1, start), start.Add(day), start.Add(-900*day)
	rebuilt := built
	rebuilt.Freezes = 1
	for name, s := range map[string]*server{
		"the host held it back":                      newServer(t, built, later),
		"the clock is wrong":                         {t, built, release.NewMemory(wrong), wrong},
		"both, and the build is from after it":       newServer(t, rebuilt, wrong),
		"the clock was ahead, and has been put back": {t, built, release.NewMemory(start.Add(900 * day)), later},
	} {
		t.Run(name, func(t *testing.T) {
			s.t = t
			s.hears(old, false)
			s.hears(old, false)
			s.hears(freeze(freezeKey, 2, later.Add(time.Hour)), true)
		})
	}
}

func TestRotation(t *testing.T) {
	second, third := testbed.NewKey(), testbed.NewKey()
	one, two, three := rotation(rotationKey, 1, stranger, freezeKey), rotation(rotationKey, 2, second, freezeKey), rotation(rotationKey, 3, second, third)
	s := newServer(t, built, start)
	// Thieves of both keys use up the numbers.
	testbed.Must(t, s.read(signed(releaseKey, manifestOf(math.MaxInt).Text())))
	s.hears(freeze(freezeKey, math.MaxInt, start), true)

	three.Freeze = freeze(third, 1, start).Freeze
	s.hears(three, true)
	s.hears(three, false)
	testbed.Must(t, s.read(signed(second, manifestOf(2).Text())))
	s.refuses(one, "older (number 1)")
	s.refuses(two, "older (number 2)")
	s.refuses(freeze(freezeKey, 9, start), "not with the freeze key")
	expectRefusal(t, s.read(signed(releaseKey, manifestOf(3).Text())), "not with the release key")

	// A key that a rotation leaves alone keeps its number.
	four := rotation(rotationKey, 4, second, stranger)
	s.hears(four, false)
	expectRefusal(t, s.read(signed(second, manifestOf(1).Text())), "older")

	rebuilt := built
	rebuilt.ReleaseKey, rebuilt.Rotations = publish.Public(second), 2
	fresh := newServer(t, rebuilt, start)
	fresh.refuses(one, "older (number 1)")
	fresh.settings = built // rolled back
	expectRefusal(t, fresh.read(signed(releaseKey, manifestOf(1).Text())), "not with the release key")
}

func TestSettings(t *testing.T) {
	if settings, on := release.Built(); on || settings != (release.Settings{}) {
		t.Errorf("a plain build has the settings %+v", settings)
	}
	for host, sound := range map[string]bool{"https://example.com": true, "https://example.com:8443/a/": true, "http://127.0.0.1:80": true, "http://[::1]:80": true,
		"http://example.com": false, "http://10.0.0.1": false, "https://a:b@example.com": false, "https://example.com/a b": false, "https://example.com/$(id)": false, "": false} {
		if err := release.CheckHost(host); (err == nil) != sound {
			t.Errorf("%q: %v", host, err)
		}
	}
}

// Whatever a host sends, a server takes only what was signed, and reads it one way.
func FuzzTexts(f *testing.F) {
	manifest, notices := signed(releaseKey, manifestOf(1, "1.2.3").Text()), rotation(rotationKey, 1, releaseKey, freezeKey)
	notices.Freeze = freeze(freezeKey, 1, start).Freeze
	report, _ := aReport.Encode()
	for _, seed := range [][]byte{manifest.Text, manifest.Signature, notices.Text(), report, []byte("1.2.3 10% 2030-03-01T12:00:00Z halted\n")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if parsed, err := release.ParseManifest(text); err == nil && !bytes.Equal(parsed.Text(), text) {
			t.Error("a manifest has two spellings")
		}
		if rollout, err := release.ParseRollout(text); err == nil {
			if again, err := release.ParseRollout(rollout.Text()); err != nil || !cmp.Equal(rollout, again) {
				t.Error("a rollout does not read back", err)
			}
		}
		if parsed, err := release.ParseReport(text); err == nil && bytes.Count(text, []byte(":")) != 4 {
			t.Errorf("%+v has other fields", parsed)
		}
		s := newServer(t, built, start)
		if s.read(release.Signed{Text: text, Signature: manifest.Signature}) == nil && !bytes.Equal(text, manifest.Text) {
			t.Error("another manifest was taken")
		}
		s.read(release.Signed{Text: manifest.Text, Signature: text})
		if froze, _ := built.ReadNotices(&s.memory, text, start); froze && !bytes.Contains(text, notices.Freeze.Text) {
			t.Error("another freeze was obeyed")
		}
	})
}
