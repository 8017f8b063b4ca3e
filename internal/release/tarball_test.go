package release_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"aromba/internal/release"
	"aromba/internal/testbed"
)

var amd64 = release.Tarball{Version: "1.2.3", Architecture: "amd64"}

const top = "aromba-1.2.3-linux-amd64/"

// packSample packs a release that was written under a umask.
func packSample(t testing.TB, tarball release.Tarball, umask fs.FileMode) []byte {
	folder := t.TempDir()
	testbed.Must(t, os.Mkdir(filepath.Join(folder, "skills"), 0o777&^umask),
		os.WriteFile(filepath.Join(folder, "aromba"), []byte("program"), 0o777&^umask),
		os.WriteFile(filepath.Join(folder, "skills/skill.toml"), []byte("text"), 0o666&^umask))
	var packed bytes.Buffer
	testbed.Must(t, tarball.Pack(&packed, folder, true))
	return packed.Bytes()
}

func listing(t testing.TB, folder string) (lines []string) {
	testbed.Must(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != folder {
			content, _ := os.ReadFile(path)
			lines = append(lines, fmt.Sprintf("%s %s %s", info.Mode(), path[len(folder)+1:], content))
		}
		return err
	}))
	return lines
}

func TestPackAndUnpackIgnoreTheUmask(t *testing.T) {
	packed, folder := packSample(t, amd64, 0o022), t.TempDir()
	if !bytes.Equal(packed, packSample(t, amd64, 0o077)) {
		t.Error("the umask changes the tarball")
	}
	defer syscall.Umask(syscall.Umask(0o077))
	testbed.Must(t, amd64.Unpack(bytes.NewReader(packed), filepath.Join(folder, "new")))
	want := []string{"drwxr-xr-x new ", "-rwxr-xr-x new/aromba program", "drwxr-xr-x new/skills ", "-rw-r--r-- new/skills/skill.toml text"}
	if got := listing(t, folder); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	expectRefusal(t, amd64.Unpack(bytes.NewReader(packed), folder), "name an empty folder")
}

func TestCopyTakesOnlyWhatTheManifestSays(t *testing.T) {
	packed, tarball := packSample(t, amd64, 0), amd64
	tarball.Size, tarball.SHA256 = int64(len(packed)), fmt.Sprintf("%x", sha256.Sum256(packed))
	var copied bytes.Buffer
	if testbed.Must(t, tarball.Copy(&copied, bytes.NewReader(packed))); !bytes.Equal(copied.Bytes(), packed) {
		t.Error("the copy differs")
	}
	changed := slices.Clone(packed)
	changed[4]++ // gzip's time, which unpacking would not notice
	expectRefusal(t, tarball.Copy(io.Discard, bytes.NewReader(changed)), "does not have the hash")
	expectRefusal(t, tarball.Copy(io.Discard, bytes.NewReader(packed[1:])), "ends after")
	expectRefusal(t, tarball.Copy(io.Discard, rand.Reader), "is larger than")
	expectRefusal(t, tarball.Copy(io.Discard, bytes.NewReader(packSample(t, release.Tarball{Version: "1.2.3", Architecture: "arm64"}, 0))), "that the manifest says")
	_, err := manifestOf(1, "1.2.3").Releases[0].Tarball("riscv64")
	expectRefusal(t, err, "not built for riscv64")
}

func tarOf(headers ...tar.Header) []byte {
	var plain bytes.Buffer
	entries := tar.NewWriter(&plain)
	for _, header := range headers {
		entries.WriteHeader(&header)
	}
	entries.Close()
	return plain.Bytes()
}

func zip(plain []byte) []byte {
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	zipped.Write(plain)
	zipped.Close()
	return packed.Bytes()
}

// It passes release.maxDepth too.
func TestEdgesOfATarball(t *testing.T) {
	one := func(header tar.Header) []byte { return zip(tarOf(header)) }
	for _, c := range []struct {
		packed []byte
		words  string
	}{
		{packSample(t, release.Tarball{Version: "1.2.3", Architecture: "arm64"}, 0), "another version or architecture"},
		{packSample(t, release.Tarball{Version: "1.2.2", Architecture: "amd64"}, 0), "another version or architecture"},
		{one(tar.Header{Name: top + "../outside"}), "leads out"},
		{one(tar.Header{Name: top + "link", Typeflag: tar.TypeSymlink, Linkname: ".."}), "is a link"},
		{one(tar.Header{Name: top + "link", Typeflag: tar.TypeLink, Linkname: "../outside"}), "is a link"},
		{one(tar.Header{Name: top + "pipe", Typeflag: tar.TypeFifo}), "a device or a pipe"},
		{one(tar.Header{Name: top + "huge", Size: release.MaxUnpacked + 1}), "over the limit"},
		{one(tar.Header{Name: top + strings.Repeat("a/", 9)}), "folders deep"},
		{zip(tarOf(tar.Header{Name: top + "twice"}, tar.Header{Name: top + "twice"})), "file exists"},
		{zip(tarOf(slices.Repeat([]tar.Header{{Name: top}}, release.MaxEntries+1)...)), "too many entries"},
		{append(packSample(t, amd64, 0), 0), "after its end"},
		{packSample(t, amd64, 0)[:60], "unexpected EOF"},
		{[]byte("<html>"), "not a tar.gz"},
	} {
		folder := t.TempDir()
		expectRefusal(t, amd64.Unpack(bytes.NewReader(c.packed), filepath.Join(folder, "new")), c.words)
		if beside, _ := os.ReadDir(folder); len(beside) != 1 {
			t.Errorf("%s: wrote %v", c.words, beside)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(tarOf(tar.Header{Name: top + "a/"}, tar.Header{Name: top + "a/setuid", Mode: 0o6777}))
	f.Add(tarOf(tar.Header{Name: top + "a", Typeflag: tar.TypeSymlink, Linkname: ".."}, tar.Header{Name: top + "a/b", Format: tar.FormatPAX}))
	f.Fuzz(func(t *testing.T, plain []byte) {
		folder := t.TempDir()
		amd64.Unpack(bytes.NewReader(zip(plain)), filepath.Join(folder, "new"))
		for _, line := range listing(t, folder) {
			mode, name, _ := strings.Cut(line, " ")
			if !slices.Contains([]string{"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"}, mode) || name != "new " && !strings.HasPrefix(name, "new/") {
				t.Errorf("made %q", line)
			}
		}
	})
}
