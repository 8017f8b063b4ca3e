package publish_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/internal/testbed"
)

func read(t *testing.T, site publish.Site, name string) []byte {
	text, err := site.Read(name)
	testbed.Must(t, err)
	return text
}

func TestAServerThatMissedEverythingCatchesUp(t *testing.T) {
	p := testbed.NewPublisher(t)
	built, memory := p.Settings, release.NewMemory(time.Now().Add(-time.Hour))
	p.Release(t.TempDir(), "1.0.1")
	hear := func(want bool) {
		t.Helper()
		if froze, err := built.ReadNotices(&memory, read(t, p.Site, release.NoticesFile), time.Now()); froze != want || err != nil {
			t.Errorf("froze: %v, %v", froze, err)
		}
	}
	hear(false)
	p.FreezeAll()
	p.Replace(publish.ReleaseKey)
	p.Replace(publish.FreezeKey)
	hear(false) // whoever stole the old key may have signed that one
	p.Replace(publish.FreezeKey)
	p.FreezeAll()
	p.Replace(publish.ReleaseKey)
	hear(true)
	manifest, err := built.ReadManifest(&memory, read(t, p.Site, release.ManifestFile), read(t, p.Site, release.SignatureFile), time.Now())
	if _, found := manifest.Find("1.0.1"); !found {
		t.Errorf("got %+v, %v", manifest, err)
	}
	if saved, err := publish.ReadSettings(filepath.Join(p.Folder, publish.SettingsFile)); saved != p.Settings || saved.Rotations != 4 || saved.Freezes != 2 {
		t.Errorf("the next build would get %+v, %v", saved, err)
	}
}

func TestRenewingNeverSignsWhatTheHostWrote(t *testing.T) {
	p := testbed.NewPublisher(t)
	p.Release(t.TempDir(), "1.0.1")
	before, _ := p.Manifest()
	testbed.Must(t, p.Site.Write(release.ManifestFile, []byte(strings.ReplaceAll(string(before.Text()), "1.0.1", "6.6.6"))))
	before.Serial, before.Expires = 2, before.Expires.Add(time.Hour)
	testbed.Must(t, p.Renew(p.Keys[publish.ReleaseKey], before.Expires))
	if got := read(t, p.Site, release.ManifestFile); string(got) != string(before.Text()) {
		t.Errorf("got %s", got)
	}
}

func TestEdgesAFullManifestDropsTheEarliest(t *testing.T) {
	p, dist, now := testbed.NewPublisher(t), t.TempDir(), time.Now()
	var full release.Manifest
	full.Serial = 1
	for patch := release.MaxReleases; patch > 0; patch-- {
		listed := release.Release{Version: fmt.Sprint("999999.999999.", patch), Published: now.Add(time.Duration(patch) * time.Hour)}
		for _, architecture := range release.Architectures {
			listed.Tarballs = append(listed.Tarballs, release.Tarball{Architecture: architecture, Size: release.MaxTarball, SHA256: strings.Repeat("0", 64)})
			testbed.Write(t, dist, release.Tarball{Version: "1.0.0", Architecture: architecture}.Name(), "content")
		}
		full.Releases = append(full.Releases, listed)
	}
	testbed.Write(t, p.Folder, release.ManifestFile, string(full.Text()))
	testbed.Must(t, p.Publish(p.Keys[publish.ReleaseKey], dist, "1.0.0", now, now))
	if text := string(read(t, p.Site, release.ManifestFile)); !strings.Contains(text, "release 1.0.0 ") || strings.Contains(text, "999999.1 ") {
		t.Errorf("got %s", text)
	}
}

func TestInspectFindsTheWrongArchitecture(t *testing.T) {
	folder, dist := t.TempDir(), t.TempDir()
	program, err := os.ReadFile("/bin/sh")
	testbed.Must(t, err)
	testbed.Write(t, folder, "aromba-warden", string(program))
	for _, architecture := range release.Architectures {
		var packed strings.Builder
		tarball := release.Tarball{Version: "1.0.0", Architecture: architecture}
		testbed.Must(t, tarball.Pack(&packed, folder, false))
		testbed.Write(t, dist, tarball.Name(), packed.String())
	}
	if err := publish.Inspect(dist, "1.0.0"); err == nil || !strings.Contains(err.Error(), "holds no Warden for") {
		t.Errorf("got %v", err)
	}
}
