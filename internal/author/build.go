package author

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/packages"
)

// A Built is a skill that has passed the checks that installing makes on its files.
type Built struct {
	*packages.Contents
	Files packages.Files
	// made has those of the files that a toolchain made.
	made packages.Files
}

// Build makes skill.wasm and tools.json, if the skill has code, and writes them into its folder.
func (s Source) Build(ctx context.Context) (*Built, error) { return s.build(ctx, nil, nil) }

// Refresh is Build that keeps the folder's module if that claims to be up to date. It is quicker,
// but not for signing: anyone can make the claim.
func (s Source) Refresh(ctx context.Context) (*Built, error) {
	earlier, _ := packages.ReadFile(s.Folder, layout.SkillModule, packages.MaxModule)
	return s.build(ctx, earlier, nil)
}

// Sketch is a quicker build that writes nothing and keeps the last one's tools.json, since listing
// the tools takes a second, native build. [Source.Finish] completes it.
func (s Source) Sketch(ctx context.Context, last *Built) (*Built, error) {
	made, err := s.runToolchain(ctx, last.made[layout.SkillModule], only(last.made, layout.SkillOffer))
	if err != nil {
		return nil, err
	}
	built, err := s.check(made)
	if err != nil && last.made[layout.SkillOffer] != nil {
		return s.Finish(ctx, &Built{made: made}) // the fault may be the old listing's
	}
	return built, err
}

// Finish is Build with the module of a sketch.
func (s Source) Finish(ctx context.Context, sketch *Built) (*Built, error) {
	return s.build(ctx, nil, only(sketch.made, layout.SkillModule))
}

func (s Source) build(ctx context.Context, earlier []byte, ready packages.Files) (*Built, error) {
	made, err := s.runToolchain(ctx, earlier, ready)
	if err != nil {
		return nil, err
	}
	built, err := s.check(made)
	if err == nil && len(made) > 0 {
		err = save(s.Folder, made)
	}
	return built, err
}

func only(files packages.Files, name string) packages.Files { return packages.Files{name: files[name]} }

// runToolchain makes each file of the skill's language that is not ready, side by side.
// If earlier is the module of an earlier build, it spares the linking when nothing has changed.
func (s Source) runToolchain(ctx context.Context, earlier []byte, ready packages.Files) (packages.Files, error) {
	language := s.language()
	made := packages.Files{}
	if language.module == nil {
		return made, nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	module, listing := ready[layout.SkillModule], ready[layout.SkillOffer]
	listed := make(chan error, 1)
	go func() {
		var err error
		if listing == nil && language.listing != nil {
			listing, err = run(toolchain(ctx, s.Folder, language.listing...))
		}
		listed <- err
	}()
	var err error
	if module == nil {
		module, err = s.compile(ctx, language, earlier)
	}
	if err != nil {
		stop()
		<-listed
		return nil, err
	}
	err = <-listed
	made[layout.SkillModule] = module
	if language.listing != nil {
		made[layout.SkillOffer] = listing
	}
	return made, err
}

func (s Source) compile(ctx context.Context, language language, earlier []byte) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "aromba-module-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	output := filepath.Join(scratch, layout.SkillModule)
	if earlier != nil {
		if err := os.WriteFile(output, earlier, 0o644); err != nil {
			return nil, err
		}
	}
	if err := language.module(ctx, s.Folder, output); err != nil {
		return nil, err
	}
	return os.ReadFile(output)
}

func (s Source) check(made packages.Files) (*Built, error) {
	files, err := s.read(slices.Collect(maps.Keys(made))...)
	if err != nil {
		return nil, err
	}
	maps.Copy(files, made)
	if _, listed := files[layout.SkillOffer]; !listed && files[layout.SkillModule] != nil {
		return nil, fmt.Errorf("%s has no %s; write one that lists its module's tools", s.Folder, layout.SkillOffer)
	}
	contents, err := packages.Check(files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Folder, err)
	}
	return &Built{contents, files, made}, nil
}

// LeftOut lists what lies among the scripts and chores, and was not taken for one.
func (s Source) LeftOut(built *Built) (paths []string) {
	for _, folder := range []string{layout.SkillScripts, layout.SkillChores} {
		entries, _ := os.ReadDir(filepath.Join(s.Folder, folder))
		for _, entry := range entries {
			if path := folder + "/" + entry.Name(); built.Files[path] == nil && entry.Name()[0] != '.' && s.skillMD() == "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Renumber gives the skill's files another version, and leaves its folder as it is.
func (b *Built) Renumber(version string) (packages.Files, error) {
	var manifest map[string]any
	text, err := manifests.Text(b.Files[layout.SkillManifest])
	if err = cmp.Or(err, toml.Unmarshal([]byte(text), &manifest)); err != nil {
		return nil, err
	}
	maps.DeleteFunc(manifest, func(key string, _ any) bool { return strings.EqualFold(key, "version") })
	manifest["version"] = version
	files := maps.Clone(b.Files)
	files[layout.SkillManifest], err = toml.Marshal(manifest)
	return files, err
}

// Test runs the skill's own tests natively.
func (s Source) Test(ctx context.Context, stdout, stderr io.Writer) error {
	words := s.language().test
	if words == nil {
		return fmt.Errorf("%s has no Go or Rust to test; try its tools with \"aromba skill call %[1]s/ TOOL\"", s.Folder)
	}
	command := toolchain(ctx, s.Folder, words...)
	command.Stdout, command.Stderr = stdout, stderr
	if err := command.Start(); err != nil {
		return err
	} else if command.Wait() != nil {
		return fmt.Errorf("the tests of %s failed; see what they printed", s.Folder)
	}
	return nil
}
