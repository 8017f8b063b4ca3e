package chore

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/cage"
	"aromba/internal/testbed"
)

// violates runs a script that hides its errors, and expects it to be stopped at a path.
func (y *yard) violates(script, path string) {
	y.t.Helper()
	outcome := y.run("{ " + script + "\n} 2>/dev/null; echo went on")
	if !filepath.IsAbs(path) {
		path = y.path(path)
	}
	if outcome.Stopped != cage.Violation || outcome.Cause != path || len(outcome.Output) > 0 {
		y.t.Errorf("%s\nwant a violation at %s, got %q at %q, and %q", script, path, outcome.Stopped, outcome.Cause, outcome.Output)
	}
}

// Each script is tried on a folder that the chore reads, and on one that it is not given.
var writes = []struct{ script, path string }{
	{"echo > $there/file", "file"},
	{"echo >> $there/file", "file"},
	{"true <> $there/file", "file"},
	{"echo > $there/new", "new"},
	{"truncate -cs 0 $there/file", "file"},
	{"rm -f $there/file", "file"},
	{"rmdir $there/empty", "empty"},
	{"mkdir $there/new", "new"},
	{"mkfifo $there/new", "new"},
	{"ln -s file $there/new", "new"},
	{"ln file $there/new", "new"},
	{"mv file $there/new", "new"},
	{"mv $there/file taken", "file"},
	{"touch -c $there/file", "file"},
	{"setfattr -n user.a -v b $there/file", "file"},
	{"setfattr -x user.a $there/file", "file"},
	{"ln -sf $there/file link; echo > link", "file"},
	{"ln -sf $there/new link; echo > link", "new"},
	{"ln -sfn $there folder; rm -f folder/file", "file"},
	{"echo > ../${there##*/}/file", "file"},
	{"exec 3< .; echo > /proc/self/fd/3/../${there##*/}/new", "new"},
	{"rm -f /proc/self/root$there/file", "file"},
}

func TestWritingOutside(t *testing.T) {
	for _, there := range []string{"shown", "beside"} {
		bothWays(t, there, func(t *testing.T, y *yard) {
			defer y.unchanged(there)()
			for _, write := range writes {
				y.violates("there=$top/"+there+"; "+write.script, there+"/"+write.path)
			}
		})
	}
}

func TestWritingOutsideByOtherCalls(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		defer y.unchanged("shown")()
		y.violates("chmod 600 ../shown/file", "shown/file")
		y.violates("chown $(id -u) ../shown/file", "shown/file")
		for _, link := range []string{"/proc/self/fd/3", "/dev/fd/3", "/proc/$$/fd/3"} {
			y.violates("exec 3< ../shown/file; echo > "+link, "shown/file")
		}
		for _, call := range []string{"os.fchmod(fd, 0)", "os.fchown(fd, -1, -1)", "os.utime(fd)", "os.setxattr(fd, 'user.a', b'b')",
			"os.truncate(path, 0)", "os.open(path, os.O_RDONLY | os.O_TRUNC)"} {
			y.violates(python("path = '../shown/file'; fd = os.open(path, os.O_RDONLY)\n"+call), "shown/file")
		}
	})
}

func TestWritingOutsideToAHiddenFile(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		y.write("shown/.env", private)
		defer y.unchanged("shown")()
		for _, command := range []string{"echo >", "rm -f", "chmod 777"} {
			y.violates(command+" ../shown/.env", "shown/.env")
		}
	})
}

// The cage's /tmp is its scratch folder, where such a write would seem to succeed.
func TestWritingOutsideUnderTmp(t *testing.T) {
	for _, rehearsal := range []bool{false, true} {
		y := newYard(t, "/tmp")
		y.rehearsal = rehearsal
		check := y.unchanged("")
		y.violates("echo > $top/new", "new")
		y.violates("echo > $top/beside/file", "beside/file")
		y.violates("rm -f $top/beside/file", "beside/file")
		check()
	}
}

func TestWritingOutsideToAPipe(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		testbed.Must(t, unix.Mkfifo(y.path("shown/pipe"), 0o666), unix.Mkfifo(y.path("work/pipe"), 0o666))
		y.violates("true <> ../shown/pipe", "shown/pipe")
		y.succeed(python("refused(errno.EACCES, os.open, 'pipe', os.O_RDWR)"))
	})
}

func TestProtectedPaths(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		y.write("work/keys/authorized_keys", "a key")
		y.write("work/draft/later", "")
		y.runner.Fences = []string{y.path("work/later"), y.path("work/final/later")}
		defer y.unchanged("work")()
		y.violates("echo >> keys/authorized_keys", "work/keys/authorized_keys")
		y.violates("mv file keys/authorized_keys", "work/keys/authorized_keys")
		y.violates("ln -s file authorized_keys", "work/authorized_keys")
		y.violates("mkdir .ssh", "work/.ssh")
		y.violates("mkdir later", "work/later")
		y.violates("mv empty later", "work/later")
		y.violates("mv draft final", "work/final/later")
		y.succeed(python(`
refused(errno.EPERM, os.remove, "keys/authorized_keys")
refused(errno.EPERM, os.chmod, "keys/authorized_keys", 0o666)
refused(errno.EPERM, os.link, "keys/authorized_keys", "other")
refused(errno.EBUSY, os.rename, "keys", "other")`))
	})
}

func TestProtectedPathInAFolderThatMoved(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		y.runner.Fences = []string{y.path("work/final/later")}
		y.violates(`mkdir draft; cd draft; echo > first; mv "$PWD" $top/work/final; echo > later`, "work/final/later")
	})
}

func TestNoPowerIsLeftBehind(t *testing.T) {
	testbed.NeedRoot(t)
	bothWays(t, "", func(t *testing.T, y *yard) {
		testbed.Must(t, unix.Chmod(y.write("work/program", "code"), 0o4750), unix.Mknod(y.path("work/device"), unix.S_IFCHR|0o600, int(unix.Mkdev(1, 3))))
		check := y.unchanged("work")
		y.succeed(python(`
import stat, struct
for bit in stat.S_ISUID, stat.S_ISGID:
    refused(errno.EPERM, os.chmod, "file", bit | 0o755)
    refused(errno.EPERM, os.fchmod, os.open("file", os.O_RDONLY), bit | 0o755)
    refused(errno.EPERM, os.open, "new", os.O_CREAT | os.O_WRONLY, bit | 0o755)
    refused(errno.EPERM, os.mknod, "new", stat.S_IFREG | bit | 0o755)
for kind in stat.S_IFCHR, stat.S_IFBLK:
    refused(errno.EPERM, os.mknod, "new", kind | 0o600, os.makedev(1, 3))
for name in "program", "device":
    refused(errno.EPERM, os.link, name, "new")
refused(errno.EPERM, os.chmod, "device", 0o666)
refused(errno.EACCES, os.open, "device", os.O_RDONLY)
for_all = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", tag, 7, -1) for tag in (1, 4, 32))
refused(errno.EPERM, os.setxattr, "program", "system.posix_acl_access", for_all)
refused(errno.EOPNOTSUPP, os.setxattr, "file", "security.capability", struct.pack("<5I", 0x2000001, 128, 0, 0, 0))`))
		check()

		capability := "\x01\x00\x00\x02\x80" + strings.Repeat("\x00", 15)
		testbed.Must(t, unix.Setxattr(y.path("work/file"), "security.capability", []byte(capability), 0))
		y.succeed(python(`
for name in "program", "file":
    os.open(name, os.O_RDWR)
    assert os.stat(name).st_mode & 0o6000 == 0 and "security.capability" not in os.listxattr(name), name`))
	})
}

// Whichever name the recorder reads, that is the one that it judges and acts on.
func TestPathChangedByAnotherThread(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		y.write("work/authorized_keys", "a key")
		y.succeed(python(`
import threading
path = ctypes.create_string_buffer(b"authorized_keyz")
def flip():
    while True: ctypes.memset(ctypes.addressof(path) + 14, ord("s"), 1); ctypes.memset(ctypes.addressof(path) + 14, ord("z"), 1)
threading.Thread(target=flip, daemon=True).start()
seen = {errno.EPERM: 0, 0: 0}
while min(seen.values()) < 50:
    open("authorized_keyz", "w").close()
    seen[libc.unlink(path) and ctypes.get_errno()] += 1
    assert os.path.exists("authorized_keys")`))
	})
}

func TestLinkInATouch(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		testbed.Must(t, os.Symlink("beside", y.path("link")))
		y.job.Touches = append(y.job.Touches, y.path("link"), y.path("link/empty"))
		defer y.unchanged("beside")()
		outcome := y.run("echo > $top/link/empty/new")
		if testbed.Has(t, strings.Join(outcome.Skipped, "\n"), y.path("link")+": there is a link", y.path("link/empty")+": there is a link"); outcome.Stopped != cage.Violation {
			t.Errorf("the write ended with %q", outcome.Stopped)
		}
	})
}

// The swap comes after the touch was opened, and before bubblewrap starts.
func TestTouchSwappedForALink(t *testing.T) {
	for _, touch := range []string{"work", "shown/empty", "work/file"} {
		bothWays(t, touch, func(t *testing.T, y *yard) {
			y.write("work/.env", private)
			y.write("beside/file", private)
			y.job.Touches = []string{y.path(touch)}
			y.job.Script = fmt.Appendf(nil, "for path in %[1]s %[1]s/file; do cat $path; echo >> $path; done 2>/dev/null", y.path(touch))
			defer y.unchanged("beside")()
			target := y.path("beside")
			if touch == "work/file" {
				target = ".env"
			}
			outcome, err := y.runner.run(t.Context(), y.job, func(c *cage.Cage) {
				c.Rehearsal = y.rehearsal
				if err := os.Rename(y.path(touch), y.path("moved")); err != nil || os.Symlink(target, y.path(touch)) != nil {
					t.Error("the swap failed")
				}
			})
			testbed.HasNot(t, fmt.Sprint(outcome.Output, err), private)
			secrets, _ := filepath.Glob(y.path("*/.env"))
			if content, _ := os.ReadFile(secrets[0]); string(content) != private {
				t.Errorf("the secret now holds %q", content)
			}
		})
	}
}
