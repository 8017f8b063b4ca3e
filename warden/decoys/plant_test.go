package decoys

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/warden/policy"
)

func newHome(t *testing.T) string {
	testbed.NeedRoot(t)
	home := testbed.Folder(t)
	testbed.Write(t, home, "etc/hostname", "shop")
	testbed.Write(t, home, "var/log/syslog", "")
	return home
}

func tree(home string) (names []string) {
	fs.WalkDir(os.DirFS(home), ".", func(name string, _ fs.DirEntry, _ error) error {
		names = append(names, name)
		return nil
	})
	return names
}

func TestRemovingLeavesWhatWasThere(t *testing.T) {
	for _, own := range []string{"etc/other", "root/.aws/credentials", "var/www/html/index.html"} {
		home := newHome(t)
		file, before := testbed.Write(t, home, own, "mine"), tree(home)
		first, second := Plant(layout.Home(home)), Plant(layout.Home(home))
		if len(first) != 3 || len(second) != 3 {
			t.Fatalf("%d and %d were planted", len(first), len(second))
		}
		for i, decoy := range first {
			content, err := os.ReadFile(decoy.Path)
			if other, _ := os.ReadFile(second[i].Path); err != nil || string(content) == string(other) || !strings.HasPrefix(decoy.Path, home+"/") {
				t.Errorf("%s is not new, or not in the home: %v", decoy.Path, err)
			}
			if standing := policy.New(nil).Path(decoy.Path, false); standing != policy.Secret && standing != policy.SecretName {
				t.Errorf("a copy of %s would be %s", decoy.Path, standing)
			}
		}
		testbed.Must(t, second.Remove(), first.Remove(), first.Remove())
		if content, _ := os.ReadFile(file); string(content) != "mine" || !cmp.Equal(before, tree(home)) {
			t.Errorf("%s holds %q, and %s", own, content, cmp.Diff(before, tree(home)))
		}
	}
}

func TestWhatHasBecomeAnothersStays(t *testing.T) {
	home := newHome(t)
	planted := Plant(layout.Home(home))
	edited, beside := planted[0].Path, testbed.Write(t, home, "var/www/html/index.html", "")
	testbed.Must(t, os.WriteFile(edited, make([]byte, planted[0].Size), 0))
	if planted.HidesPath(edited) || planted.HidesPath(filepath.Dir(edited)) || planted.HidesPath(home+"/var/www") {
		t.Error("another's file is hidden")
	}
	// A link now stands for the folder, and leads to a copy.
	folder, moved := filepath.Dir(planted[1].Path), home+"/moved"
	testbed.Must(t, os.Rename(folder, moved), os.Symlink(moved, folder), planted.Remove())
	for _, path := range []string{edited, beside, planted[1].Path} {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
	if _, err := os.Stat(filepath.Dir(planted[2].Path)); err == nil {
		t.Error("the key's folder is left")
	}
}

func TestNoLinkIsFollowedAndNoWorkTreeEntered(t *testing.T) {
	const ada = 4711
	home, outside := newHome(t), testbed.Folder(t)
	testbed.Write(t, home, "root/.git/HEAD", "")
	testbed.Write(t, home, "etc/.git", "gitdir: elsewhere")
	testbed.Must(t, os.MkdirAll(home+"/home/abe", 0o755), os.Symlink(outside, home+"/home/abe/.aws"), os.Symlink(outside, home+"/home/ace"),
		os.Mkdir(home+"/home/ada", 0o755), os.Chown(home+"/home/ada", ada, ada), os.Symlink(outside, home+"/var/www"))
	planted := Plant(layout.Home(home))
	if len(planted) != 1 || filepath.Dir(planted[0].Path) != home+"/home/ada/.aws" || len(tree(outside)) != 1 {
		t.Fatalf("planted %+v, and outside are %q", planted, tree(outside))
	}
	testbed.As(t, ada, func() {
		if err := os.WriteFile(home+"/home/ada/.aws/credentials", nil, 0o600); err != nil {
			t.Errorf("the home's owner cannot set up AWS: %v", err)
		}
	})

	inside := filepath.Join(home, "root/private")
	testbed.Write(t, inside, "etc/hostname", "")
	if planted := Plant(layout.Home(inside)); len(planted) > 0 {
		t.Errorf("a home in a work tree got %+v", planted)
	}
}

func TestACopyIsHiddenToo(t *testing.T) {
	home, backup := newHome(t), testbed.Folder(t)
	planted := Plant(layout.Home(home))
	testbed.Must(t, exec.Command("cp", "-a", home+"/.", backup).Run())
	var shown []string
	for _, name := range tree(backup) {
		if !planted.HidesPath(filepath.Join(backup, name)) {
			shown = append(shown, name)
		}
	}
	if diff := cmp.Diff([]string{".", "etc", "etc/hostname", "var", "var/log", "var/log/syslog"}, shown); diff != "" {
		t.Error(diff)
	}
}
