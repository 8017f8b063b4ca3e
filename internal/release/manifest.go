package release

import (
	"bytes"
	"fmt"
	"time"

	"golang.org/x/mod/semver"

	"aromba/internal/wire"
	"aromba/manifests"
)

// Architectures are those for which every release has a tarball, by Go's and Debian's names.
var Architectures = []string{"amd64", "arm64"}

// MaxReleases is the most that a manifest lists.
const MaxReleases = 32

// A Manifest lists the releases on offer, highest version first. Its text suits a shell's read:
//
//	aromba manifest 1
//	serial 7
//	expires 2027-02-01T12:00:00Z
//	release 1.4.2 2027-01-02T12:00:00Z
//	tarball 1.4.2 amd64 SIZE SHA256
//	tarball 1.4.2 arm64 SIZE SHA256
type Manifest struct {
	// Serial rises with each signing.
	Serial   int
	Expires  time.Time
	Releases []Release
}

// A Release is one version, with a tarball for each of [Architectures].
type Release struct {
	Version   string
	Published time.Time
	Tarballs  []Tarball
}

// Tarball returns the release's tarball for an architecture, such as runtime.GOARCH.
func (r Release) Tarball(architecture string) (Tarball, error) {
	for _, tarball := range r.Tarballs {
		if tarball.Architecture == architecture {
			return tarball, nil
		}
	}
	return Tarball{}, wire.Errorf(wire.Invalid, "release %s is not built for %s; build Aromba from its source", r.Version, architecture)
}

// Find returns the release of a version.
func (m Manifest) Find(version string) (Release, bool) {
	for _, release := range m.Releases {
		if release.Version == version {
			return release, true
		}
	}
	return Release{}, false
}

// Text returns what is signed.
func (m Manifest) Text() []byte {
	text := fmt.Appendf(nil, "%sserial %d\nexpires %s\n", manifestTitle, m.Serial, moment(m.Expires))
	for _, release := range m.Releases {
		text = fmt.Appendf(text, "release %s %s\n", release.Version, moment(release.Published))
		for _, tarball := range release.Tarballs {
			text = fmt.Appendf(text, "tarball %s %s %d %s\n", release.Version, tarball.Architecture, tarball.Size, tarball.SHA256)
		}
	}
	return text
}

var (
	versionPattern = manifests.LazyPattern(`^(0|[1-9]\d{0,5})(\.(0|[1-9]\d{0,5})){2}$`)
	hashPattern    = manifests.LazyPattern(`^[0-9a-f]{64}$`)
)

// IsVersion reports whether text is three numbers, such as 1.4.2. Such a text is a safe file name.
func IsVersion(text string) bool { return versionPattern().MatchString(text) }

// Compare orders two versions, as [cmp.Compare] does numbers.
func Compare(a, b string) int { return semver.Compare("v"+a, "v"+b) }

// IsPatch reports whether two versions differ in their last number alone.
func IsPatch(from, to string) bool { return semver.MajorMinor("v"+from) == semver.MajorMinor("v"+to) }

// ParseManifest reads a manifest without asking who signed it. A server calls [Settings.ReadManifest].
func ParseManifest(text []byte) (Manifest, error) {
	if len(text) > MaxText {
		return Manifest{}, tooLong("manifest")
	}
	var m Manifest
	lines := scan(text, manifestTitle)
	lines.line("serial", &m.Serial)
	lines.line("expires", (*moment)(&m.Expires))
	sound := m.Serial > 0
	for {
		var release Release
		if !lines.line("release", &release.Version, (*moment)(&release.Published)) {
			break
		}
		for _, architecture := range Architectures {
			tarball := Tarball{Version: release.Version, Architecture: architecture}
			lines.line("tarball "+release.Version+" "+architecture, &tarball.Size, &tarball.SHA256)
			if tarball.Size > MaxTarball {
				return Manifest{}, refuse("the manifest lists a tarball that is over the limit of %d MiB", MaxTarball>>20)
			}
			sound = sound && tarball.Size > 0 && hashPattern().MatchString(tarball.SHA256)
			release.Tarballs = append(release.Tarballs, tarball)
		}
		isInOrder := m.Releases == nil || Compare(release.Version, m.Releases[len(m.Releases)-1].Version) < 0
		sound = sound && IsVersion(release.Version) && isInOrder
		m.Releases = append(m.Releases, release)
	}
	if !sound || len(m.Releases) > MaxReleases || !bytes.Equal(m.Text(), text) {
		return Manifest{}, malformed("manifest")
	}
	return m, nil
}

// ReadManifest returns a manifest that is signed with the release key in force, has not expired,
// and is no older than any that the server has seen.
func (s Settings) ReadManifest(memory *Memory, text, signature []byte, now time.Time) (Manifest, error) {
	memory.meet(s)
	if err := verify("manifest", "release", memory.ReleaseKey, text, signature); err != nil {
		return Manifest{}, err
	}
	manifest, err := ParseManifest(text)
	switch {
	case err != nil:
		return Manifest{}, err
	case manifest.Serial < memory.Manifest:
		return Manifest{}, refuse("the manifest is older (number %d) than one seen before (number %d)", manifest.Serial, memory.Manifest)
	case !now.Before(manifest.Expires):
		return Manifest{}, wire.Errorf(wire.Invalid, "the manifest expired at %s, and it is now %s; correct this server's clock, or tell the publisher",
			moment(manifest.Expires), moment(now))
	}
	memory.Manifest = manifest.Serial
	return manifest, nil
}
