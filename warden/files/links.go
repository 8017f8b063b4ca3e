package files

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/warden/mounts"
)

// A hard link has one name where a cage looks, and another in a closed path. Either side can be vast,
// so the smaller is searched. The other is looked at only if that has a file with several names.

const (
	// fewFiles are counted on the cage's side before it is asked which side is smaller.
	fewFiles = 2000
	// maxLinkSearch bounds the search of closed paths. Past it, each file that could be linked there is hidden.
	maxLinkSearch = 500_000
)

// A twin is a file with several names, on one mount. Through another mount its names would be counted twice.
type twin struct {
	fileID
	mount uint64
}

// countName notes one name of a file that a cage would see.
func (s *hiding) countName(stat *unix.Stat_t, mount uint64) {
	if key := (twin{fileID{stat.Dev, stat.Ino}, mount}); isFile(stat) && stat.Nlink > 1 {
		unseen, met := s.unseen[key]
		if !met {
			unseen = int(stat.Nlink)
		}
		s.unseen[key] = unseen - 1
	}
}

// findLinks sets linked, after a search.
func (s *hiding) findLinks(closed []string) error {
	closed = slices.Concat(closed, s.secrets)
	if s.uncounted > 0 {
		if s.eachLinked(closed, s.uncounted, s.noteLink) {
			return nil
		}
		if err := s.search(-1); err != nil {
			return err
		}
	}
	strays := map[fileID]bool{}
	for file, unseen := range s.unseen {
		if unseen != 0 {
			strays[file.fileID] = true
		}
	}
	if len(strays) == 0 || s.eachLinked(closed, maxLinkSearch, func(file fileID) {
		if strays[file] {
			s.noteLink(file)
		}
	}) {
		return nil
	}
	for file := range strays {
		s.noteLink(file)
	}
	return nil
}

func (s *hiding) noteLink(file fileID) {
	if !slices.Contains(s.linked[file.inode], file.device) {
		s.linked[file.inode] = append(s.linked[file.inode], file.device)
	}
}

// eachLinked visits the files with several names in some paths, and reports whether it got through
// within so many entries. It passes over what Undo has saved, which shares its files with the places
// that they came from, and over mounts that can hang, unless the cage is given one.
func (s *hiding) eachLinked(paths []string, most int, visit func(fileID)) (complete bool) {
	var walk func(path string) bool
	walk = func(path string) bool {
		var stat unix.Stat_t
		most--
		if most < 0 || s.ctx.Err() != nil {
			return false
		} else if filepath.Base(path) == layout.VaultName || strings.HasSuffix(path, layout.Installed.Undo()) || s.shuns(path) || unix.Lstat(path, &stat) != nil {
			return true
		}
		if isFile(&stat) && stat.Nlink > 1 {
			visit(fileID{stat.Dev, stat.Ino})
		}
		if !isFolder(&stat) {
			return true
		}
		folder, err := os.OpenFile(path, unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
		if err != nil {
			return true
		}
		defer folder.Close()
		for {
			names, err := folder.Readdirnames(1000)
			if slices.ContainsFunc(names, func(name string) bool { return !walk(path + "/" + name) }) {
				return false
			} else if err != nil {
				return err == io.EOF || os.IsNotExist(err)
			}
		}
	}
	return !slices.ContainsFunc(paths, func(path string) bool { return !walk(path) })
}

func (s *hiding) shuns(path string) bool { return mounts.Holding(s.shunned, path).Point != "" }

// shunned returns the mounts that can hang, and whose filesystem holds none of the places.
func shunned(table []mounts.Mount, places map[string]*os.File) []mounts.Mount {
	used := map[string]bool{}
	for place := range places {
		used[mounts.Holding(table, place).Filesystem] = true
	}
	return slices.DeleteFunc(slices.Clone(table), func(mount mounts.Mount) bool {
		return !mount.CanHang() || mount.Type == "autofs" || used[mount.Filesystem]
	})
}
