package trail

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/warden/mounts"
)

// A plot is a folder with fences in it. Its paths are given from its top.
type plot struct {
	t     *testing.T
	top   string
	marks map[string][]Mark
	trail *Trail
}

func newPlot(t *testing.T, top string, fences ...string) *plot {
	p := &plot{t: t, top: top, marks: map[string][]Mark{}}
	p.sh("mkdir -p app/uploads/inner app/logs; touch app/uploads/inner/photo app/dump.rdb app/logs/log")
	for _, fence := range fences {
		p.marks[p.path(fence)] = nil
	}
	p.restart()
	return p
}

func (p *plot) path(name string) string { return filepath.Join(p.top, name) }

func (p *plot) sh(script string) {
	p.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = p.top
	if output, err := command.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// restart renews the marks, and keeps nothing but what would be saved.
func (p *plot) restart() {
	look, renewed := (*Trail)(nil).With(p.marks).Look(), map[string][]Mark{}
	for fence := range p.marks {
		renewed[fence] = look.Marks(fence)
	}
	saved, err := json.Marshal(renewed)
	p.marks = nil
	testbed.Must(p.t, err, json.Unmarshal(saved, &p.marks))
	p.trail = (*Trail)(nil).With(p.marks)
}

// expect takes paths that must be fenced, and with a ! paths that must not.
func (p *plot) expect(paths string) {
	p.t.Helper()
	for name := range strings.FieldsSeq(paths) {
		name, open := strings.CutPrefix(name, "!")
		if fence, fenced := p.trail.Look().Over(p.path(name)); fenced == open {
			p.t.Errorf("the fence over %s is %q", name, fence)
		}
	}
}

func (p *plot) places(fence, want string) {
	p.t.Helper()
	places := slices.Sorted(slices.Values(p.trail.Look().Places(p.path(fence))))
	if got := strings.ReplaceAll(strings.Join(places, " "), p.top+"/", ""); got != want {
		p.t.Errorf("%s is at %q, not %q", fence, got, want)
	}
}

func (p *plot) bind(source, target string) {
	testbed.Mount(p.t, p.path(source), p.path(target), "", unix.MS_BIND, "")
}

func TestAFenceFollowsItsFiles(t *testing.T) {
	testbed.NeedRoot(t)
	p := newPlot(t, t.TempDir(), "app/uploads", "app/dump.rdb", "app/not/yet")
	p.sh("touch app/new; mv app/new app/dump.rdb; mv app shop; mkdir -p shop/not/yet")
	p.places("app/uploads", "app/uploads shop/uploads")
	p.expect("app/uploads shop/uploads shop/uploads/inner/photo shop/uploads/absent shop/dump.rdb shop/not/yet/file !shop !shop/logs/log !shop/not !shop/dump.rdb.txt")
	p.restart()
	p.sh("mkdir -p app/uploads; mv shop/uploads first; mv shop/dump.rdb copy")
	p.restart()
	p.sh("mv app/uploads second")
	p.places("app/uploads", "app/uploads first second")
	p.expect("first/inner/photo second copy !shop/uploads")

	// ext4 gives a freed number to the next file at once.
	p.sh("rm -r first second; for i in $(seq 20); do mkdir new$i; done")
	for i := range 20 {
		p.expect(fmt.Sprint("!new", i+1))
	}
	if p.restart(); slices.ContainsFunc(p.marks[p.path("app/uploads")], func(mark Mark) bool { return mark.Below == "" }) {
		t.Errorf("removed folders are still marked: %+v", p.marks)
	}
}

func TestWithoutHandlesAFenceIsKnownWhenItIsMet(t *testing.T) {
	p := newPlot(t, t.TempDir(), "app/uploads")
	p.marks[p.path("app/uploads")][0].Handle = ""
	p.sh("mv app/uploads elsewhere")
	p.restart()
	p.places("app/uploads", "app/uploads")
	p.expect("elsewhere/inner/photo !app/logs")
	p.places("app/uploads", "app/uploads elsewhere")
}

func TestOnlyRootsLinkLeadsAFenceToACopy(t *testing.T) {
	testbed.NeedRoot(t)
	p := newPlot(t, t.TempDir(), "app/uploads")
	for script, want := range map[string]string{
		"ln -sfn logs app/uploads; chown -h 65534 app/uploads": "app/uploads",
		"ln -sfn /var app/uploads":                             "app/uploads",
		"ln -sfn uploads app/uploads":                          "app/uploads",
		"mkdir copy; ln -sfn ../copy app/uploads":              "app/uploads copy",
	} {
		p.sh("rm -r app/uploads; " + script)
		p.places("app/uploads", want)
	}
}

func TestBindMounts(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	p := newPlot(t, t.TempDir(), "app/uploads")
	p.expect("!inner/photo")
	p.bind("app/uploads", "itself")
	p.bind("app", "parent")
	p.bind("app/uploads/inner", "inner")
	p.sh("touch file; mkdir volume; mount --bind app/uploads/inner/photo file")
	defer unix.Unmount(p.path("file"), unix.MNT_DETACH)
	p.bind("volume", "app/uploads/volume")
	const reached = "itself/inner/photo parent/uploads/inner inner inner/photo file volume/any !parent !parent/logs/log"
	p.expect(reached)
	p.places("app/uploads", "app/uploads file inner itself parent/uploads volume")
	for _, name := range []string{"inner", "volume", "parent/uploads"} {
		var stat unix.Stat_t
		if unix.Stat(p.path(name), &stat); !p.trail.Look().At(p.path(name), stat.Ino) {
			t.Errorf("a walk would enter %s", name)
		}
	}
	p.sh("mv app shop")
	defer p.sh("mv shop app")
	p.expect(reached)
}

func TestAFencedChrootLeavesTheSystemOpen(t *testing.T) {
	mounted := tableOf([]mounts.Mount{{ID: 1, Root: "/", Point: "/"}, {ID: 2, Root: "/usr", Point: "/srv/jail/usr"}, {ID: 3, Root: "/srv/jail/inner", Point: "/mnt"}})
	if got := fmt.Sprint(mounted.otherPaths("/usr/bin", 1), mounted.otherPaths("/mnt/file", 3), mounted.boundTo("/srv/jail")); got != "[] [/srv/jail/inner/file] [/mnt]" {
		t.Errorf("the other paths are %s", got)
	}
}

func TestADiskThatComesBackAsAnotherDevice(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	// With the smaller inodes there is no time of birth.
	for _, size := range []string{"256", "128"} {
		p := newPlot(t, t.TempDir())
		p.sh("mkdir disk other; mkfs.ext4 -q -I " + size + " image 8M; mkfs.ext4 -q -I " + size + " other-image 8M; mount -o loop image disk")
		defer unix.Unmount(p.path("disk"), unix.MNT_DETACH)
		defer unix.Unmount(p.path("other"), unix.MNT_DETACH)
		p.sh("mkdir -p disk/data disk/far; touch disk/data/table disk/big.db")
		p.marks = map[string][]Mark{p.path("disk/data"): nil, p.path("disk/big.db"): nil}
		p.restart()
		p.sh("mv disk/data disk/big.db disk/far; umount disk")
		p.restart()
		p.sh("mount -o loop other-image other; mount -o loop image disk; mkdir other/a other/b; touch other/c other/d")
		p.restart()
		p.places("disk/data", "disk/data disk/far/data")
		p.expect("disk/far/data/table disk/far/big.db !disk/far !other/a !other/b !other/c !other/d")

		p.marks = map[string][]Mark{p.path("disk"): nil}
		p.restart()
		p.expect("disk/far !other")
	}
}

func TestAMountThatHangsHoldsNothingUp(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	top := t.TempDir()
	testbed.MountHung(t, top+"/nas")
	testbed.Must(t, os.Symlink("nas/data", top+"/link"))
	p := newPlot(t, top, "nas/data", "link/inner")
	p.places("nas/data", "nas/data")
	p.expect("nas/data !app/logs")
}

func BenchmarkOver(b *testing.B) {
	for _, number := range []int{1, 1000} {
		b.Run(fmt.Sprint(number), func(b *testing.B) {
			top, marks := b.TempDir(), map[string][]Mark{}
			look := (*Trail)(nil).With(nil).Look()
			for i := range number {
				fence := testbed.Write(b, top, fmt.Sprint(i, ".db"), "")
				marks[fence] = look.Marks(fence)
			}
			trail, log := look.With(marks), testbed.Write(b, top, "log", "")
			for b.Loop() {
				trail.Look().Over(log)
			}
		})
	}
}
