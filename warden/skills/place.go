package skills

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/integrity"
	"aromba/warden/packages"
	"aromba/warden/state"
)

// sumsOf lists the SHA-256 of each file and asset, as sha256sum would.
func sumsOf(files packages.Files, assets map[string]manifests.Asset) (sums []byte) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sums = fmt.Appendf(sums, "%s  %s\n", integrity.Sum(files[name]), name)
	}
	for _, name := range slices.Sorted(maps.Keys(assets)) {
		sums = fmt.Appendf(sums, "%s  %s\n", assets[name].SHA256, path.Join(layout.SkillAssets, name))
	}
	return sums
}

// NewCopy names the copy that Place will make of a skill.
func NewCopy(files packages.Files, manifest *manifests.Skill) state.Copy {
	return state.Copy{Folder: manifest.Name + "-" + strings.ToLower(rand.Text()[:10]), Version: manifest.Version, Sums: integrity.Sum(sumsOf(files, manifest.Assets))}
}

// Place writes a copy to disk, where it counts for nothing until the state names it. After a
// failure, Sweep removes what there is of it. An asset that the skill before it has is not downloaded again.
func (s *Shelf) Place(placed state.Copy, files packages.Files, assets map[string]manifests.Asset, before *Skill, download func(string, manifests.Asset) (io.ReadCloser, error)) error {
	folder := filepath.Join(s.installed, placed.Folder)
	folders := []string{s.installed, folder}
	in := func(name string) string {
		if parent := filepath.Dir(filepath.Join(folder, name)); !slices.Contains(folders, parent) {
			folders = append(folders, parent)
		}
		os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755) // a failure shows in the write
		return filepath.Join(folder, name)
	}
	for _, name := range slices.Sorted(maps.Keys(assets)) {
		target := in(path.Join(layout.SkillAssets, name))
		if held := before.assetLike(assets[name]); held != "" && os.Link(held, target) == nil {
			continue
		}
		if err := fetchAsset(target, name, assets[name], download); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := write(in(name), bytes.NewReader(content), 0o444); err != nil {
			return err
		}
	}
	err := write(in(layout.SkillSums), bytes.NewReader(sumsOf(files, assets)), 0o444)
	for _, folder := range folders {
		err = errors.Join(err, layout.SyncFolder(folder))
	}
	return err
}

// assetLike returns the path of the skill's asset with the same content, if it has one.
func (s *Skill) assetLike(asset manifests.Asset) string {
	if s == nil || s.Contents == nil {
		return ""
	}
	for name, held := range s.Manifest.Assets {
		if held.SHA256 == asset.SHA256 && held.Size == asset.Size && s.Verify() == nil {
			return filepath.Join(s.AssetsFolder(), name)
		}
	}
	return ""
}

func fetchAsset(target, name string, asset manifests.Asset, download func(string, manifests.Asset) (io.ReadCloser, error)) error {
	source, err := download(name, asset)
	if err == nil {
		err = writeAsset(target, source, asset)
		source.Close()
	}
	if err != nil {
		return fmt.Errorf("its asset %s: %w", name, err)
	}
	return nil
}

func writeAsset(target string, source io.Reader, asset manifests.Asset) error {
	hash, capped := sha256.New(), &io.LimitedReader{R: source, N: asset.Size + 1}
	// An asset may be a program for the skill's scripts, which run it in a cage.
	if err := write(target, io.TeeReader(capped, hash), 0o555); err != nil {
		return err
	}
	switch got := fmt.Sprintf("%x", hash.Sum(nil)); {
	case capped.N == 0:
		return wire.Errorf(wire.Refused, "it is larger than the %d bytes in the manifest; tell the skill's author", asset.Size)
	case capped.N > 1:
		return wire.Errorf(wire.Failed, "the download ended after %d of the %d bytes in the manifest; try again", asset.Size+1-capped.N, asset.Size)
	case got != asset.SHA256:
		return wire.Errorf(wire.Refused, "its SHA-256 is %s, not the one in the manifest; tell the skill's author", got)
	}
	return nil
}

func write(target string, source io.Reader, mode os.FileMode) error {
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Sync(), file.Close())
}
