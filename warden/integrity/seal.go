// Package integrity finds what was changed behind the Warden's back.
//
// The Warden's own files are sealed (seal.go, write.go): each begins with its own hash, and has a
// copy beside it. One that was edited is set aside, and the copy put in its place (edits.go). Files
// that never change are compared with a list of hashes (hashes.go).
//
// No key is involved, since whoever can edit these files could read it. This finds accidents and
// blind writes, not someone who has root and has read this.
package integrity

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"

	"aromba/warden/disk"
)

// What lies beside a sealed file.
const (
	// spare is where the next version is written, and between writes has a copy of this one.
	spare = ".spare"
	// begun is empty. Once it is there, a file without a seal is no longer one from an older Aromba.
	begun = ".sealed"
	// edited is the file as it was found changed, and unedited what the Warden had written.
	edited, unedited = ".edited", ".unedited"
)

// Files returns a sealed file and all that may lie beside it, which can only be moved together.
func Files(path string) []string {
	return []string{path, path + spare, path + begun, path + edited, path + unedited}
}

// writing keeps this process from seeing one of its own writes half made.
var writing sync.Mutex

// A version is the content of a file or of its spare.
type version struct {
	content []byte
	// sound is set if the content is what its seal says.
	exists, hasSeal, sound bool
	serial                 int
	// isCopy is set in a spare that was written after its file.
	isCopy bool
}

// A seal is a first member in JSON, and a comment in TOML.
var sealPattern = regexp.MustCompile(`^(?:(\{)"seal": "|# seal: ")(\d{1,15}) ([0-9a-f]{64})( copy)?"[,\n]`)

func (v version) sum() string {
	return Sum(fmt.Appendf(nil, "%d %s", v.serial, bytes.TrimRight(v.content, " ")))
}

func (v version) sealed(path string) []byte {
	seal := fmt.Sprint(v.serial, " ", v.sum())
	if v.isCopy {
		seal += " copy"
	}
	if isJSON(path) {
		return fmt.Appendf(nil, `{"seal": %q,%s`, seal, bytes.TrimPrefix(v.content, []byte("{")))
	}
	return fmt.Appendf(nil, "# seal: %q\n%s", seal, v.content)
}

func isJSON(path string) bool { return filepath.Ext(path) == ".json" }

func unseal(stored []byte) version {
	v := version{content: bytes.TrimRight(stored, " "), exists: true}
	if seal := sealPattern.FindSubmatch(v.content); seal != nil {
		v.serial, _ = strconv.Atoi(string(seal[2]))
		v.content = append(bytes.Clone(seal[1]), v.content[len(seal[0]):]...)
		v.hasSeal, v.sound, v.isCopy = true, v.sum() == string(seal[3]), seal[4] != nil
	}
	return v
}

func readVersion(path string) (version, error) {
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return version{}, nil
	}
	return unseal(stored), err
}

// A pair is a sealed file and its spare, at one moment.
type pair struct {
	path        string
	file, spare version
	begun       bool
}

func readPair(path string) (pair, error) {
	file, fileError := readVersion(path)
	other, spareError := readVersion(path + spare)
	return pair{path, file, other, disk.Exists(path + begun)}, errors.Join(fileError, spareError)
}

// isEdited is false of all that a write can leave behind, wherever it is cut short: the file is
// then as it was or as it was to be, and only the spare can be torn.
func (p pair) isEdited() bool {
	if !p.file.sound {
		return p.file.hasSeal || p.begun || p.spare.sound && p.spare.isCopy
	}
	return p.spare.sound && p.spare.isCopy && p.spare.serial >= p.file.serial && p.spare.sum() != p.file.sum()
}

func (p pair) best() version {
	if p.isEdited() && p.spare.sound {
		return p.spare
	}
	return p.file
}

// Read returns what was last written to path, which is the copy if the file has been edited. Where
// the copy is lost too, it is the file as it is. It changes nothing.
func Read(path string) ([]byte, error) {
	writing.Lock()
	defer writing.Unlock()
	p, err := readPair(path)
	if err == nil && !p.best().exists {
		err = fs.ErrNotExist
	}
	return p.best().content, err
}

// Sum returns a SHA-256 as sha256sum prints it.
func Sum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
