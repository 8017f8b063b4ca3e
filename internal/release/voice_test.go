package release_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/internal/testbed"
	"aromba/manifests"
)

func TestVoiceAssetsGoIntoTheManifest(t *testing.T) {
	folder, settings := t.TempDir(), built
	testbed.HasNot(t, string(publish.SettingsText(settings)), "voice")
	asset := func(name string) release.Asset {
		return release.Asset{URL: "https://example.com/" + name, SHA256: strings.Repeat("a", 64), Size: 7, Via: "a.example.com b.example.com"}
	}
	settings.Voice = release.Voice{AMD64: asset("amd64"), ARM64: asset("arm64"), Model: asset("model")}
	testbed.Must(t, publish.WriteSettings(folder, settings))
	if saved, err := publish.ReadSettings(filepath.Join(folder, publish.SettingsFile)); saved != settings {
		t.Fatalf("got %+v and %v", saved, err)
	}

	plain, err := os.ReadFile(filepath.Join(testbed.Repository(), "skills/voice/skill.toml"))
	testbed.Must(t, err)
	for _, architecture := range release.Architectures {
		manifest, err := settings.Voice.AddTo(plain, architecture)
		testbed.Must(t, err)
		skill, _ := manifests.ParseSkill(manifest)
		if whisper := skill.Assets["whisper"]; whisper.URL != asset(architecture).URL || len(whisper.Via) != 2 || skill.Assets["model"].Size != 7 {
			t.Errorf("%s has %+v", architecture, skill.Assets)
		}
	}
	settings.Voice.ARM64.SHA256 = ""
	if _, err := settings.Voice.AddTo(plain, "arm64"); err == nil || !strings.Contains(err.Error(), "voice.arm64") {
		t.Errorf("with no hash, got %v", err)
	}
}
