// Package publish signs releases, freezes and rotations, and writes them to a folder of static files.
package publish

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"aead.dev/minisign"
	"github.com/pelletier/go-toml/v2"

	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/manifests"
)

// SettingsFile holds a publisher's [release.Settings]. It is public.
const SettingsFile = "publisher.toml"

// The purposes of the three keys.
const (
	ReleaseKey  = "release"
	FreezeKey   = "freeze"
	RotationKey = "rotation"
)

// A Publisher keeps its settings, and its own copy of all that it has signed, in Folder.
type Publisher struct {
	Folder string
	Site   Site
	release.Settings
}

// ReadSettings reads a [SettingsFile].
func ReadSettings(path string) (settings release.Settings, err error) {
	text, err := readText(path)
	if err == nil && text == nil {
		return settings, fmt.Errorf(`there is no %s; make the keys with "aromba-release keygen", or name their folder with --keys`, path)
	}
	if err == nil {
		err = toml.NewDecoder(bytes.NewReader(manifests.Tidy(text))).DisallowUnknownFields().Decode(&settings)
	}
	if err == nil {
		err = settings.Check()
	}
	if err != nil {
		err = fmt.Errorf("reading %s: %w", path, err)
	}
	return settings, err
}

// SettingsText returns the content of a [SettingsFile].
func SettingsText(settings release.Settings) []byte {
	text, _ := toml.Marshal(settings) // strings and numbers always encode
	return text
}

// WriteSettings writes a folder's [SettingsFile].
func WriteSettings(folder string, settings release.Settings) error {
	return layout.Save(filepath.Join(folder, SettingsFile), SettingsText(settings), 0o644)
}

// Open returns the publisher whose folder this is.
func Open(folder string, site Site) (*Publisher, error) {
	settings, err := ReadSettings(filepath.Join(folder, SettingsFile))
	if err != nil {
		return nil, err
	}
	keys, _ := filepath.Abs(folder)
	served, _ := filepath.Abs(string(site))
	if within, _ := filepath.Rel(served, keys); filepath.IsLocal(within) {
		return nil, fmt.Errorf("the keys in %s would be served with %s; keep the two folders apart", folder, site)
	}
	return &Publisher{folder, site, settings}, nil
}

func (p *Publisher) path(name string) string { return filepath.Join(p.Folder, name) }

// CheckKey refuses a key that servers would.
func (p *Publisher) CheckKey(purpose string, key minisign.PrivateKey) error {
	inForce := map[string]string{ReleaseKey: p.ReleaseKey, FreezeKey: p.FreezeKey, RotationKey: p.RotationKey}
	if Public(key) != inForce[purpose] {
		return fmt.Errorf("key %016X is not the %s key that %s names; name that one with --key", key.ID(), purpose, p.path(SettingsFile))
	}
	return nil
}

func (p *Publisher) sign(purpose string, key minisign.PrivateKey, text []byte) (release.Signed, error) {
	return release.Signed{Text: text, Signature: release.Sign(key, text)}, p.CheckKey(purpose, key)
}

// Public returns a key's public half, as settings hold it.
func Public(key minisign.PrivateKey) string { return key.Public().(minisign.PublicKey).String() }

// Freeze tells every server that is installed by now to freeze, once.
func (p *Publisher) Freeze(key minisign.PrivateKey, now time.Time) error {
	next := p.Settings
	next.Freezes++
	signed, err := p.sign(FreezeKey, key, release.Freeze{Number: next.Freezes, Issued: now}.Text())
	if err != nil {
		return err
	}
	return p.notify(next, func(notices *release.Notices) { notices.Freeze = signed })
}

// Rotate replaces the release key or the freeze key. A new release key signs the manifest at once.
func (p *Publisher) Rotate(key minisign.PrivateKey, purpose string, replacement minisign.PrivateKey, now time.Time) error {
	next := p.Settings
	next.Rotations++
	switch purpose {
	case ReleaseKey:
		next.ReleaseKey = Public(replacement)
	case FreezeKey:
		next.FreezeKey = Public(replacement)
	default:
		return fmt.Errorf("a rotation cannot replace the %.20q key; name release or freeze", purpose)
	}
	rotation := release.Rotation{Number: next.Rotations, ReleaseKey: next.ReleaseKey, FreezeKey: next.FreezeKey}
	signed, err := p.sign(RotationKey, key, rotation.Text())
	if err != nil {
		return err
	}
	err = p.notify(next, func(notices *release.Notices) {
		notices.Rotation = signed
		if purpose == FreezeKey {
			notices.Freeze = release.Signed{}
		}
	})
	if _, unpublished := os.Stat(p.path(release.ManifestFile)); err != nil || purpose != ReleaseKey || unpublished != nil {
		return err
	}
	return p.Renew(replacement, now.Add(Validity))
}

// notify counts a notice before it is shown, so that no number is ever used twice.
func (p *Publisher) notify(next release.Settings, change func(*release.Notices)) error {
	text, err := readText(p.path(release.NoticesFile))
	notices, malformed := release.SplitNotices(text)
	if err := errors.Join(err, malformed); err != nil {
		return fmt.Errorf("reading %s: %w", p.path(release.NoticesFile), err)
	}
	change(&notices)
	if err := WriteSettings(p.Folder, next); err != nil {
		return err
	}
	p.Settings = next
	if err := layout.Save(p.path(release.NoticesFile), notices.Text(), 0o644); err != nil {
		return err
	}
	return p.Site.Write(release.NoticesFile, notices.Text())
}
