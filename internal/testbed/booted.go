package testbed

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
)

// A Booted is a throwaway Debian with its own systemd, and no network but loopback.
type Booted struct {
	inside
	systemd int // its process id on this machine
	find    func() (systemd int)
}

// bootScript is given the image, a release and an empty folder. It takes systemd-nspawn and its
// libraries from the image, since installing that here would upgrade this machine's systemd.
const bootScript = `
mount -t proc proc /proc
mount -t tmpfs tmpfs "$3"
cd "$3"
mkdir -m 755 upper work root
mount -t overlay -o "lowerdir=$1,upperdir=upper,workdir=work" overlay root
mkdir root/opt/aromba
cp -a "$2" root/opt/aromba/current
ln -s /opt/aromba/current/aromba root/usr/local/bin
mount -t tmpfs tmpfs /run
mount -t cgroup2 cgroup2 /sys/fs/cgroup
libraries=$(echo "$1"/usr/lib/*-linux-gnu)
# 133 is how it ends for a reboot.
while "$libraries"/ld-linux-*.so.? --library-path "$libraries:$libraries/systemd" "$1/usr/bin/systemd-nspawn" \
	--boot --directory=root --machine=booted --register=no --keep-unit --link-journal=no \
	--system-call-filter="fanotify_init fanotify_mark" --private-network --console=read-only; [ $? = 133 ]; do :; done
`

// Boot starts a root that has a copy of the release, with aromba on its PATH, and any more
// packages that are named. Nothing of it outlasts the test.
func Boot(t testing.TB, release layout.Release, packages ...string) *Booted {
	t.Helper()
	NeedRoot(t)
	lower, err := image(packages)
	Must(t, err)
	var console strings.Builder
	command := exec.Command("sh", "-euc", bootScript, "boot", lower, string(release), Folder(t))
	command.Env, command.Stdout, command.Stderr = bootedEnvironment, &console, &console
	command.SysProcAttr = contained()
	command.SysProcAttr.Unshareflags |= unix.CLONE_NEWCGROUP
	command.SysProcAttr.UseCgroupFD, command.SysProcAttr.CgroupFD = true, int(newCgroup(t).Fd())
	Must(t, startTied(command))
	ended := make(chan struct{})
	go func() {
		command.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		command.Process.Kill()
		<-ended
	})

	b := &Booted{find: func() (systemd int) {
		select {
		case <-ended:
			t.Fatalf("the root did not boot:\n%s", &console)
		default:
		}
		for _, nspawn := range Children(command.Process.Pid) {
			for _, child := range Children(nspawn) {
				if ProcessField(child, "status", "Name") == "systemd" {
					systemd = child
				}
			}
		}
		return systemd
	}}
	b.inside = inside{t, b.attempt}
	b.AwaitBoot()
	return b
}

// AwaitBoot waits until the root has booted anew.
func (b *Booted) AwaitBoot() {
	b.t.Helper()
	last := b.systemd
	Await(b.t, "systemd has started", func() bool {
		b.systemd = b.find()
		return b.systemd != 0 && b.systemd != last
	})
	Await(b.t, "the root has booted", func() bool {
		state, _ := b.Try("", "systemctl", "is-system-running")
		return state == "running\n" || state == "degraded\n"
	})
}

var bootedEnvironment = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root"}

// newCgroup returns a cgroup under the test's own, for systemd to take as its top one.
func newCgroup(t testing.TB) *os.File {
	t.Helper()
	mounts, mountsError := exec.Command("findmnt", "--types=cgroup2", "--noheadings", "--first-only", "--output=TARGET").Output()
	groups, groupsError := os.ReadFile("/proc/self/cgroup")
	Must(t, mountsError, groupsError)
	_, own, _ := strings.Cut("\n"+string(groups), "\n0::")
	top, err := os.MkdirTemp(filepath.Join(strings.TrimSpace(string(mounts)), strings.TrimSpace(own)), "aromba-")
	Must(t, err)
	handle, err := os.Open(top)
	t.Cleanup(func() {
		handle.Close()
		Await(t, top+" is removed", func() bool { return removeCgroup(top) == nil })
	})
	Must(t, err)
	return handle
}

// removeCgroup removes folders only, the deepest first: a cgroup's files go with it.
func removeCgroup(top string) error {
	var folders []string
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			folders = append(folders, path)
		}
		return err
	})
	for _, folder := range slices.Backward(folders) {
		err = errors.Join(err, os.Remove(folder))
	}
	return err
}

// For returns the same root for a subtest to use.
func (b *Booted) For(t testing.TB) *Booted {
	same := *b
	same.inside = inside{t, same.attempt}
	return &same
}

func (b *Booted) command(words ...string) *exec.Cmd {
	command := exec.Command("nsenter", append([]string{"--target", strconv.Itoa(b.systemd), "--all", "--root", "--wd", "--"}, words...)...)
	command.Env = bootedEnvironment
	return command
}

func (b *Booted) attempt(input string, words []string) (string, int) {
	command := b.command(words...)
	command.Stdin = strings.NewReader(input)
	output, _ := command.CombinedOutput()
	return string(output), command.ProcessState.ExitCode()
}

// Up is UpBrandNew for an Aromba that is past its first scan and its probation.
func (b *Booted) Up() *Booted {
	b.t.Helper()
	home := layout.Installed
	if _, absent := os.Stat(b.Path(home.Config())); absent != nil {
		home, _ = layout.TryHome()
	}
	if _, unused := os.Stat(b.Path(home.WardenData())); unused != nil {
		b.Run(string(layout.SettledState()), "install", "-D", "--mode=600", "/dev/stdin", home.WardenState())
	}
	return b.UpBrandNew()
}

// UpBrandNew starts Aromba, and waits until it is ready. As a unit it has only the root's own rights,
// which do not reach this machine's clock or kernel.
func (b *Booted) UpBrandNew() *Booted {
	b.t.Helper()
	const output = "/run/aromba-up"
	b.Unit("aromba.service", fmt.Sprintf("[Service]\nType=exec\nKillMode=mixed\nExecStart=/usr/local/bin/aromba up\nStandardOutput=truncate:%s\n", output))
	b.Run("", "systemctl", "start", "aromba")
	Await(b.t, "Aromba is ready", func() bool {
		if _, status := b.Try("", "systemctl", "is-active", "aromba"); status != 0 {
			b.t.Fatalf("aromba up ended:\n%s", b.Run("", "cat", output))
		}
		return strings.Contains(b.Run("", "cat", output), "ready\n")
	})
	return b
}
