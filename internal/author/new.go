package author

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/packages"
)

// Languages are those that a new skill can be in.
var Languages = []string{"go", "rust"}

//go:embed all:templates
var templates embed.FS

// New makes a working skill, named after its folder. It changes no file that is there.
func New(folder, language string, release layout.Release) error {
	top, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	name := filepath.Base(top)
	if err := manifests.CheckSkillName(name); err != nil {
		return fmt.Errorf("a skill is named after its folder, and %w", err)
	} else if exists(release.Skills(), name) {
		return fmt.Errorf("a skill is named after its folder, and one that comes with Aromba is named %s; choose another name", name)
	}
	files := packages.Files{}
	for _, part := range []string{"all", language} {
		for file, content := range filesIn(templates, "templates/"+part) {
			files[strings.TrimSuffix(file, ".tmpl")] = bytes.ReplaceAll(content, []byte("{{name}}"), []byte(name))
		}
	}
	if !underWorkspace(top) {
		delete(files, "go.work")
	}
	for file, content := range sdkFor(language) {
		files[path.Join(SDKFolder, file)] = content
	}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if first, _, _ := strings.Cut(file, "/"); exists(top, first) {
			return fmt.Errorf("there is already a %s, so nothing was made; name a new folder", filepath.Join(folder, first))
		}
	}
	for file, content := range files {
		file = filepath.Join(top, file)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		} else if err := create(file, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// underWorkspace reports whether a go.work lies above, which would have the go command ignore a new module.
func underWorkspace(folder string) bool {
	above := filepath.Dir(folder)
	return above != folder && (exists(above, "go.work") || underWorkspace(above))
}

// filesIn returns the files under a folder, by their paths from it.
func filesIn(tree fs.FS, folder string) packages.Files {
	files := packages.Files{}
	fs.WalkDir(tree, folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(name, folder+"/")], err = fs.ReadFile(tree, name)
		}
		return err
	})
	return files
}
