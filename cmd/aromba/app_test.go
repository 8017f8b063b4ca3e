package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"aromba/internal/testbed"
)

// The manifests here name no folder, since a test may make none where apps lie.
func TestAManifestIsSharedOnlyForAsLongAsItIsUsed(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	refused := func(want string, words ...string) {
		t.Helper()
		said, status := bed.Try("", append([]string{"app"}, words...)...)
		if testbed.Has(t, said, want); status == 0 {
			t.Errorf("%q ended well", words)
		}
	}
	const manifest = "\ufeffname = 'queue'\r\ncommand = 'sleep 1d'\r\n"
	file := testbed.Write(t, bed.Folder, "app.toml", manifest)
	testbed.Has(t, bed.Run("", "app", "check", bed.Folder), "queue is good")
	elsewhere := testbed.Write(t, bed.Folder, "elsewhere.toml", "name = 'shop'\nworkdir = '/srv/no-such-shop'\nenv_file = '.env'\nroutes = [{path = '/', static = 'public'}]\n")
	testbed.Has(t, bed.Run("", "app", "check", elsewhere), "shop is good", "no /srv/no-such-shop here", "no /srv/no-such-shop/.env here")
	refused("bad.toml: line 3: workdir: "+bed.Folder+"/site is outside", "check", testbed.Write(t, bed.Folder, "bad.toml", "name = 'a'\n\nWorkdir = 'site' # here\n"))
	refused("line 3: port", "check", testbed.Write(t, bed.Folder, "bad.toml", "workdir = '.'\nname = 'a'\nport = 80\n"))
	refused("aromba app init", "check", t.TempDir())
	refused("not running", "apply", file)

	shared := bed.Start().Home.AppManifest("queue")
	if info, err := os.Stat(filepath.Dir(shared)); err != nil || info.Mode() != os.ModeDir|os.ModeSetgid|0o770 || int(info.Sys().(*syscall.Stat_t).Gid) != testbed.Owner(t, bed.Home.DashboardData()) {
		t.Errorf("the shared folder is %+v: %v", info, err)
	}
	testbed.Has(t, bed.Run("", "app", "plan", file), "+ExecStart=", "sleep 1d")
	refused("a private instance", "apply", file)
	testbed.Has(t, bed.Run("", "app", "list"), "There are no apps")

	// What the dashboard wrote must not come back as root's.
	testbed.Must(t, os.Chown(testbed.Write(t, "/", shared, strings.ReplaceAll(manifest, "1d", "2d")), 60706, -1))
	testbed.Has(t, bed.Run("", "app", "plan", file), "sleep 1d")
	refused("a private instance", "apply", shared)
	if testbed.Has(t, bed.Run("", "app", "plan", "queue"), "sleep 2d"); testbed.Owner(t, shared) != 60706 {
		t.Error("the manifest has changed hands")
	}

	private := testbed.Write(t, bed.Folder, "private", "name = 'queue'\nhush = 1\n")
	testbed.Must(t, os.Remove(shared), os.Symlink(private, shared))
	refused("not a plain file", "check", "queue")
	bed.Run("", "app", "plan", file)
	if content, _ := os.ReadFile(shared); !strings.Contains(string(content), "hush") {
		t.Errorf("the link, or what it leads to, now has %q", content)
	}

	testbed.Must(t, os.Chmod(file, 0o666))
	refused("an app may have changed it", "apply", file)
	said, _ := bed.Try("", "app", "secret", "queue", "KEY=hush")
	testbed.HasNot(t, said, "hush")
	refused("private instance", "dns")
}
