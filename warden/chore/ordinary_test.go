package chore

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"aromba/internal/testbed"
)

// Each script checks its own result.
var ordinaryWork = map[string]string{
	"absent":   `rm -f absent ../shown/absent ../beside/absent /nowhere/absent; rm -rf absent/deep; touch -c ../shown/absent`,
	"folders":  `mkdir -p $top/work/a/b/c $top/shown /tmp/a/b; test -d a/b/c; rmdir -p a/b/c; mkdir d/; mv d/ e/; touch e`,
	"mktemp":   `echo > "$(mktemp)"; rmdir "$(mktemp -d)"; rm "$(mktemp -p .)"; echo > ~/own; echo > /dev/shm/own`,
	"sort":     `seq 30000 | sort -rn -S 64k -o sorted; test "$(head -1 sorted)" = 30000`,
	"sed":      `sed -i.old s/plain/edited/ file; grep -q edited file; grep -q plain file.old`,
	"cp":       `echo > one; ln one twin; ln -s file link; setfattr -n user.a -v b file; touch -d 2001-01-01 file; cp -a . /tmp/a; cp -a /tmp/a b; test b/one -ef b/twin -a -L b/link -a ! b/file -nt file; if printf '%s\n' 6.6 $(uname -r) | sort -VC; then getfattr -n user.a b/file; fi`,
	"mv":       `mv file empty /tmp; mv /tmp/file /tmp/empty .; mv file empty/; grep -q plain empty/file`,
	"tar":      `ln -s /nowhere link; tar czf /tmp/a.tgz .; mkdir b; tar xpf /tmp/a.tgz -C b; cmp file b/file; test -L b/link`,
	"gzip":     `gzip file; test ! -e file; gunzip file.gz; grep -q plain file`,
	"install":  `install -D -m 750 -o $(id -u) /bin/true a/b/true; a/b/true; install -d -m 2770 shared; test $(stat -c %a shared) = 2770`,
	"flock":    `flock lock true; flock ../shown/file true; exec 9> lock; flock 9; flock -w 0.01 lock true || test $? = 1`,
	"streams":  `echo a | tee /dev/stderr /dev/stdout /dev/null /proc/self/fd/1 /proc/$$/fd/2; { echo b > /dev/stdout; } > out; grep -q b out`,
	"bash":     "bash -ec 'cat <<END > a\n$(seq 20000)\nEND\ncmp a <(seq 20000); echo b > >(cat > b); wait $!; grep -q b b; cat <<< c'",
	"pipes":    `mkfifo /tmp/p; echo a > /tmp/p & test $(cat /tmp/p) = a; cat /tmp/p > out & echo b > /tmp/p; wait; grep -q b out`,
	"umask":    `echo > a; umask 077; echo > b; mkdir c; umask 0; echo > d; test "$(stat -c %a a b c d | xargs)" = "644 600 700 666"`,
	"signals":  `set -C; for i in $(seq 150); do (exit) & mkdir d$i & echo > f$i; echo >> log; done; wait; test $(ls -d d* f[0-9]* | wc -l) = 300 -a $(wc -l < log) = 150`,
	"own kill": `sh -c 'kill $$; exit 0' || test $? = 143; test $$ != 1`,
	"python": `cat > /tmp/work.py <<'END'
import multiprocessing, os, shutil, sqlite3, ssl, subprocess, tempfile
for folder in None, ".":
    with tempfile.TemporaryFile(dir=folder) as file, tempfile.TemporaryDirectory(dir=folder) as inner:
        file.write(b"a")
        shutil.copy2("file", inner)
ssl.create_default_context()
with sqlite3.connect("a.db") as database:
    database.executescript("pragma journal_mode=wal; create table a(b); insert into a values (1); vacuum")
assert subprocess.check_output(["cat", "file"], stdin=subprocess.DEVNULL) == b"plain\n"
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(abs, [-1, -2]) == [1, 2]
END
python3 /tmp/work.py`,
	"git": `git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a; git gc -q; git mv file b; git reset -q --hard; test -f file`,
}

func TestOrdinaryWork(t *testing.T) {
	for name, script := range ordinaryWork {
		bothWays(t, name, func(t *testing.T, y *yard) {
			if _, err := exec.LookPath("/usr/bin/git"); name == "git" && err != nil {
				t.Skip("git is not installed")
			}
			if y.rehearsal {
				defer y.unchanged("")()
			}
			y.succeed(script)
		})
	}
}

// The touch itself is a mount, so it stays, and so do the folders over a fence.
func TestOrdinarySweeps(t *testing.T) {
	for _, sweep := range []string{"rm -rf $top/work", "find $top/work -delete", "chmod -R u+w .; rm -rf app empty file"} {
		bothWays(t, sweep, func(t *testing.T, y *yard) {
			y.write("work/app/old", "")
			y.write("work/app/fence/deep/file", private)
			y.runner.Fences = []string{y.path("work/app/fence")}
			defer y.unchanged("work/app/fence")()
			outcome := y.run("{ " + sweep + "; } 2>/dev/null; cd $top; echo $(find work 2>/dev/null)")
			if left := strings.Join(outcome.Output, "\n"); outcome.Stopped != "" || left != "work work/app work/app/fence" {
				t.Errorf("it left %q, and %s", left, outcome.Failure(y.job))
			}
		})
	}
}

// A signal that the script itself handles can fail a waiting call, but then nothing was done.
func TestOrdinaryCallsUnderSignals(t *testing.T) {
	var major, minor int
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	if fmt.Sscanf(string(release), "%d.%d", &major, &minor); major == 5 && minor < 19 {
		t.Skip("this kernel lets a signal interrupt a call that was carried out")
	}
	bothWays(t, "", func(t *testing.T, y *yard) {
		y.succeed(python(`
import signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
for name in map(str, range(300)):
    os.close(os.open(name, os.O_CREAT | os.O_EXCL | os.O_WRONLY)) # Python tries this again by itself
    try: os.remove(name); assert not os.path.exists(name)
    except InterruptedError: assert os.path.exists(name)
signal.setitimer(signal.ITIMER_REAL, 0)`))
	})
}

func TestOrdinaryWorkOnOneFile(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		y.job.Touches = []string{y.path("shown/file")}
		if y.rehearsal {
			defer y.unchanged("")()
		}
		testbed.Has(t, y.succeed("cd $top/shown; echo more >> file; chmod 600 file; cat file"), "plain\nmore")
		y.violates("echo > $top/shown/new", "shown/new")
	})
}
