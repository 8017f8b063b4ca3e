//go:build system

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/internal/testbed"
)

// The builds share Go's cache, whose keys hold all that the compiler is given. Each links, bundles and packs for itself.
func TestSystemTwoBuildsAreTheSame(t *testing.T) {
	t.Parallel()
	built, err := testbed.Built()
	testbed.Must(t, err)
	folder := t.TempDir()
	shell := func(script string) string {
		t.Helper()
		command := exec.Command("sh", "-ec", script)
		command.Dir, command.Env = folder, append(os.Environ(), "SOURCE="+testbed.Repository(), "ARCH="+runtime.GOARCH, "PATH="+string(built)+":"+os.Getenv("PATH"))
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
		return string(output)
	}
	testbed.Write(t, folder, "build", `mkdir -p "$1" && cd "$1" && tar -xmf "$OLDPWD/source.tar" --no-same-owner --no-same-permissions &&
		aromba-release build --keys "$OLDPWD/keys" --arch "$ARCH" 7.8.9`)
	shell(`aromba-release keygen --keys keys --host https://releases.example.com --no-password
		tar -C "$SOURCE" --exclude=./.git --exclude=./bin --exclude=./dist --exclude=target -cf source.tar .
		umask 022; sh build one
		umask 077; USER=other TZ=Asia/Tokyo LC_ALL=C GOFLAGS=-gcflags=-N GOAMD64=v3 unshare --map-user=4321 --map-group=4321 sh build another/place
		diff -r one/dist another/place/dist`)

	tarball, unpacked := release.Tarball{Version: "7.8.9", Architecture: runtime.GOARCH}, filepath.Join(folder, "unpacked")
	packed, err := os.Open(filepath.Join(folder, "one/dist", tarball.Name()))
	testbed.Must(t, err)
	defer packed.Close()
	testbed.Must(t, tarball.Unpack(packed, unpacked))
	if got := shell(`unpacked/aromba --version; ls unpacked unpacked/skills/*`); !strings.Contains(got, "7.8.9") || !strings.Contains(got, layout.SkillModule) || strings.Contains(got, "aromba-release") {
		t.Errorf("the release is:\n%s", got)
	}
	settings, err := publish.ReadSettings(filepath.Join(folder, "keys", publish.SettingsFile))
	testbed.Must(t, err)
	warden, err := os.ReadFile(layout.Release(unpacked).Warden())
	testbed.Must(t, err)
	for _, setting := range []string{settings.Host, settings.ReleaseKey, settings.FreezeKey, settings.RotationKey} {
		if !bytes.Contains(warden, []byte(setting)) {
			t.Errorf("the Warden was built without %s", setting)
		}
	}
}

// Opening a key takes a gigabyte and some seconds, by design.
func TestSystemAPublishersKeyHasAPassword(t *testing.T) {
	t.Parallel()
	built, err := testbed.Built()
	testbed.Must(t, err)
	script := exec.Command("sh", "-ec", `aromba-release keygen --host https://releases.example.com --no-password
		echo 'open sesame' | aromba-release rotate freeze
		aromba-release freeze --yes </dev/null || echo 'open sesame' | aromba-release freeze --yes`)
	script.Dir, script.Env = t.TempDir(), append(os.Environ(), "AROMBA_KEYS=keys", "PATH="+string(built)+":"+os.Getenv("PATH"))
	if output, err := script.CombinedOutput(); err != nil || !strings.Contains(string(output), "password does not open") || !strings.Contains(string(output), "Freeze 1 is in") {
		t.Errorf("%v\n%s", err, output)
	}
}
