package publish

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"aead.dev/minisign"

	"aromba/internal/layout"
	"aromba/internal/packaging"
	"aromba/internal/release"
)

// Validity is how long a manifest lasts, unless the publisher says otherwise.
const Validity = 30 * 24 * time.Hour

// Manifest returns the last manifest that the publisher signed.
func (p *Publisher) Manifest() (release.Manifest, error) {
	text, err := readText(p.path(release.ManifestFile))
	if err != nil || text == nil {
		return release.Manifest{}, err
	}
	manifest, err := release.ParseManifest(text)
	if err != nil {
		err = fmt.Errorf("%s is damaged; restore it from your backup", p.path(release.ManifestFile))
	}
	return manifest, err
}

// Publish adds the tarballs of a version, from a folder, to the site and to the manifest. Its
// rollout starts now.
func (p *Publisher) Publish(key minisign.PrivateKey, folder, version string, now, expires time.Time) error {
	added := release.Release{Version: version, Published: now}
	contents := map[string][]byte{}
	for _, architecture := range release.Architectures {
		tarball := release.Tarball{Version: version, Architecture: architecture}
		content, err := readTarball(filepath.Join(folder, tarball.Name()))
		if err != nil {
			return err
		}
		added.Tarballs = append(added.Tarballs, tarball.Measured(content))
		contents[tarball.Name()] = content
	}
	return p.resign(key, expires, contents, func(manifest *release.Manifest) error {
		listed, found := manifest.Find(version)
		if found && slices.Equal(listed.Tarballs, added.Tarballs) {
			return nil
		} else if found || p.Site.holdsOther(added.Tarballs) {
			return fmt.Errorf("release %s was already published with other contents, and servers may run it; build this as a new version", version)
		}
		if len(manifest.Releases) == release.MaxReleases {
			earliest := slices.MinFunc(manifest.Releases, func(a, b release.Release) int { return a.Published.Compare(b.Published) })
			drop(manifest, earliest.Version)
		}
		manifest.Releases = append(manifest.Releases, added)
		slices.SortFunc(manifest.Releases, func(a, b release.Release) int { return release.Compare(b.Version, a.Version) })
		return nil
	})
}

// holdsOther finds the tarballs of a release that was withdrawn.
func (s Site) holdsOther(tarballs []release.Tarball) bool {
	return slices.ContainsFunc(tarballs, func(tarball release.Tarball) bool {
		content, err := readTarball(s.Path(tarball.Name()))
		return err == nil && tarball.Copy(io.Discard, bytes.NewReader(content)) != nil
	})
}

func readTarball(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf(`%w; make both tarballs with "aromba-release build"`, err)
	case info.Size() > release.MaxTarball:
		return nil, fmt.Errorf("%s is over the %d MiB that servers take; make the release smaller", path, release.MaxTarball>>20)
	}
	return os.ReadFile(path)
}

// Renew signs the manifest again, with another expiry. No rollout changes.
func (p *Publisher) Renew(key minisign.PrivateKey, expires time.Time) error {
	return p.resign(key, expires, nil, func(manifest *release.Manifest) error {
		if manifest.Serial == 0 {
			return errors.New(`there is no manifest to renew; make one with "aromba-release publish"`)
		}
		return nil
	})
}

// Withdraw takes a release out of the manifest. Unlike a halt, this does not rest on the host.
func (p *Publisher) Withdraw(key minisign.PrivateKey, version string, expires time.Time) error {
	return p.resign(key, expires, nil, func(manifest *release.Manifest) error {
		if _, found := manifest.Find(version); !found {
			return notListed(version)
		}
		drop(manifest, version)
		return nil
	})
}

func drop(manifest *release.Manifest, version string) {
	manifest.Releases = slices.DeleteFunc(manifest.Releases, func(r release.Release) bool { return r.Version == version })
}

// resign writes nothing until all is signed, and the tarballs before the manifest that names them.
func (p *Publisher) resign(key minisign.PrivateKey, expires time.Time, tarballs map[string][]byte, change func(*release.Manifest) error) error {
	manifest, err := p.Manifest()
	if err == nil {
		err = change(&manifest)
	}
	if err != nil {
		return err
	}
	manifest.Serial++
	manifest.Expires = expires
	if _, err := release.ParseManifest(manifest.Text()); err != nil {
		return errors.New("servers could not read this manifest; give a version such as 1.4.2, and tarballs that are not empty")
	}
	signed, err := p.sign(ReleaseKey, key, manifest.Text())
	if err != nil {
		return err
	}
	for name, content := range tarballs {
		if err := p.Site.Write(name, content); err != nil {
			return err
		}
	}
	if err := layout.Save(p.path(release.ManifestFile), signed.Text, 0o644); err != nil {
		return err
	}
	return errors.Join(p.Site.Write(packaging.ScriptFile, packaging.Script(p.Settings)),
		p.Site.Write(release.SignatureFile, signed.Signature), p.Site.Write(release.ManifestFile, signed.Text))
}

// Inspect unpacks a version's tarballs as a server would, and checks that each is for its processor.
func Inspect(folder, version string) error {
	scratch, err := os.MkdirTemp("", "aromba-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	machines := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}
	for _, architecture := range release.Architectures {
		tarball := release.Tarball{Version: version, Architecture: architecture}
		unpacked := filepath.Join(scratch, architecture)
		content, err := readTarball(filepath.Join(folder, tarball.Name()))
		if err == nil {
			err = tarball.Unpack(bytes.NewReader(content), unpacked)
		}
		if err != nil {
			return err
		}
		warden, _ := os.ReadFile(layout.Release(unpacked).Warden())
		if program, err := elf.NewFile(bytes.NewReader(warden)); err != nil || program.Machine != machines[architecture] {
			return fmt.Errorf(`%s holds no Warden for %s; make it with "aromba-release build"`, tarball.Name(), architecture)
		}
	}
	return nil
}
