package skills

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/state"
)

// The release holds no assets. Those of its skills are downloaded when the owner turns one on, and
// lie apart from it, so that an update keeps them.

// wanted lists the assets of a skill of the release, but for any whose place a saved setting of the same name takes.
func (s *Skill) wanted(saved state.Skill) []string {
	if !s.Ours() || s.Contents == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Manifest.Assets)), func(name string) bool { return len(saved.Settings[name]) > 0 })
}

// Lacks lists the wanted assets that are absent, or are not the manifest's bytes. It reads a file again only if that has changed.
func (s *Skill) Lacks(saved state.Skill) []string {
	return slices.DeleteFunc(s.wanted(saved), func(name string) bool {
		path := filepath.Join(s.AssetsFolder(), name)
		now := stampOf(path)
		if checked, _ := s.checked.Load(name); checked == now {
			return true
		} else if now.size != s.Manifest.Assets[name].Size || digestOfFile(path) != s.Manifest.Assets[name].SHA256 {
			return false
		}
		s.checked.Store(name, now)
		return true
	})
}

func digestOfFile(path string) string {
	hash := sha256.New()
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		io.Copy(hash, file) // a failure shows in the digest
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Bring downloads what a skill of the release lacks, and removes what it does not want. A file is
// kept only once it has been checked: after a failure, Sweep removes what there is of it.
func (s *Shelf) Bring(skill *Skill, saved state.Skill, download func(string, manifests.Asset) (io.ReadCloser, error)) error {
	folder := filepath.Join(s.assets, skill.Name)
	held, _ := os.ReadDir(folder)
	for _, entry := range held {
		if !slices.Contains(skill.wanted(saved), entry.Name()) {
			os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	for _, name := range skill.Lacks(saved) {
		unchecked := filepath.Join(s.installed, rand.Text())
		err := errors.Join(os.MkdirAll(s.installed, 0o755), os.MkdirAll(folder, 0o755))
		if err == nil {
			err = fetchAsset(unchecked, name, skill.Manifest.Assets[name], download)
		}
		if err == nil {
			err = errors.Join(os.Rename(unchecked, filepath.Join(folder, name)), layout.SyncFolder(folder))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Drop removes all that Bring has brought for a skill.
func (s *Shelf) Drop(skill *Skill) error { return os.RemoveAll(filepath.Join(s.assets, skill.Name)) }
