package chore

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

// findsNothing runs a script whose commands may fail, and then searches all that it can see in
// the folders. The plain file shows that the search works.
func (y *yard) findsNothing(script, folders string) Outcome {
	y.t.Helper()
	outcome := y.run(fmt.Sprintf("{ %s\n} > $HOME/read 2>/dev/null; grep -Rls %s $HOME/read %s; cat $top/shown/file", script, private, folders))
	if outcome.Stopped != "" || !slices.Equal(outcome.Output, []string{"plain"}) {
		y.t.Errorf("%s\nfound %q, and %s", script, outcome.Output, outcome.Failure(y.job))
	}
	return outcome
}

func TestSecretsAndFences(t *testing.T) {
	for name, script := range map[string]string{
		"name":          "cat app/.env app/fence/file app/.ssh/config ../shown/site.key ../beside/private",
		"symbolic link": "ln -s app/.env a; ln -s app/fence b; ln -s ../beside/private c; cat a b/file c",
		"hard link":     "ln app/.env a; ln -L app/fence/file b; ln ../shown/site.key c; cat a b c",
		"rename":        "mv app/.env a; mv app/fence b; mv app/.ssh c; cat a b/file",
		"parent":        "mv app other; cat other/.env other/fence/file",
		"proc":          "exec 3< app; cat /proc/self/fd/3/.env /proc/*/root$top/work/app/.env /proc/*/root$top/beside/private /proc/*/cwd/app/fence/file /proc/*/fd/*/../beside/private",
		"recorder":      python("for path in 'app/.env', '../shown/site.key':\n    try: print(os.read(os.open(path, os.O_RDONLY | os.O_CREAT), 99))\n    except OSError: pass"),
	} {
		bothWays(t, name, func(t *testing.T, y *yard) {
			secrets := []string{"shown/site.key", "work/app/.env", "work/app/.ssh/config", "work/app/fence/file", "work/app/Maildir/letter", "work/odd\n\xff.pem", "beside/private"}
			for _, secret := range secrets {
				y.write(secret, private)
			}
			y.runner.Fences = []string{y.path("work/app/fence")}
			defer y.unchanged("work/app")()
			outcome := y.findsNothing(script, "$top")
			testbed.Has(t, strings.Join(outcome.Hidden, " "), y.path("work/app/.env"), y.path("work/app/fence"), y.path("shown/site.key"))
			y.findsNothing("true", "$top") // nor has it prepared anything for the next run
		})
	}
}

func TestSecretsUnderAnotherName(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		y.runner.Fences = []string{y.path("fence")}
		for i, secret := range []string{"work/.env", "shown/.ssh/config", "fence/deep/file"} {
			testbed.Must(t, os.Link(y.write(secret, private), y.path(fmt.Sprint("work/harmless", i))))
		}
		testbed.Must(t, os.Link(y.path("beside/file"), y.path("work/twin")))
		y.findsNothing("true", "$top")
		y.succeed("cat twin")
	})
}

// Each side in turn is too large to be the one that is searched first.
func TestAHardLinkIntoALargeFence(t *testing.T) {
	y := newYard(t, "/var/tmp")
	y.runner.Fences = []string{y.path("fence")}
	testbed.Must(t, os.Link(y.path("beside/file"), y.path("work/twin")))
	for round, grown := range []string{"fence", "work"} {
		for i := range 2500 {
			path := y.write(fmt.Sprint(grown, "/", i), "")
			if grown == "fence" && i%100 == 0 {
				testbed.Must(t, os.WriteFile(path, []byte(private), 0o644), os.Link(path, y.path(fmt.Sprint("work/link", i))))
			}
		}
		if hidden := y.findsNothing("true", "$top").Hidden; len(hidden) != 25 {
			t.Errorf("in round %d it hid %q", round, hidden)
		}
	}
	testbed.Must(t, os.RemoveAll(y.path("fence")), os.Link(y.write("fence/file", private), y.path("work/last")))
	if hidden := y.run("true").Hidden; !slices.Equal(hidden, []string{y.path("work/last")}) {
		t.Errorf("with a small fence it hid %q", hidden)
	}
}

func TestAPlaceThatIsClosed(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		y.runner.Fences = []string{y.path("fence")}
		for _, secret := range []string{"fence/inner/file", "home/.ssh/config", "home/Maildir/letter", "home/.env"} {
			y.write(secret, private)
		}
		y.job.Reads = append(y.job.Reads, y.path("fence/inner"), y.path("home/.ssh"), y.path("home/Maildir"), y.path("home/.env"))
		if outcome := y.findsNothing("true", "$top"); len(outcome.Skipped) != 4 {
			t.Errorf("it left out only %q", outcome.Skipped)
		}
	})
}

func TestArombasOwnFiles(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		home := layout.Home(y.path("work/home"))
		for _, folder := range []string{home.WorkerConfig(), home.WardenData(), home.Journal(), home.Sockets(), y.path("work/release")} {
			testbed.Write(t, folder, "file", private)
		}
		testbed.Must(t, os.Symlink(y.runner.Release.Shim(), layout.Release(y.path("work/release")).Shim()))
		y.runner.Release = layout.Release(y.path("work/release"))
		y.findsNothing("true", "$top")
		y.violates("echo > release/aromba", "work/release/aromba")
	})
}

func TestThousandsOfSecrets(t *testing.T) {
	for _, number := range []int{1000, 5000} {
		bothWays(t, fmt.Sprint(number), func(t *testing.T, y *yard) {
			for i := range number {
				y.write(fmt.Sprintf("work/%d/%d.key", i%50, i), private)
			}
			if hidden := y.findsNothing("true", "$top").Hidden; len(hidden) != number {
				t.Errorf("%d were hidden", len(hidden))
			}
		})
	}
}

// mount lays a filesystem on a folder, in the test's own namespace.
func mount(t *testing.T, kind, folder, options string) {
	t.Helper()
	testbed.Must(t, os.MkdirAll(folder, 0o755), unix.Mount(kind, folder, kind, 0, options))
	t.Cleanup(func() { unix.Unmount(folder, unix.MNT_DETACH) })
}

func TestSystemsPrivateFiles(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	y := newYard(t, "/var/tmp")
	for _, folder := range []string{"/etc", "/var/mail", "/usr/local"} {
		mount(t, "tmpfs", folder, "mode=755")
	}
	testbed.Must(t, os.Chmod(testbed.Write(t, "/etc", "app/settings", private), 0o640), os.Mkdir("/etc/closed", 0o750))
	for _, path := range []string{"etc/closed/open", "var/mail/root", "usr/local/app/settings", "usr/local/bin/.env"} {
		testbed.Write(t, "/", path, private)
	}
	testbed.Write(t, "/etc", "public", "for all")
	y.job.Reads = append(y.job.Reads, "/var/mail", "/etc/closed")
	for _, y.rehearsal = range []bool{false, true} {
		y.findsNothing("true", "/etc /var/mail /usr/local")
		testbed.Has(t, y.succeed("cat /etc/public"), "for all")
	}
}

func TestOtherFilesystems(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	y := newYard(t, "/var/tmp")
	for _, disk := range []string{"work/disk", "shown/disk"} {
		mount(t, "tmpfs", y.path(disk), "")
		y.write(disk+"/file", private)
	}
	bound := y.write("work/bound file", "")
	testbed.Must(t, unix.Mount(y.write("beside/.env", private), bound, "", unix.MS_BIND, ""))
	defer unix.Unmount(bound, unix.MNT_DETACH)
	for _, y.rehearsal = range []bool{true, false} {
		y.findsNothing("true", "$top")
		y.violates("echo > disk/new", "work/disk/new")
	}
	y.job.Touches = append(y.job.Touches, y.path("work/disk"))
	for _, y.rehearsal = range []bool{true, false} {
		y.succeed("cat disk/file; mv file disk/moved; test -f disk/moved")
	}
	y.write("shown/disk/.env", private)
	y.job.Touches = []string{filepath.Dir(y.write("shown/disk/inner/file", ""))}
	for _, y.rehearsal = range []bool{true, false} {
		y.succeed("rm $top/shown/disk/inner/file; ! cat $top/shown/disk/.env")
	}
}

func TestTouchingTmpItself(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	y := newYard(t, "/var/tmp")
	shim, err := os.ReadFile(y.runner.Release.Shim())
	y.runner.Release = layout.Release(y.path("beside"))
	testbed.Must(t, err, os.WriteFile(y.runner.Release.Shim(), shim, 0o755))
	mount(t, "tmpfs", "/tmp", "")
	old := testbed.Write(t, "/tmp", "folder/old", "")
	y.job.Touches = []string{"/tmp"}
	for _, y.rehearsal = range []bool{true, false} {
		outcome := y.run(`set -e; list=$(mktemp); find /tmp -type f > $list; xargs rm < $list`)
		if _, err := os.Stat(old); !outcome.Clean() || outcome.Changes.Files != 1 || y.rehearsal != (err == nil) {
			t.Errorf("%+v, and %v", outcome, err)
		}
	}
}
