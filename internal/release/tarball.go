package release

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"aromba/internal/archive"
	"aromba/internal/layout"
)

// The most that a tarball expands to.
const (
	MaxUnpacked = 512 << 20
	MaxEntries  = 2000
	maxDepth    = 8
)

// A Tarball is a release's folder for one architecture.
type Tarball struct {
	Version, Architecture string
	Size                  int64
	SHA256                string
}

// Folder returns the name of the one folder at the tarball's top.
func (t Tarball) Folder() string { return "aromba-" + t.Version + "-linux-" + t.Architecture }

// Name returns the tarball's name at the host.
func (t Tarball) Name() string { return t.Folder() + ".tar.gz" }

// Measured returns the tarball with the size and hash of its content.
func (t Tarball) Measured(content []byte) Tarball {
	t.Size, t.SHA256 = int64(len(content)), fmt.Sprintf("%x", sha256.Sum256(content))
	return t
}

// Copy copies the tarball, and fails unless it is exactly what the manifest says. It reads at most
// one byte too many. Copy to where nobody else can write, and unpack that copy.
func (t Tarball) Copy(to io.Writer, from io.Reader) error {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(to, hash), io.LimitReader(from, t.Size+1))
	switch {
	case err != nil:
		return fmt.Errorf("copying %s: %w", t.Name(), err)
	case size > t.Size:
		return refuse("%s is larger than the %d bytes that the manifest says", t.Name(), t.Size)
	case size < t.Size:
		return refuse("%s ends after %d of the %d bytes that the manifest says", t.Name(), size, t.Size)
	case hex.EncodeToString(hash.Sum(nil)) != t.SHA256:
		return refuse("%s does not have the hash that the manifest says", t.Name())
	}
	return nil
}

// Unpack writes the release into an empty folder, which it makes if need be, and syncs it. It makes
// only folders and plain files, with mode 755 or 644. After an error, the caller removes the folder.
func (t Tarball) Unpack(from io.Reader, folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	if inside, err := os.ReadDir(folder); err != nil || len(inside) > 0 {
		return errors.Join(err, fmt.Errorf("cannot unpack %s into %s; name an empty folder", t.Name(), folder))
	}
	folders := []string{folder}
	err := archive.Walk(from, MaxUnpacked, MaxEntries, func(header *tar.Header, content io.Reader) error {
		name, inside := strings.CutPrefix(header.Name, t.Folder()+"/")
		path := filepath.Join(folder, name)
		switch fault := archive.Fault(header, "release"); {
		case fault != "":
			return fmt.Errorf("%.80q %s", header.Name, fault)
		case !inside:
			return fmt.Errorf("%.80q is not in %s, so this is another version or architecture", header.Name, t.Folder())
		case header.Size > MaxUnpacked:
			return archive.ErrTooLarge
		case strings.Count(name, "/") > maxDepth:
			return fmt.Errorf("%.80q is more than %d folders deep", header.Name, maxDepth)
		case header.Typeflag == tar.TypeReg:
			return writeFile(path, plainMode(fs.FileMode(header.Mode)), content)
		case name == "":
			return nil
		}
		folders = append(folders, path)
		return os.Mkdir(path, 0o755)
	})
	for _, folder := range folders {
		if err == nil {
			err = errors.Join(os.Chmod(folder, 0o755), layout.SyncFolder(folder))
		}
	}
	if err != nil {
		return fmt.Errorf("unpacking %s: %w", t.Name(), err)
	}
	return nil
}

func writeFile(path string, mode fs.FileMode, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Sync(), file.Close())
}

// plainMode keeps only whether the owner may run a file, which no umask changes.
func plainMode(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

// Pack writes the tarball of a release's folder. Only the files' names, their contents and which
// of them are programs decide its bytes.
func (t Tarball) Pack(to io.Writer, folder string, compress bool) error {
	files, packed := os.DirFS(folder), archive.NewWriter(to, compress)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(t.Folder(), name)
		if entry.IsDir() {
			return packed.Add(path+"/", 0o755, nil)
		}
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			return errors.Join(err, fmt.Errorf("%s is not a plain file, and a release holds no other", name))
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return packed.Add(path, plainMode(info.Mode()), content)
	})
	if err := errors.Join(err, packed.Close()); err != nil {
		return fmt.Errorf("packing %s: %w", folder, err)
	}
	return nil
}
