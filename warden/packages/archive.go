package packages

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"strings"

	"aromba/internal/archive"
	"aromba/internal/layout"
	"aromba/internal/wire"
)

// maxEntries leaves room for the fixed files and the folders.
const maxEntries = maxShellFiles + 16

// Pack returns the package of the files. The same files always give the same bytes. Not to
// compress is quicker, for a package that only travels to the Warden.
func (f Files) Pack(compress bool) ([]byte, error) {
	paths, err := f.paths()
	if err != nil {
		return nil, err
	}
	packed := bytes.NewBuffer(make([]byte, 0, len(f[layout.SkillModule])+64<<10))
	entries := archive.NewWriter(packed, compress)
	for _, path := range paths {
		if err := entries.Add(path, 0o644, f[path]); err != nil {
			return nil, err
		}
	}
	if err := entries.Close(); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}

// Unpack returns the files of a package. It refuses one that holds anything but a skill's files.
func Unpack(packed []byte) (Files, error) {
	if len(packed) > MaxPackage {
		return nil, wire.Errorf(wire.Limit, "the package is over the limit of %d MiB; make large files assets", MaxPackage>>20)
	}
	files := Files{}
	err := archive.Walk(bytes.NewReader(packed), MaxPackage, maxEntries, files.readEntry)
	if err == nil {
		err = files.checkCount()
	}
	switch _, isWorded := errors.AsType[*wire.Error](err); {
	case err == nil:
		return files, nil
	case isWorded:
		return nil, err
	case err == archive.ErrNotGzip:
		return nil, wire.Errorf(wire.Invalid, `this is not a skill's package, which is a tar.gz; name the .aromba file that "aromba skill pack" made, or the skill's folder`)
	case err == archive.ErrTooLarge:
		return nil, wire.Errorf(wire.Limit, "the package expands to over the limit of %d MiB; %s", MaxPackage>>20, packAgain)
	case err == archive.ErrTooMany:
		return nil, wire.Errorf(wire.Limit, "the package has more than %d entries; %s", maxEntries, packAgain)
	case err == archive.ErrTrailing:
		return nil, wire.Errorf(wire.Invalid, "the package has more data after its end; %s", packAgain)
	}
	return nil, wire.Errorf(wire.Invalid, "the package is damaged (%v); download or pack it again", err)
}

func (f Files) readEntry(header *tar.Header, content io.Reader) error {
	path := strings.TrimPrefix(header.Name, "./")
	folder, isFolder := strings.TrimSuffix(path, "/"), header.Typeflag == tar.TypeDir
	fault := archive.Fault(header, "skill")
	switch _, twice := f[path]; {
	case fault != "":
	case isFolder && (path == "" || folder == "." || shellFolders[folder] != nil):
		return nil
	case isFolder:
		fault = "is a folder that no skill has"
	case twice:
		fault = "is there twice"
	}
	if fault != "" {
		return wire.Errorf(wire.Invalid, "%.80q in the package %s; %s", header.Name, fault, packAgain)
	}
	if err := checkFile(path, header.Size); err != nil {
		return err
	}
	f[path] = make([]byte, header.Size)
	_, err := io.ReadFull(content, f[path])
	return err
}
