package release

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"aromba/manifests"
)

// Voice says where the voice skill's assets are: all three, or none. They are not compiled in, but
// go into that skill's manifest, inside the signed tarball.
type Voice struct {
	// AMD64 and ARM64 are whisper.cpp's whisper-cli, linked statically.
	AMD64 Asset `toml:"amd64"`
	ARM64 Asset `toml:"arm64"`
	Model Asset `toml:"model"`
}

// An Asset is a [manifests.Asset] that can be compared. Its Via has spaces between the hosts.
type Asset struct {
	URL    string `toml:"url"`
	SHA256 string `toml:"sha256"`
	Size   int64  `toml:"size"`
	Via    string `toml:"via,omitempty"`
}

func (a Asset) inManifest() manifests.Asset {
	return manifests.Asset{URL: a.URL, SHA256: a.SHA256, Size: a.Size, Via: strings.Fields(a.Via)}
}

// AddTo returns the voice skill's manifest with the assets of one architecture.
func (v Voice) AddTo(manifest []byte, architecture string) ([]byte, error) {
	if v == (Voice{}) {
		return manifest, nil
	}
	whispers := map[string]Asset{"amd64": v.AMD64, "arm64": v.ARM64}
	assets := map[string]manifests.Asset{"whisper": whispers[architecture].inManifest(), "model": v.Model.inManifest()}
	tables, _ := toml.Marshal(map[string]any{"assets": assets}) // strings and numbers always encode
	manifest = slices.Concat(manifest, tables)
	if _, err := manifests.ParseSkill(manifest); err != nil {
		return nil, fmt.Errorf("[voice.%s] and [voice.model] of the publisher's settings do not make a manifest: %w", architecture, err)
	}
	return manifest, nil
}
