//go:build system

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed"
)

const archived = "@0123456789abcdef0123456789abcdef-0000000000000001-0005f1e2d3c4b5a6.journal"

// A cleanup is a bundled chore with the files that it is tried on. In a name, % stands for what
// trips up scripts.
type cleanup struct {
	chore string
	// sample is a file that would go, with # where its name can vary.
	sample string
	// gone and kept are more old files.
	gone, kept string
	green      bool
}

var cleanups = []cleanup{
	{chore: "old-temp-files", sample: "/var/tmp/#", gone: "/tmp/upload /tmp/a/b/c", kept: "/tmp/shop.pid /tmp/.X0-lock /tmp/authorized_keys /tmp/server.key"},
	{chore: "rotated-logs", sample: "/var/log/#.2.gz", gone: "/var/log/shop.log.1", kept: "/var/log/shop.log /var/log/binlog.000001"},
	{chore: "old-journal", sample: "/var/log/journal/m/#" + archived, gone: "/var/log/journal/m/system@0005f1e2d3c4b5a6-0123456789abcdef.journal~",
		kept: "/var/log/journal/m/system.journal /var/log/journal/m/user-1000.journal /var/log/journal/m/fss"},
	{chore: "apt-cache", green: true, sample: "/var/cache/apt/archives/#.deb", gone: "/var/cache/apt/archives/partial/jam.deb.FAILED",
		kept: "/var/cache/apt/archives/lock /var/cache/apt/pkgcache.bin"},
	{chore: "user-caches", green: true, sample: "/home/ann/.cache/pip/http/#", gone: "/root/.cache/go-build/00/a /home/%/.npm/_cacache/a /home/bob/.cache/thumbnails/a.png",
		kept: "/home/ann/.bashrc /home/ann/.cache/huggingface/model /home/ann/.cache/mozilla/a /home/ann/.cache/composer/vcs/a /root/.npm/_npx/a"},
}

func (c cleanup) named(name string) string { return strings.Replace(c.sample, "#", name, 1) }

// plant makes the cleanup's files, all old but one, and has a program hold one open.
func (c cleanup) plant(root *testbed.Booted) (gone, kept []string) {
	paths := func(names string, more ...string) (paths []string) {
		for _, name := range append(strings.Fields(names), more...) {
			paths = append(paths, strings.ReplaceAll(name, "%", "-r *\n'"))
		}
		return paths
	}
	behind := "/srv/behind" + c.sample[strings.LastIndexByte(c.sample, '/'):]
	gone, kept = paths(c.gone, c.named("old"), c.named("%")), paths(c.kept, c.named("open"), c.named("fenced"), behind)
	root.Run("", slices.Concat([]string{"sh", "-euc", `for file do mkdir -p "${file%/*}"; printf '%99999s' > "$file"; chown daemon:adm "$file"; touch -d '40 days ago' "$file"; done`, "-"}, gone, kept)...)
	root.Shell(fmt.Sprintf(`ln -s /srv/behind %[1]s; perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Local => "/run/s") or die'; cp -a /run/s %[2]s; rm /run/s
touch -h -d '40 days ago' %[1]s %[2]s; systemd-run --property=Type=exec --property=StandardInput=file:%[3]s sleep infinity`, c.named("link"), c.named("socket"), c.named("open")))
	if kept = append(kept, c.named("link"), c.named("socket")); c.chore != "apt-cache" {
		root.Write(c.named("young"), "")
		kept = append(kept, c.named("young"))
	}
	return gone, kept
}

// described has a line for each of the files that is there.
func described(root *testbed.Booted, files []string) string {
	lines, _ := root.Try("", append([]string{"sh", "-c", `stat -c '%N %U:%G %a %s %y' "$@" 2>/dev/null`, "-"}, files...)...)
	return lines
}

// sweep runs the cleanup, with a card's first choice and the PIN, and checks what it left.
func (c cleanup) sweep(t *testing.T, root *testbed.Booted, gone, kept []string) (said string) {
	t.Helper()
	before := described(root, kept)
	said = root.Run("1234\n", "aromba", "chore", "run", c.chore, "--yes")
	t.Log(said)
	if left, after := described(root, gone), described(root, kept); left != "" || after != before {
		t.Errorf("these should be gone:\n%sand these as they were:\n%s\n%s", left, before, after)
	}
	for _, subject := range []string{"In a rehearsal it", "It"} {
		testbed.Has(t, said, fmt.Sprintf("%s removed %d files", subject, len(gone)))
	}
	if strings.Count(said, "It left 1 file that may be in use.") != 2 {
		t.Error("the card and the result do not both tell of the open file")
	}
	return said
}

func TestSystemCleanups(t *testing.T) {
	root := testbed.Boot(t, testbed.New(t).Release).Up()
	// With nothing to work on, none has anything to say.
	root.Shell("mv /var/cache/apt/archives /var/log/journal /srv")
	for _, chore := range []string{"apt-cache", "user-caches", "old-journal", "container-logs"} {
		testbed.HasNot(t, root.Shell("aromba chore run "+chore+" --yes"), "It printed", "Left out", "PIN")
	}
	root.Run("1234\n", "aromba", "pin")
	for _, c := range cleanups {
		t.Run(c.chore, func(t *testing.T) {
			root := root.For(t)
			gone, kept := c.plant(root)
			before := described(root, gone)
			root.Run("", "aromba", "fence", c.named("fenced"))
			if said := c.sweep(t, root, gone, kept); c.green {
				testbed.Has(t, said, "There is no Undo")
				return
			}
			if root.Shell("aromba undo"); described(root, gone) != before {
				t.Errorf("before:\n%safter Undo:\n%s", before, described(root, gone))
			}
			root.Run("", append([]string{"rm"}, gone...)...)
		})
	}
	t.Run("while apt is at work", func(t *testing.T) {
		root := root.For(t)
		offerUpgrade(root)
		root.Shell(`apt-get update; touch /var/cache/apt/archives/new.deb
systemd-run --unit=upgrade apt-get install -y jam -o DPkg::Pre-Invoke::='touch /run/at-work; sleep infinity'`)
		testbed.Await(t, "apt is at work", func() bool { return described(root, []string{"/run/at-work"}) != "" })
		testbed.Has(t, root.Run("1234\n", "aromba", "chore", "run", "apt-cache", "--yes"), "It changed no file", "apt is at work")
	})
}

func TestSystemCleanupsOnAFullDisk(t *testing.T) {
	root := testbed.Boot(t, testbed.New(t).Release)
	root.Shell(`mkdir /disk; mount -t tmpfs -o size=128m,mode=755 tmpfs /disk
for folder in /tmp /var/tmp /var/log /var/cache /etc/aromba /var/lib/aromba /var/lib/docker /home /root; do
	mkdir -p $folder; cp -a --parents $folder /disk; mount --bind /disk$folder $folder
done; rm -f /var/cache/apt/archives/*.deb`)
	root.Up().Run("1234\n", "aromba", "pin")
	root.Chat("/disk", "/traffic") // compiling these later would free some room as it failed
	// The reserve is taken too, or there would be room for Undo, which --yes prefers.
	const fill = `mountpoint -q /disk; rm -r /disk/var/lib/aromba/warden/reserve || test -e /disk/var/lib/aromba/warden/state.json
head -c 128M /dev/zero >> /disk/filler || test $(stat -f -c %f /disk) = 0`
	for _, c := range cleanups {
		t.Run(c.chore, func(t *testing.T) {
			root := root.For(t)
			root.Shell("rm -f /disk/filler")
			gone, kept := c.plant(root)
			root.Run("", "aromba", "fence", c.named("fenced"))
			root.Shell(fill)
			testbed.HasNot(t, c.sweep(t, root, gone, kept), "Freed now: 0 B")
		})
	}
	const log = "/var/lib/docker/containers/a/a-json.log"
	root.Shell("rm -f /disk/filler; mkdir -p /var/lib/docker/containers/a; head -c 20M /dev/zero > " + log + "; " + fill)
	testbed.Has(t, root.Run("1234\n", "aromba", "chore", "run", "container-logs", "megabytes=10", "--yes"), "Freed now: 21 MB")
}

func TestSystemCleanupsWithoutACage(t *testing.T) {
	root := testbed.Boot(t, testbed.New(t).Release)
	root.Write("/etc/systemd/system/aromba.service.d/container.conf", "[Service]\nCapabilityBoundingSet=~CAP_SYS_ADMIN\nRestrictNamespaces=yes\n")
	root.Shell("rm -f /var/cache/apt/archives/*.deb")
	root.Up().Run("1234\n", "aromba", "pin")
	for _, c := range cleanups {
		gone, kept := c.plant(root)
		if c.green {
			root.Run("", "aromba", "fence", c.named("fenced"))
		}
		refusal, status := root.Try("1234\n", "aromba", "chore", "run", c.chore, "--yes")
		if testbed.Has(t, refusal, "be made on this machine"); status != 1 || described(root, gone) == "" {
			t.Errorf("%s ran:\n%s", c.chore, refusal)
		}
		if c.green {
			root.Run("1234\n", "aromba", "fence", "remove", c.named("fenced"))
			testbed.Has(t, c.sweep(t, root, append(gone, c.named("fenced")), slices.DeleteFunc(kept, func(name string) bool { return name == c.named("fenced") })), "No cage can be made")
		}
	}
	root.Shell("aromba chore run time-sync --yes")
}
