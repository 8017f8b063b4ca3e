//go:build system

package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"aead.dev/minisign"

	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/internal/testbed"
)

// downloaders are what a server has that fetches a release or clones the source. Go is not among them.
var downloaders = []string{"ca-certificates", "curl", "git", "make", "sudo"}

// inCheckout runs a script on this machine, which gets the arguments from $1 on.
func inCheckout(t *testing.T, script string, arguments ...string) string {
	t.Helper()
	command := exec.Command("sh", append([]string{"-euc", script, "sh"}, arguments...)...)
	command.Dir = testbed.Repository()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// bootWith starts a root that has never seen Aromba, with a copy of a folder at testbed.Unpacked.
func bootWith(t *testing.T, folder string, packages ...string) *testbed.Booted {
	t.Helper()
	root := testbed.Boot(t, layout.Release(folder), packages...).Bare()
	refuses(t, root, "command -v go")
	return root
}

// onTerminal makes a command one that runs on a terminal, where every question is answered with no.
func onTerminal(command string) string {
	return "while echo n; do sleep 0.2; done | script --quiet --return --command '" + command + "' /dev/null"
}

const firstQuestion = "Set one now?"

func hasManual(root *testbed.Booted) {
	root.Shell("cd /usr/local/share; grep -l aromba " + strings.Join([]string{layout.ManPage, layout.BashCompletion, layout.ZshCompletion}, " "))
}

func TestSystemWaysIn(t *testing.T) {
	t.Parallel()
	testbed.NeedRoot(t)
	publisher, dist, unpacked := testbed.NewPublisher(t), testbed.Folder(t), t.TempDir()
	publisher.Host = testbed.ServedAt
	testbed.Must(t, publish.WriteSettings(publisher.Folder, publisher.Settings))
	inCheckout(t, `make dist VERSION=1.0.0 ARCH="$1" KEYS="$2" DIST="$3"; tar -xf "$3"/*.tar.gz -C "$4" --strip-components=1`,
		runtime.GOARCH, publisher.Folder, dist, unpacked)

	t.Run("tarball", func(t *testing.T) {
		t.Parallel()
		fromTarball(t, dist, publisher.Keys[publish.ReleaseKey])
	})
	t.Run("deb", func(t *testing.T) {
		t.Parallel()
		publisher.Link(unpacked, "1.0.1", "aromba", "aromba-warden", "aromba-worker")
		later := publisher.Release(unpacked, "1.0.1")
		inCheckout(t, `internal/packaging/make-deb.sh "$1"`, publisher.Site.Path(later.Name()))
		fromDeb(t, dist, publisher)
	})
}

func fromTarball(t *testing.T, dist string, key minisign.PrivateKey) {
	root, site := bootWith(t, dist, downloaders...), publish.Site(t.TempDir())
	root.Serve(http.FileServer(http.Dir(site)))
	before := inventory(root)
	inCheckout(t, `cp "$1"/install.sh "$1"/*.tar.gz "$2"`, dist, string(site))
	name := release.Tarball{Version: "1.0.0", Architecture: runtime.GOARCH}.Name()
	tarball, err := os.ReadFile(site.Path(name))
	testbed.Must(t, err)
	manifest := release.Manifest{Serial: 1, Expires: time.Now().Add(publish.Validity), Releases: []release.Release{{Version: "1.0.0",
		Tarballs: []release.Tarball{{Version: "1.0.0", Architecture: runtime.GOARCH, Size: int64(len(tarball)), SHA256: fmt.Sprintf("%x", sha256.Sum256(tarball))}}}}}.Text()
	offer := func(key minisign.PrivateKey, tarball []byte) {
		testbed.Must(t, site.Write(name, tarball), site.Write(release.ManifestFile, manifest), site.Write(release.SignatureFile, release.Sign(key, manifest)))
	}
	const install = "curl -fsSL " + testbed.ServedAt + "/install.sh | sudo sh"

	offer(testbed.NewKey(), tarball)
	refuses(t, root, install, "is not signed with the publisher's key")
	// The time in gzip's header, so that it would still unpack.
	offer(key, slices.Concat(tarball[:4], []byte("x"), tarball[5:]))
	refuses(t, root, install, "does not have the size and hash")
	isAsBefore(t, root, before)

	offer(key, tarball)
	testbed.Has(t, root.Shell("mount -t tmpfs -o noexec tmpfs /tmp; "+install+"; umount /tmp"), "is signed with", "1.0.0 is installed and running")
	testbed.Has(t, root.Shell(onTerminal(install)), firstQuestion)
	hasManual(root)
	doesTheMainJob(t, root)
	root.Shell("aromba uninstall --purge --yes")
	isAsBefore(t, root, before)
}

// fromDeb is given a publisher whose site has 1.0.1, also as a .deb.
func fromDeb(t *testing.T, dist string, publisher *testbed.Publisher) {
	root := bootWith(t, dist)
	inCheckout(t, `cp "$1"/*.deb "$2"`, string(publisher.Site), root.Path(testbed.Unpacked))
	const first, later = "dpkg -i " + testbed.Unpacked + "/aromba_1.0.0_*.deb", "dpkg -i " + testbed.Unpacked + "/aromba_1.0.1_*.deb"
	runs := func(version string) {
		t.Helper()
		testbed.Has(t, root.Shell("aromba --version; readlink /proc/$(systemctl show -P MainPID aromba-warden)/exe; aromba integrity"), "version "+version, "releases/"+version)
		testbed.Has(t, root.Chat("/disk"), "% full")
		if changed := root.Shell("dpkg --verify aromba"); changed != "" {
			t.Errorf("the package's files have changed:\n%s", changed)
		}
	}
	root.Shell("mkdir -p /etc/fish/completions")
	before := inventory(root)

	// An install that is refused fails in dpkg too, and can be taken off.
	refuses(t, root, "useradd aromba; "+first, "a user aromba that Aromba did not make")
	root.Shell("dpkg --purge aromba; userdel aromba")

	testbed.Has(t, root.Shell(first+"; grep -q aromba /etc/fish/completions/aromba.fish"), "run: sudo aromba install")
	hasManual(root)
	doesTheMainJob(t, root)

	// dpkg neither sees an update nor takes it back.
	root.Serve(publisher.Handler)
	root.Shell("aromba update --yes")
	runs("1.0.1")
	testbed.Has(t, root.Shell(first), "newer than this package's")
	runs("1.0.1")

	// Removing keeps the data, and a later purge finds even what undo has saved on another disk.
	root.MountDisk("/srv/disk", 32)
	root.Shell("mkdir /srv/disk/old; touch /srv/disk/old/file; aromba run --touches /srv/disk/old 'rm /srv/disk/old/file' --yes")
	const vault = "/srv/disk/" + layout.VaultName
	root.Shell("dpkg --remove aromba; ls " + vault + " " + layout.Installed.WardenState())
	refuses(t, root, "id aromba || pgrep aromba || ls /opt/aromba")
	root.Shell("dpkg --purge aromba; [ ! -e " + vault + " ]; umount /srv/disk; rmdir /srv/disk")
	isAsBefore(t, root, before)

	// Where systemd does not run, nothing is made until it does.
	testbed.Has(t, root.Shell("unshare --mount sh -ec 'mount -t tmpfs tmpfs /run; "+first+"'"), "at the next boot")
	refuses(t, root, "id aromba || ls /opt/aromba || ls /var/lib/aromba")
	root.Try("", "systemctl", "reboot")
	root.AwaitBoot()
	runs("1.0.0")
	root.Shell("aromba fence /srv/kept; " + later)
	runs("1.0.1")
	testbed.Has(t, root.Shell("aromba fence"), "/srv/kept")
	root.Shell("dpkg --purge aromba")
	isAsBefore(t, root, before)
}

// The repository that is cloned holds the working tree, whether or not that is committed.
func TestSystemMakeInstall(t *testing.T) {
	t.Parallel()
	testbed.NeedRoot(t)
	source := testbed.Folder(t)
	inCheckout(t, `git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read | tar -x -C "$1"`, source)
	root := bootWith(t, source, downloaders...)
	root.Shell(`useradd --create-home ada; echo 'ada ALL=(ALL) NOPASSWD:SETENV: ALL' >/etc/sudoers.d/ada; chown -R ada ` + testbed.Unpacked)
	const asAda = `runuser -u ada -- env GOCACHE=/mnt/cache GOMODCACHE=/mnt/modules GOPROXY=off sh -ec "$0"`
	ada := func(script string) (string, int) { return root.Try("", "sh", "-c", asAda, "cd; "+script) }
	must := func(script string) string {
		t.Helper()
		output, status := ada(script)
		if status != 0 {
			t.Fatalf("%s ended with %d:\n%s", script, status, output)
		}
		return output
	}
	// The first commit has only one skill, which builds sooner.
	const commit = "git -c user.name=Ada -c user.email=ada@example.com commit -qm More"
	must("cd " + testbed.Unpacked + "; git init -q; git add . ':!skills'; git add skills/system skills/internal; " + commit)
	must("cd " + testbed.Unpacked + "; git branch first; git add .; " + commit)
	before := inventory(root)
	must("git clone -q --branch first file://" + testbed.Unpacked + " aromba")

	for want, path := range map[string]string{"none is on the PATH": "$PATH", "/old/go is go1.19.8": "$HOME/old:$PATH"} {
		output, status := ada(`mkdir -p old; echo 'echo go1.19.8' >old/go; chmod +x old/go; PATH=` + path + ` make -C aromba install`)
		if testbed.Has(t, output, "needs Go 1.", want, "go.dev"); status == 0 {
			t.Error("it succeeded without a Go")
		}
	}

	// Builds write to a layer over this machine's cache.
	goFolders := strings.Split(inCheckout(t, "go env GOROOT GOMODCACHE GOCACHE"), "\n")
	root.Shell("mount -t tmpfs -o mode=755 tmpfs /mnt")
	for i, inside := range []string{"/usr/local/go", "/mnt/modules", "/mnt/lower"} {
		root.Bind(goFolders[i], inside)
	}
	root.Shell(`cd /mnt; mkdir upper work cache; mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay cache; chown ada cache cache/??`)

	const installed = "sha256sum /opt/aromba/current/aromba-warden; ls /opt/aromba/current/skills"
	testbed.Has(t, must("make -C aromba install"), "is installed and running")
	first := root.Shell(installed)
	must("cd aromba; git pull -q origin HEAD; echo 'func init() { print() }' >>cmd/aromba-warden/main.go; " + commit + " .")
	testbed.Has(t, must("cd aromba; "+onTerminal("sudo --preserve-env=GOCACHE,GOMODCACHE,GOPROXY make install")), firstQuestion)
	if now := root.Shell(installed); now[:64] == first[:64] || len(now) <= len(first) {
		t.Errorf("after a pull, the install went from\n%s\nto\n%s", first, now)
	}
	if left := must("git -C aromba status --short --ignored"); left != "" {
		t.Errorf("the clone was left with:\n%s", left)
	}
	root.Shell("rm -rf /home/ada/aromba /home/ada/old /home/ada/.config /root/.config; umount /usr/local/go; rmdir /usr/local/go; umount --recursive --lazy /mnt")

	hasManual(root)
	doesTheMainJob(t, root)
	root.Shell("aromba uninstall --purge --yes")
	isAsBefore(t, root, before)
}
