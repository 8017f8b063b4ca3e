package policy

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func TestRender(t *testing.T) {
	var page struct {
		Allow []struct {
			Command string
			Forced  []string
		}
		Deny    []struct{ Because string }
		Action  []struct{ Command string }
		Values  map[string]string
		Secrets struct{ Places, Names []string }
	}
	text := Render()
	if err := toml.Unmarshal([]byte(text), &page); err != nil {
		t.Fatal(err)
	}
	if len(page.Allow) != len(allowed) || len(page.Deny) < len(denied) {
		t.Fatalf("%d allowed and %d denied rows", len(page.Allow), len(page.Deny))
	}
	if !slices.EqualFunc(page.Action, actionTable, func(row struct{ Command string }, f actionForm) bool { return row.Command == f.command }) {
		t.Errorf("actions came out as %q", page.Action)
	}
	for i, f := range allowed {
		if row := page.Allow[i]; row.Command != f.name || !slices.Equal(row.Forced, f.forced) {
			t.Errorf("%s came out as %q", f.name, row)
		}
	}
	for name, kind := range kinds {
		if page.Values[name] != kind.pattern {
			t.Errorf("%s came out as %q", name, page.Values[name])
		}
	}
	if !slices.Equal(page.Secrets.Places, secretPlaces.patterns) || !slices.Equal(page.Secrets.Names, secretNames) {
		t.Errorf("secrets came out as %q", page.Secrets)
	}
	if Render() != text {
		t.Error("two renderings differ")
	}
}

var update = flag.Bool("update", false, "rewrite the policy in SECURITY.md")

func TestSecurityPageHoldsThePolicy(t *testing.T) {
	const path, opening = "../../SECURITY.md", "```toml\n"
	page, err := os.ReadFile(path)
	before, rest, _ := strings.Cut(string(page), opening)
	shown, after, found := strings.Cut(rest, "```\n")
	for _, promise := range []string{"No outside review has been done", "## Reporting a fault", "Every security fix is named in the [changelog]",
		"holds the tool permissions of every skill that is on", "so it gets that app, its secrets"} {
		if !strings.Contains(strings.Join(strings.Fields(before), " "), promise) {
			t.Errorf("SECURITY.md no longer says %q", promise)
		}
	}
	switch {
	case err != nil || !found:
		t.Fatalf("SECURITY.md has no policy: %v", err)
	case *update:
		if err := os.WriteFile(path, []byte(before+opening+Render()+"```\n"+after), 0o644); err != nil {
			t.Fatal(err)
		}
	case shown != Render():
		t.Error("the policy in SECURITY.md is not the Warden's; run: go test ./warden/policy -run SecurityPage -update")
	}
}
