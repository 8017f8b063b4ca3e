package author

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/internal/wire"
	"aromba/warden/packages"
)

// Bundle builds each skill in the folder sources into a release, and drops any other skill from that.
// The folder internal holds the code that they share. It writes nothing beside the sources.
func Bundle(ctx context.Context, sources string, release layout.Release) error {
	entries, err := os.ReadDir(sources)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "internal" {
			if err := bundle(ctx, filepath.Join(sources, entry.Name()), filepath.Join(release.Skills(), entry.Name())); err != nil {
				return err
			}
		}
	}
	bundled, _ := os.ReadDir(release.Skills())
	for _, skill := range bundled {
		if folder := filepath.Join(release.Skills(), skill.Name()); !exists(sources, skill.Name()) && exists(folder, layout.SkillSums) {
			if err := os.RemoveAll(folder); err != nil {
				return err
			}
		}
	}
	return nil
}

func bundle(ctx context.Context, folder, into string) error {
	source, err := Open(folder)
	if err != nil {
		return err
	}
	// A listing is made from the same source as the module, so it stands for as long as that does.
	last := intact(into, layout.SkillModule, layout.SkillOffer)
	made, err := source.runToolchain(ctx, last[layout.SkillModule], only(last, layout.SkillOffer))
	if err == nil && last[layout.SkillOffer] != nil && !bytes.Equal(made[layout.SkillModule], last[layout.SkillModule]) {
		made, err = source.runToolchain(ctx, nil, only(made, layout.SkillModule))
	}
	if err != nil {
		return err
	}
	built, err := source.check(made)
	if err != nil {
		return err
	}
	if built.Manifest.Name != filepath.Base(folder) {
		return fmt.Errorf("%s names the skill %s; give it and its folder the same name",
			filepath.Join(folder, layout.SkillManifest), built.Manifest.Name)
	}
	return mirrorWithSums(into, built.Files)
}

// AddVoice names a publisher's assets in the manifest of a release's voice skill, which has no other file.
func AddVoice(to layout.Release, voice release.Voice, architecture string) error {
	folder := filepath.Join(to.Skills(), wire.VoiceSkill)
	manifest, err := os.ReadFile(filepath.Join(folder, layout.SkillManifest))
	if err == nil {
		manifest, err = voice.AddTo(manifest, architecture)
	}
	if err != nil {
		return err
	}
	return mirrorWithSums(folder, packages.Files{layout.SkillManifest: manifest})
}

func mirrorWithSums(into string, files packages.Files) error {
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sums = append(sums, sumLine(name, files[name])...)
	}
	files[layout.SkillSums] = sums
	return mirror(into, files)
}

func sumLine(name string, content []byte) []byte {
	return fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(content), name)
}

// intact returns those of a bundled skill's named files that are as they were built.
func intact(folder string, names ...string) packages.Files {
	files := packages.Files{}
	sums, _ := os.ReadFile(filepath.Join(folder, layout.SkillSums))
	for _, name := range names {
		if content, err := os.ReadFile(filepath.Join(folder, name)); err == nil && bytes.Contains(sums, sumLine(name, content)) {
			files[name] = content
		}
	}
	return files
}
