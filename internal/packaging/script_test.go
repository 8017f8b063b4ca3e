package packaging_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"aead.dev/minisign"

	"aromba/internal/packaging"
	"aromba/internal/release"
	"aromba/internal/testbed"
)

// A site is a publisher's folder, whose releases only say how they were run.
type site struct {
	*testing.T
	folder   string
	key      minisign.PrivateKey
	settings release.Settings
	manifest release.Manifest
	// without names the tools that the machine lacks.
	without []string
}

func newSite(t *testing.T) *site {
	testbed.NeedRoot(t)
	t.Parallel()
	public, private, err := minisign.GenerateKey(nil)
	testbed.Must(t, err)
	s := &site{T: t, folder: filepath.Join(t.TempDir(), "my downloads"), key: private, settings: release.Settings{ReleaseKey: public.String()},
		manifest: release.Manifest{Serial: 1, Expires: time.Now().Add(time.Hour)}}
	for _, version := range []string{"1.10.0", "1.1.0"} {
		offered := release.Release{Version: version}
		for _, architecture := range release.Architectures {
			offered.Tarballs = append(offered.Tarballs, pack(t, s.folder, version, architecture))
		}
		s.manifest.Releases = append(s.manifest.Releases, offered)
	}
	s.sign(s.key, s.manifest.Text())
	return s
}

func pack(t *testing.T, into, version, architecture string) release.Tarball {
	tarball, folder := release.Tarball{Version: version, Architecture: architecture}, t.TempDir()
	program := testbed.Write(t, folder, "aromba", fmt.Sprintf("#!/bin/sh\necho \"ran %s for %s: $* <$(cat)>\"\n", version, architecture))
	var packed bytes.Buffer
	testbed.Must(t, os.Chmod(program, 0o755), tarball.Pack(&packed, folder, false))
	testbed.Write(t, into, tarball.Name(), packed.String())
	tarball.Size, tarball.SHA256 = int64(packed.Len()), fmt.Sprintf("%x", sha256.Sum256(packed.Bytes()))
	return tarball
}

func (s *site) sign(key minisign.PrivateKey, text []byte) {
	testbed.Write(s, s.folder, release.ManifestFile, string(text))
	testbed.Write(s, s.folder, release.SignatureFile, string(release.Sign(key, text)))
}

func (s *site) edit(name string, change func(string) string) {
	content, err := os.ReadFile(filepath.Join(s.folder, name))
	testbed.Must(s, err)
	testbed.Write(s, s.folder, name, change(string(content)))
}

func (s *site) remove(name string) { testbed.Must(s, os.Remove(filepath.Join(s.folder, name))) }

// serve becomes the release host. An endless file never ends.
func (s *site) serve(endless string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for r.URL.Path == "/"+endless {
			if _, err := w.Write(make([]byte, 4096)); err != nil {
				return
			}
		}
		http.FileServer(http.Dir(s.folder)).ServeHTTP(w, r)
	}))
	s.Cleanup(server.Close)
	s.settings.Host = server.URL
}

var tools = strings.Fields("base64 cat curl date dirname dpkg grep gzip head id install minisign mktemp openssl rm sed sha256sum tail tar uname wc wget")

// shell also checks that the script leaves nothing behind.
func (s *site) shell(input string, arguments ...string) (string, int) {
	path, scratch := s.TempDir(), s.TempDir()
	for _, tool := range tools {
		if found, err := exec.LookPath(tool); err == nil && !slices.Contains(s.without, tool) {
			testbed.Must(s, os.Symlink(found, filepath.Join(path, tool)))
		}
	}
	command := exec.Command("sh", arguments...)
	command.Env, command.Stdin = []string{"PATH=" + path, "TMPDIR=" + scratch}, strings.NewReader(input)
	output, _ := command.CombinedOutput()
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		s.Errorf("the script left %v", left)
	}
	return string(output), command.ProcessState.ExitCode()
}

// install pipes the script to a shell if there is a host, and else runs it from beside the files.
func (s *site) install(arguments ...string) (string, int) {
	script := string(packaging.Script(s.settings, s.manifest.Releases[0].Tarballs...))
	if s.settings.Host != "" {
		return s.shell(script, append([]string{"-s", "--"}, arguments...)...)
	}
	return s.shell("1234", append([]string{testbed.Write(s, s.folder, packaging.ScriptFile, script)}, arguments...)...)
}

const (
	newest   = "aromba-1.10.0-linux-" + runtime.GOARCH + ".tar.gz"
	ranNew   = "ran 1.10.0 for " + runtime.GOARCH
	ranOlder = "ran 1.1.0 for " + runtime.GOARCH
)

func TestScriptInstalls(t *testing.T) {
	for name, c := range map[string]struct {
		prepare   func(*site)
		arguments []string
		want      string
	}{
		"from a folder":      {func(*site) {}, []string{"--pin", "--model", "a b"}, ranNew + ": install --yes --pin --model a b <1234>"},
		"from the host":      {func(s *site) { s.serve("-") }, nil, ranNew + ": install --yes <>"},
		"with wget, openssl": {func(s *site) { s.serve("-"); s.without = []string{"curl", "minisign"} }, nil, ranNew},
		"a named version":    {func(*site) {}, []string{"--version", "1.1.0"}, ranOlder + ": install --yes <"},
		"the one at hand":    {func(s *site) { s.remove(newest) }, nil, ranOlder},
		"past a halted one": {func(s *site) {
			testbed.Write(s, s.folder, release.RolloutFile, "1.10.0 1% 2027-01-02T12:00:00Z halted\r\n")
		},
			nil, ranOlder},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			c.prepare(s)
			output, status := s.install(c.arguments...)
			if testbed.Has(t, output, "is signed with the publisher's key", c.want); status != 0 {
				t.Errorf("it ended with %d", status)
			}
		})
	}
}

func TestScriptRefuses(t *testing.T) {
	const forged, changed = "is not signed with the publisher's key", "does not have the size and hash"
	_, stranger, _ := minisign.GenerateKey(nil)
	wrongKey := func(s *site) { s.sign(stranger, s.manifest.Text()) }
	editManifest := func(s *site) {
		s.edit(release.ManifestFile, func(text string) string { return strings.Replace(text, "serial 1", "serial 2", 1) })
	}
	// Only the time in gzip's header changes, so that it would still unpack and run.
	editTarball := func(s *site) { s.edit(newest, func(content string) string { return content[:4] + "x" + content[5:] }) }
	for name, c := range map[string]struct {
		prepare func(*site)
		want    string
	}{
		"a wrong key":                    {wrongKey, forged},
		"a wrong key, by openssl":        {func(s *site) { wrongKey(s); s.without = []string{"minisign"} }, forged},
		"a changed manifest":             {editManifest, forged},
		"a changed manifest, by openssl": {func(s *site) { editManifest(s); s.without = []string{"minisign"} }, forged},
		"an empty signature, by openssl": {func(s *site) { testbed.Write(s, s.folder, release.SignatureFile, ""); s.without = []string{"minisign"} }, forged},
		"no signature":                   {func(s *site) { s.remove(release.SignatureFile) }, "cannot get"},
		"no way to check":                {func(s *site) { s.without = []string{"minisign", "openssl"} }, "apt-get install openssl"},
		"another kind of signed text":    {func(s *site) { s.sign(s.key, append([]byte("aromba freeze 1\n"), s.manifest.Text()...)) }, "is not a manifest"},
		"an expired manifest":            {func(s *site) { s.manifest.Expires = time.Now(); s.sign(s.key, s.manifest.Text()) }, "expired"},
		"a changed tarball":              {editTarball, changed},
		"a changed unsigned tarball":     {func(s *site) { editTarball(s); s.settings.ReleaseKey = "" }, changed},
		"a cut tarball":                  {func(s *site) { s.edit(newest, func(content string) string { return content[:100] }) }, changed},
		"an endless tarball":             {func(s *site) { s.serve(newest) }, "is longer than"},
		"an endless manifest":            {func(s *site) { s.serve(release.ManifestFile) }, "is longer than"},
		"a missing tarball":              {func(s *site) { s.serve("-"); s.remove(newest) }, "404"},
		"only the other architecture": {func(s *site) { s.remove(newest); s.remove(strings.Replace(newest, "1.10", "1.1", 1)) },
			"it needs aromba-VERSION-linux-" + runtime.GOARCH},
		"a manifest saved on Windows": {func(s *site) { s.edit(release.ManifestFile, strings.NewReplacer("\n", "\r\n").Replace) }, "Windows line endings"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			c.prepare(s)
			output, status := s.install()
			testbed.Has(t, output, c.want)
			if testbed.HasNot(t, output, "ran 1."); status != 1 {
				t.Errorf("it ended with %d", status)
			}
		})
	}
}

func TestAnUnsignedBuildSaysSo(t *testing.T) {
	s := newSite(t)
	s.settings = release.Settings{}
	output, _ := s.install()
	testbed.Has(t, output, "NOT SIGNED", ranNew)
	testbed.HasNot(t, output, "is signed")
}

func TestACutOffScriptDoesNothing(t *testing.T) {
	s := newSite(t)
	s.serve("-")
	script := strings.TrimSpace(string(packaging.Script(s.settings)))
	for cut := 1; cut < len(script); cut *= 2 {
		output, _ := s.shell(script[:len(script)-cut])
		testbed.HasNot(t, output, "is signed", "ran 1.")
	}
}
