package packaging_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"aromba/internal/testbed"
)

func TestDebIsTheSameFromAnyFolder(t *testing.T) {
	t.Parallel()
	build := func(umask, zone string) (string, []byte) {
		top := t.TempDir()
		testbed.Must(t, os.CopyFS(top+"/internal/packaging", os.DirFS(".")))
		testbed.Write(t, top, "CHANGELOG.md", "Nothing yet.\n")
		command := exec.Command("sh", "-c", "umask "+umask+"; sh internal/packaging/make-deb.sh dist/"+pack(t, top+"/dist", "1.2.3", "arm64").Name())
		command.Dir, command.Stderr = top, os.Stderr
		command.Env = append(os.Environ(), "TZ="+zone, "SOURCE_DATE_EPOCH="+umask, "TMPDIR="+top)
		testbed.Must(t, command.Run())
		path := filepath.Join(top, "dist/aromba_1.2.3_arm64.deb")
		deb, err := os.ReadFile(path)
		testbed.Must(t, err)
		return path, deb
	}
	path, one := build("002", "UTC")
	if _, other := build("077", "Asia/Tokyo"); !bytes.Equal(one, other) {
		t.Error("two builds differ")
	}
	listing, err := exec.Command("sh", "-c", `dpkg-deb --field "$0" && dpkg-deb --contents "$0"`, path).Output()
	testbed.Must(t, err)
	testbed.Has(t, string(listing), "Version: 1.2.3\n", "Architecture: arm64\n", "./usr/lib/aromba/aromba\n", "-rwxr-xr-x root/root", " 2000-01-01 ")
	testbed.HasNot(t, string(listing), "./opt", "./etc", "@VERSION@")
}
