package integrity

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
)

// maxFiles bounds a release, whose list is kept in the Warden's state.
const maxFiles = 2000

// Hashes has the SHA-256 of files, by their paths in one folder.
type Hashes map[string]string

// OfRelease hashes a release's programs and its skills. Whatever else shares their folder is not Aromba's.
func OfRelease(ctx context.Context, release layout.Release) (Hashes, error) {
	return ofFolder(ctx, string(release), func(name string) bool {
		return strings.HasPrefix(name, "aromba") || name == filepath.Base(release.Skills())
	})
}

// InSkill says how an installed skill's files differ from their list, whose own hash is given.
func InSkill(ctx context.Context, folder, listSum string) ([]string, error) {
	found, err := ofFolder(ctx, folder, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	listed := Hashes{layout.SkillSums: listSum}
	if found[layout.SkillSums] != listSum {
		return listed.Differences(Hashes{layout.SkillSums: found[layout.SkillSums]}), nil
	}
	list, err := os.ReadFile(filepath.Join(folder, layout.SkillSums))
	for line := range strings.Lines(string(list)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		listed[name] = sum
	}
	return listed.Differences(found), err
}

// Differences says of each file that is not as listed what became of it.
func (listed Hashes) Differences(found Hashes) (differences []string) {
	for _, name := range keysOf(listed, found) {
		switch {
		case listed[name] == found[name]:
		case found[name] == "":
			differences = append(differences, fmt.Sprintf("%q is gone", name))
		case listed[name] == "":
			differences = append(differences, fmt.Sprintf("%q is new", name))
		default:
			differences = append(differences, fmt.Sprintf("%q was changed", name))
		}
	}
	return differences
}

// ofFolder hashes all that is under the wanted names at the top of a folder.
func ofFolder(ctx context.Context, folder string, wanted func(name string) bool) (Hashes, error) {
	hashes, buffer := Hashes{}, make([]byte, 64<<10)
	return hashes, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || name == ".":
			return err
		case !wanted(top) && entry.IsDir():
			return fs.SkipDir
		case !wanted(top) || entry.IsDir():
			return nil
		case len(hashes) == maxFiles:
			hashes["..."] = "more files than any release has"
			return fs.SkipAll
		case !entry.Type().IsRegular():
			hashes[name] = "not a file"
			return nil
		}
		if hashes[name], err = ofFile(ctx, filepath.Join(folder, name), buffer); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func ofFile(ctx context.Context, path string, buffer []byte) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	for ctx.Err() == nil {
		length, err := file.Read(buffer)
		hash.Write(buffer[:length])
		if err == io.EOF {
			return fmt.Sprintf("%x", hash.Sum(nil)), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}
