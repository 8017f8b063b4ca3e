// Package release is what a publisher and a server agree on. It opens no connection and reads no
// clock: callers bring the bytes and the time.
//
// A release host holds static files, and is not trusted:
//
//	manifest.txt, manifest.txt.minisig  the releases, signed with the release key
//	aromba-VERSION-linux-ARCH.tar.gz    a release's folder
//	notices.txt                         the newest rotation and freeze, each with its signature; may be missing
//	rollout.txt                         stages and halts, unsigned; may be missing
//
// A server takes its [Settings] from [Built], and keeps one [Memory]. To update, it calls
// [Settings.ReadManifest], [ParseRollout] and [Server.Choose], and then [Tarball.Copy] and
// [Tarball.Unpack]. All the while it polls [Settings.NoticesURL], for [Settings.ReadNotices].
package release

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"aead.dev/minisign"

	"aromba/manifests"
)

// The names at a release host, and the most that a server reads of each.
const (
	ManifestFile  = "manifest.txt"
	SignatureFile = ManifestFile + ".minisig"
	NoticesFile   = "notices.txt"
	RolloutFile   = "rollout.txt"
	// ReportPath takes a POST of a [Report].
	ReportPath = "report"

	MaxText    = 16 << 10
	MaxTarball = 256 << 20
)

// Settings are what a publisher compiles in. All of them are public.
type Settings struct {
	// Host is the address of the folder of static files.
	Host        string `toml:"host"`
	ReleaseKey  string `toml:"release_key"`
	FreezeKey   string `toml:"freeze_key"`
	RotationKey string `toml:"rotation_key"`
	// Rotations and Freezes count those signed so far, which a build therefore never obeys.
	Rotations int `toml:"rotations"`
	Freezes   int `toml:"freezes"`

	Voice Voice `toml:"voice,omitempty"`
}

// The linker sets these; see [Settings.LinkFlags].
var host, releaseKey, freezeKey, rotationKey, rotations, freezes string

// Built returns this build's settings. Without them, or with unsound ones, updates are off and
// nobody may be contacted.
func Built() (settings Settings, on bool) {
	settings = Settings{Host: host, ReleaseKey: releaseKey, FreezeKey: freezeKey, RotationKey: rotationKey}
	settings.Rotations, _ = strconv.Atoi(rotations)
	settings.Freezes, _ = strconv.Atoi(freezes)
	if settings.Check() != nil {
		return Settings{}, false
	}
	return settings, true
}

// LinkFlags returns the -ldflags of a build of the given version. The zero Settings give one
// with updates off.
func (s Settings) LinkFlags(version string) string {
	flags := "-s -X aromba/internal/wire.Version=" + version
	if s == (Settings{}) {
		return flags
	}
	set := func(name string, value any) { flags += fmt.Sprintf(" -X aromba/internal/release.%s=%v", name, value) }
	set("host", s.Host)
	set("releaseKey", s.ReleaseKey)
	set("freezeKey", s.FreezeKey)
	set("rotationKey", s.RotationKey)
	set("rotations", s.Rotations)
	set("freezes", s.Freezes)
	return flags
}

// The host goes into linker flags and shell scripts, so it holds nothing that needs quoting.
var hostPattern = manifests.LazyPattern(`^https?://[\w.:\[\]-]{1,253}(/[\w./~-]{0,200})?$`)

// CheckHost refuses an address that cannot be a release host's.
func CheckHost(host string) error {
	address, err := url.Parse(host)
	if err == nil && hostPattern().MatchString(host) {
		if ip, _ := netip.ParseAddr(address.Hostname()); address.Scheme == "https" || ip.IsLoopback() {
			return nil
		}
	}
	return fmt.Errorf("%.80q cannot be a release host; give an address such as https://example.com/aromba", host)
}

// Check refuses settings with which a server could not update.
func (s Settings) Check() error {
	if s.Rotations < 0 || s.Freezes < 0 {
		return fmt.Errorf("the counts of rotations and freezes are %d and %d; neither can be below 0", s.Rotations, s.Freezes)
	}
	for _, key := range []string{s.ReleaseKey, s.FreezeKey, s.RotationKey} {
		if _, err := parseKey(key); err != nil {
			return err
		}
	}
	if s.ReleaseKey == s.FreezeKey || s.ReleaseKey == s.RotationKey || s.FreezeKey == s.RotationKey {
		return errors.New(`one key is named for two purposes; each needs its own, as "aromba-release keygen" makes them`)
	}
	return CheckHost(s.Host)
}

// URL returns the address of a file at the release host.
func (s Settings) URL(name string) string { return strings.TrimSuffix(s.Host, "/") + "/" + name }

func parseKey(text string) (key minisign.PublicKey, err error) {
	if key.UnmarshalText([]byte(text)) != nil || key.String() != text {
		err = fmt.Errorf("%.80q is not a public key of minisign's; give the second line of a .pub file", text)
	}
	return key, err
}
