package skills

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/packages"
	"aromba/warden/state"
)

const (
	manifest = "name = 'sample'\nversion = '1.0.0'\nsummary = 'A sample'\n"
	tool     = `{"name":"hello","input":{"type":"object"}}`
)

// shelve puts a skill on a new shelf, with some of its files replaced.
func shelve(t *testing.T, replaced map[string]string) (shelf *Shelf, folder string) {
	files := map[string]string{layout.SkillManifest: manifest, layout.SkillModule: "module", layout.SkillOffer: `{"abi":1,"tools":[` + tool + `]}`}
	maps.Copy(files, replaced)
	folder, sums := t.TempDir()+"/sample", ""
	for name, content := range files {
		testbed.Write(t, folder, name, content)
		sums += fmt.Sprintf("%x *%s\n", sha256.Sum256([]byte(content)), name)
	}
	testbed.Write(t, folder, layout.SkillSums, sums)
	return NewShelf(filepath.Dir(folder), t.TempDir(), t.TempDir()), folder
}

func grantOf(t *testing.T, shelf *Shelf, saved state.Skill) (*Grant, error) {
	t.Helper()
	skill, err := shelf.Get("sample", state.Copy{})
	testbed.Must(t, err)
	return skill.Grant(saved)
}

func TestAChangedByteIsRefused(t *testing.T) {
	for _, name := range []string{layout.SkillSums, layout.SkillManifest, layout.SkillOffer, layout.SkillModule} {
		shelf, folder := shelve(t, nil)
		grant, err := grantOf(t, shelf, state.Skill{})
		path := filepath.Join(folder, name)
		original, readError := os.ReadFile(path)
		info, statError := os.Stat(path)
		testbed.Must(t, err, readError, statError)

		// Its size and its time of modification stay the same.
		testbed.Await(t, "the clock of files has moved on", func() bool {
			testbed.Write(t, folder, name, "X"+string(original[1:]))
			testbed.Must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
			changed, _ := os.Stat(path)
			return fmt.Sprint(changed.Sys()) != fmt.Sprint(info.Sys())
		})
		_, err = grantOf(t, shelf, state.Skill{})
		testbed.Has(t, fmt.Sprint(err), "is not the file that it came with")
		if _, err := grant.Module(); (err != nil) != (name == layout.SkillModule) {
			t.Errorf("after %s changed, an earlier grant's module gave %v", name, err)
		}

		testbed.Must(t, os.Remove(path))
		_, err = grantOf(t, shelf, state.Skill{})
		testbed.Has(t, fmt.Sprint(err), name, "install it again")

		testbed.Write(t, folder, name, string(original))
		_, err = grantOf(t, shelf, state.Skill{})
		testbed.Must(t, err)
	}
}

func TestAFailureToReadIsNotRemembered(t *testing.T) {
	shelf, _ := shelve(t, nil)
	var limit unix.Rlimit
	testbed.Must(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit), unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Max: limit.Max}))
	_, starved := grantOf(t, shelf, state.Skill{})
	testbed.Must(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &limit))
	if _, err := grantOf(t, shelf, state.Skill{}); starved == nil || err != nil {
		t.Errorf("got %v without descriptors, and then %v", starved, err)
	}
}

func TestFaultySkills(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{layout.SkillManifest, manifest + "root = true", "skill.toml: line 4"},
		{layout.SkillManifest, strings.Replace(manifest, "sample", "system", 1), "make them the same"},
		{layout.SkillManifest, manifest + "permissions.commands = ['rm']", "not on the allow list"},
		{layout.SkillOffer, `{"abi":1,"root":true}`, "tools.json: it is not a list of tools"},
		{layout.SkillOffer, `{"abi":2}`, "built for ABI 2"},
		{layout.SkillOffer, `{"abi":1,"tools":[` + tool + `,` + tool + `]}`, "share a name"},
		{layout.SkillOffer, `{"abi":1,"tools":[{"name":"hello","input":7}]}`, "JSON Schema of an object"},
		{layout.SkillOffer, `{"abi":1,"commands":[{"name":"a b"}]}`, "is not a name"},
		{layout.SkillOffer, `{"abi":1,"commands":[{"name":"a","summary":"\n/fence"}]}`, "control character"},
		{layout.SkillOffer, strings.Repeat(" ", int(packages.MaxSize(layout.SkillOffer))+1), "over the limit"},
	} {
		shelf, _ := shelve(t, map[string]string{c.file: c.content})
		described := shelf.All(nil)[0].Describe(state.Skill{})
		if testbed.Has(t, described.Why, c.want); described.On || described.Offer.Tools != nil {
			t.Errorf("it is still offered: %+v", described)
		}
	}
	shelf, _ := shelve(t, nil)
	for _, name := range []string{"absent", "sample/../sample", "sample/", ""} {
		if _, err := shelf.Get(name, state.Copy{}); !errors.Is(err, wire.Missing) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestGrant(t *testing.T) {
	shelf, _ := shelve(t, map[string]string{layout.SkillManifest: manifest + `
		permissions = {reads = ["/srv/app"], writes = ["/srv/cache"], commands = ["docker ps", "systemctl"]}
		settings = {folders = {kind = "path", many = true}, note = {kind = "text"}}`})
	grant, err := grantOf(t, shelf, state.Skill{Settings: map[string][]string{"folders": {"/srv/more"}, "note": {"/srv/note"}, "dropped": {"/srv/old"}}})
	testbed.Must(t, err, grant.Reads("/srv/app/a"), grant.Reads("/srv/more"), grant.Runs("docker ps"), grant.Runs("systemctl status"))
	for _, place := range []string{"/srv", "/srv/apple", "/srv/cache", "/srv/note", "/srv/old"} {
		testbed.Has(t, fmt.Sprint(grant.Reads(place)), `reads = ["`+place+`"]`, "aromba skill set sample folders --add")
	}
	testbed.Has(t, fmt.Sprint(grant.Runs("docker logs")), `commands = ["docker logs"]`)
	for crashes, want := range map[int]string{0: "is off;", MaxCrashes: "brought the Worker down"} {
		_, err := grantOf(t, shelf, state.Skill{Off: true, Crashes: crashes})
		testbed.Has(t, fmt.Sprint(err), want, "aromba skill on sample")
	}
}

func TestOnlyTheOwnersLinksMoveAGrant(t *testing.T) {
	testbed.NeedRoot(t)
	for name, c := range map[string]struct {
		folder   string
		mode     uint32
		owner    int
		followed bool
	}{
		"all is root's":                {"a/b", 0o755, 0, true},
		"a sticky folder above":        {"a", 0o1777, 0, true},
		"in another's folder":          {"a/b", 0o755, 4242, false},
		"in a group's folder":          {"a/b", 0o775, 0, false},
		"in a sticky folder":           {"a/b", 0o1777, 0, false},
		"under another's folder":       {"a", 0o755, 4242, false},
		"leading on through another's": {"via", 0o755, 4242, false},
	} {
		top := testbed.Folder(t)
		testbed.Must(t, os.MkdirAll(top+"/a/b", 0o755), os.Mkdir(top+"/via", 0o755),
			os.Symlink("../../via/next", top+"/a/b/logs"), os.Symlink(top+"/disk", top+"/via/next"), os.Symlink("loop", top+"/loop"),
			os.Chown(top+"/"+c.folder, c.owner, 0), unix.Chmod(top+"/"+c.folder, c.mode))
		shelf, _ := shelve(t, map[string]string{layout.SkillManifest: manifest + fmt.Sprintf("permissions.reads = [%q, %q]", top+"/loop", top+"/a/b/logs/app")})
		grant, err := grantOf(t, shelf, state.Skill{})
		testbed.Must(t, err)
		if err := grant.Reads(top + "/disk/app/log"); (err == nil) != c.followed || grant.Reads(top+"/disk/other") == nil {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
