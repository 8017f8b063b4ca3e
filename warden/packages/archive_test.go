package packages

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/internal/wire"
	"aromba/manifests"
)

func mustPack(t testing.TB, files Files) []byte {
	archive, err := files.Pack(true)
	testbed.Must(t, err)
	return archive
}

// tarOf has headers alone, and no end.
func tarOf(t testing.TB, headers ...tar.Header) []byte {
	var plain bytes.Buffer
	for _, header := range headers {
		testbed.Must(t, tar.NewWriter(&plain).WriteHeader(&header))
	}
	return plain.Bytes()
}

func zipped(parts ...[]byte) []byte {
	var archive bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	for _, part := range parts {
		writer.Write(part)
	}
	writer.Close()
	return archive.Bytes()
}

func run(t *testing.T, folder, program string, arguments ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		corpus.Lacks(t, program+" is not installed")
	}
	command := exec.Command(program, arguments...)
	command.Dir, command.Stderr = folder, t.Output()
	output, err := command.Output()
	testbed.Must(t, err)
	return output
}

func TestPackingIsReproducibleAndCanBeUndone(t *testing.T) {
	for _, compress := range []bool{true, false} {
		archive, err := sample().Pack(compress)
		testbed.Must(t, err)
		again, _ := sample().Pack(compress)
		files, err := Unpack(archive)
		if diff := cmp.Diff(sample(), files); diff != "" || !bytes.Equal(archive, again) {
			t.Errorf("compress %v: %v\n%s", compress, err, diff)
		}
	}
	_, err := sample("../a", "").Pack(true)
	expectRefusal(t, err, wire.Invalid, "not one of a skill's files")
}

func TestTheLargestSkillFitsARequest(t *testing.T) {
	largest := int64(maxShellFiles*manifests.MaxSize + maxEntries*1024)
	for _, most := range fixedFiles {
		largest += most
	}
	if largest+largest/100 > MaxPackage || base64.StdEncoding.EncodedLen(MaxPackage+MaxSignature)+wire.MaxRequest > wire.MaxRootRequest {
		t.Errorf("a skill can hold %d bytes, a package %d and a request %d", largest, MaxPackage, wire.MaxRootRequest)
	}
}

func TestStockTar(t *testing.T) {
	folder := folderOf(t, sample())
	for _, format := range []string{"gnu", "pax"} {
		files, err := Unpack(run(t, folder, "tar", "czf", "-", "--format", format, "."))
		if diff := cmp.Diff(sample(), files); diff != "" {
			t.Errorf("%s: %v\n%s", format, err, diff)
		}
	}
	testbed.Must(t, os.Truncate(filepath.Join(folder, "skill.wasm"), 1<<20))
	for _, format := range []string{"gnu", "pax"} {
		_, err := Unpack(run(t, folder, "tar", "czf", "-", "--format", format, "--sparse", "skill.wasm"))
		expectRefusal(t, err, wire.Invalid, "is a sparse file")
	}
	testbed.Write(t, folder, "a.tar.gz", string(mustPack(t, sample())))
	testbed.Has(t, string(run(t, folder, "tar", "tvzf", "a.tar.gz", "--utc")), "-rw-r--r-- 0/0", "1970-01-01 00:00 chores/tidy.sh")
}

func TestEdgesOfAnArchive(t *testing.T) {
	of := func(headers ...tar.Header) []byte { return zipped(tarOf(t, headers...)) }
	good := mustPack(t, sample())
	wrongSum := slices.Clone(good)
	wrongSum[len(good)-8]++
	// A header of extra fields, which a reader skips without a word however often it comes.
	extra := tarOf(t, tar.Header{Name: "skill.toml", PAXRecords: map[string]string{"comment": strings.Repeat("a", 1<<19)}})
	extra = extra[:len(extra)-512]
	for kind, cases := range map[wire.ErrorKind]map[string][]byte{
		wire.Invalid: {
			"not a skill's package":                        []byte("<html>"),
			"damaged (unexpected EOF)":                     good[:len(good)/2],
			"damaged (gzip: invalid checksum)":             wrongSum,
			"more data after its end":                      append(slices.Clone(good), 0),
			"data after its end; make":                     slices.Concat(good, good),
			"has more data":                                zipped(make([]byte, 1024), tarOf(t, tar.Header{Name: "skill.toml"})),
			`"../skill.toml" in the package leads out`:     of(tar.Header{Name: "../skill.toml"}),
			`"/skill.toml" in the package leads out`:       of(tar.Header{Name: "/skill.toml"}),
			`"chores/../a.sh" in the package leads out`:    of(tar.Header{Name: "chores/../a.sh"}),
			`"/" in the package leads out`:                 of(tar.Header{Name: "/", Typeflag: tar.TypeDir}),
			`"chores" in the package is a link`:            of(tar.Header{Name: "chores", Typeflag: tar.TypeSymlink, Linkname: "a"}),
			`"skill.toml" in the package is a link`:        of(tar.Header{Name: "skill.toml", Typeflag: tar.TypeLink, Linkname: "a"}),
			`"skill.toml" in the package is a device`:      of(tar.Header{Name: "skill.toml", Typeflag: tar.TypeChar}),
			`"tools.json" in the package is a device`:      of(tar.Header{Name: "tools.json", Typeflag: tar.TypeFifo}),
			"is not a plain file":                          of(tar.Header{Name: "skill.toml", Typeflag: tar.TypeCont}),
			"is a folder that no skill has":                of(tar.Header{Name: "assets/", Typeflag: tar.TypeDir}),
			`"./skill.toml" in the package is there twice`: of(tar.Header{Name: "skill.toml"}, tar.Header{Name: "./skill.toml"}),
			`"SHA256SUMS" is not one of a skill's files`:   of(tar.Header{Name: "SHA256SUMS"}),
			`"a/b" is not a name`:                          of(tar.Header{Name: "chores/a/b.sh"}),
		},
		wire.Limit: {
			"the package is over the limit":          make([]byte, MaxPackage+1),
			"skill.wasm is over the limit of 32 MiB": of(tar.Header{Name: "skill.wasm", Size: 1 << 40}),
			"expands to over the limit":              zipped(make([]byte, MaxPackage+1)),
			"the package expands":                    zipped(slices.Repeat([][]byte{extra}, 2*MaxPackage>>20)...),
			"more than 80 entries":                   of(slices.Repeat([]tar.Header{{Name: "./", Typeflag: tar.TypeDir}}, maxEntries+1)...),
		},
	} {
		for words, archive := range cases {
			_, err := Unpack(archive)
			expectRefusal(t, err, kind, words)
		}
	}
}

// The input is zipped here, or the checksum would turn away nearly every change.
func FuzzUnpack(f *testing.F) {
	unzipped, _ := gzip.NewReader(bytes.NewReader(mustPack(f, sample())))
	plain, _ := io.ReadAll(unzipped)
	f.Add(plain)
	f.Add(tarOf(f, tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "skill.toml", PAXRecords: map[string]string{"comment": "a"}}))
	f.Fuzz(func(t *testing.T, plain []byte) {
		files, err := Unpack(zipped(plain))
		if err == nil {
			again, _ := Unpack(mustPack(t, files))
			if diff := cmp.Diff(files, again); diff != "" {
				t.Error(diff)
			}
			_, err = Check(files)
		}
		if fault := wire.AsError(err); fault != nil && (fault.Kind == wire.Failed || !manifests.IsLine(fault.Message)) {
			t.Errorf("the error is %#v", fault)
		}
	})
}
