package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
)

func FuzzAnchoringChangesOnlyTheWorkdir(f *testing.F) {
	f.Add("name = 'a'\r\nworkdir = \".\" # here\n[env]\nworkdir = 'b'")
	f.Fuzz(func(t *testing.T, text string) {
		var before, after map[string]any
		anchored := string(anchorWorkdir([]byte(text), "/srv/a"))
		if toml.Unmarshal([]byte(text), &before) != nil || toml.Unmarshal([]byte(anchored), &after) != nil {
			t.Skip()
		}
		for key, value := range before {
			if written, isText := value.(string); isText && strings.EqualFold(key, "workdir") && after[key] == filepath.Join("/srv/a", written) {
				before[key] = after[key]
			}
		}
		was, _ := toml.Marshal(before)
		is, _ := toml.Marshal(after)
		if diff := cmp.Diff(string(was), string(is)); diff != "" || strings.Count(anchored, "\n") != strings.Count(text, "\n") {
			t.Errorf("it became %q:\n%s", anchored, diff)
		}
	})
}
