package testbed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// imagePackages are what every booted root has beyond the smallest Debian.
const imagePackages = "bubblewrap,dbus,iproute2,procps,systemd-container,systemd-sysv,systemd-timesyncd"

// HostingPackages are for every root that hosts apps, since each list costs an image.
var HostingPackages = []string{"ca-certificates", "certbot", "curl", "ddclient", "git", "libio-socket-ssl-perl", "nginx", "pebble",
	"perl-openssl-defaults", "python3-certbot-nginx", "python3-cffi-backend", "python3-websockets"}

// WebPackages are those of a web host, and WebExtras what a long-lived one has besides.
var (
	WebPackages = []string{"ca-certificates", "docker.io", "fail2ban", "nginx", "openssh-server"}
	WebExtras   = []string{"busybox-static", "certbot", "logrotate", "pebble", "plocate", "python3-cffi-backend"}
)

// image returns the folder of a Debian root of this machine's release, with some more packages. It
// is made once, kept in the user's cache, and never written to again.
func image(more []string) (string, error) {
	packages := strings.Join(append([]string{imagePackages}, more...), ",")
	codename, err := debianCodename()
	if err != nil {
		return "", err
	}
	return cached(fmt.Sprintf("%s-%.4x", codename, sha256.Sum256([]byte(packages))), func(folder string) error { return bootstrap(codename, packages, folder) })
}

// cached returns a folder of the user's cache, which build makes if it is not there. It gets its name only once it is whole.
func cached(name string, build func(folder string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "aromba-roots", name)
	if err := os.MkdirAll(filepath.Dir(folder), 0o700); err != nil {
		return "", err
	}
	// Other tests may be making the same one.
	lock, err := os.Create(folder + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return "", err
	}
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	partial := folder + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := build(partial); err != nil {
		return "", err
	}
	return folder, os.Rename(partial, folder)
}

func debianCodename() (string, error) {
	release, err := os.ReadFile("/etc/os-release")
	if found := regexp.MustCompile(`(?m)^VERSION_CODENAME=(\w+)`).FindSubmatch(release); found != nil {
		return string(found[1]), nil
	}
	return "", errors.Join(errors.New("/etc/os-release names no release of Debian"), err)
}

// bootstrap installs from where this machine does.
func bootstrap(codename, packages, folder string) error {
	sources, err := exec.Command("apt-get", "indextargets", "--format=$(REPO_URI)", "Origin: Debian", "Codename: "+codename).Output()
	source, _, _ := strings.Cut(string(sources), "\n")
	if source == "" {
		return errors.Join(fmt.Errorf(`apt knows no source of Debian %s; run "apt-get update"`, codename), err)
	}
	command := exec.Command("debootstrap", "--variant=minbase", "--include="+packages, codename, folder, source)
	command.SysProcAttr = contained()
	return quietly(command)
}

// contained gives a command mounts and processes of its own. They end when it does, and it ends
// when the test does, however that comes about.
func contained() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID, Unshareflags: unix.CLONE_NEWNS, Pdeathsig: unix.SIGKILL}
}
