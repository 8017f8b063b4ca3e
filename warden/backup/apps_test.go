package backup

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"aromba/internal/testbed"
)

func TestManifestsAreAddedAndNonePassesForRoots(t *testing.T) {
	old, home := newHome(t, "old", nil), newHome(t, "new", nil)
	for _, name := range []string{"shop.toml", "blog.toml", "dashboard.toml", "notes.txt"} {
		testbed.Write(t, old.AppManifests(), name, "old")
	}
	testbed.Write(t, home.AppManifests(), "blog.toml", "new")
	testbed.Must(t, os.Symlink(old.SecretsFile(), old.AppManifest("planted")))

	restored, err := into(home).Run(t.Context(), bytes.NewReader(packed(t, old)))
	testbed.Must(t, err)
	here, _ := os.ReadDir(home.AppManifests())
	if found := files(t, home); found[top.AppManifest("shop")] != "old" || found[top.AppManifest("blog")] != "new" || len(here) != 2 {
		t.Errorf("the shared folder has %v", here)
	}
	if info, err := os.Stat(home.AppManifest("shop")); err != nil || info.Mode() != 0o660 || !slices.Equal(restored.Apps, []string{"blog", "shop"}) {
		t.Errorf("got %v, %v and %q", info, err, restored.Apps)
	}
}
