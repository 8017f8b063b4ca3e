package author

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/semver"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/packages"
)

const (
	maxFrontMatter = 16 << 10
	maxSummary     = 200
)

var frontMatter = regexp.MustCompile(`(?ms)\A\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)`)

// skillMD returns the name of the source's SKILL.md, if it has that in place of a manifest. It is
// the one file of a skill in the Agent Skills format: some YAML, and then Markdown.
func (s Source) skillMD() string {
	for _, name := range []string{"SKILL.md", "skill.md", "Skill.md", "SKILL.MD"} {
		if exists(s.Folder, name) && !exists(s.Folder, layout.SkillManifest) {
			return name
		}
	}
	return ""
}

// readSkillMD makes a skill with instructions and no permissions.
func (s Source) readSkillMD(name string) (packages.Files, error) {
	text, err := packages.ReadFile(s.Folder, name, manifests.MaxSize+1)
	if err != nil {
		return nil, err
	}
	files, err := convertSkillMD(text, filepath.Base(s.Folder))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(s.Folder, name), err)
	}
	return files, nil
}

func convertSkillMD(content []byte, folderName string) (packages.Files, error) {
	text, err := manifests.Text(content)
	if err != nil {
		return nil, err
	}
	parts := frontMatter.FindStringSubmatch(text)
	if parts == nil {
		return nil, errors.New("it does not open with its name and description between two lines of ---; add those")
	} else if len(parts[1]) > maxFrontMatter {
		return nil, fmt.Errorf("the part between its lines of --- is over the limit of %d KiB; shorten it", maxFrontMatter>>10)
	}
	// Only these fields are decoded, so no alias is ever expanded into more than one string.
	var front struct {
		Name, Description string
		Metadata          yaml.Node
	}
	// The blank line stands for the opening one, so that a fault's line number is the file's.
	if err := yaml.Unmarshal([]byte("\n"+parts[1]), &front); err != nil {
		return nil, fmt.Errorf("%.200s; write each field like name: text, with quotes around text that has a colon", plainLine(err.Error()))
	}
	name, summary := cmp.Or(strings.TrimSpace(front.Name), folderName), plainLine(front.Description)
	if err := manifests.CheckSkillName(name); err != nil {
		return nil, fmt.Errorf("name: %w", err)
	} else if summary == "" {
		return nil, errors.New("it has no description; add one that says what the skill is for")
	}
	manifest, err := toml.Marshal(map[string]string{"name": name, "version": versionIn(front.Metadata), "summary": cut(summary, maxSummary)})
	instructions := strings.TrimSpace(front.Description) + "\n\n" + strings.Trim(parts[2], "\n")
	return packages.Files{layout.SkillManifest: manifest, layout.SkillInstructions: []byte(strings.TrimSpace(instructions) + "\n")}, err
}

// versionIn also takes "1.2" and "v1.2.0", as people write them there.
func versionIn(metadata yaml.Node) string {
	for i := 0; metadata.Kind == yaml.MappingNode && i+1 < len(metadata.Content); i += 2 {
		if key, value := metadata.Content[i], metadata.Content[i+1]; key.Value == "version" && value.Kind == yaml.ScalarNode {
			return cmp.Or(semver.Canonical("v"+strings.TrimPrefix(value.Value, "v")), "v0.0.0")[1:]
		}
	}
	return "0.0.0"
}

// plainLine puts text on one line, without what could move or hide other text.
func plainLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !manifests.IsLine(string(r)) }), " ")
}

// cut shortens a line to at most the given number of characters, at a space if one is near.
func cut(line string, most int) string {
	runes := []rune(line)
	if len(runes) <= most {
		return line
	}
	line = string(runes[:most-1])
	if space := strings.LastIndexByte(line, ' '); space > len(line)/2 {
		line = line[:space]
	}
	return line + "…"
}
