package files

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/mounts"
	"aromba/warden/policy"
)

const (
	// maxHidden bounds the masks of one cage, each of which is a mount.
	maxHidden = 20_000
	// maxLinkSearch bounds the search of one closed folder for hard links, since a fence can be vast.
	maxLinkSearch = 1000
)

// Admits reports whether a cage may be given a path at all.
func (v View) Admits(name string) bool {
	h, err := v.open(name, content)
	if err == nil {
		h.close()
	}
	return err == nil && !policy.MailSpool(name)
}

// ToHide returns, sorted, what a cage must not see in the folders behind some handles: secrets,
// fences, mail, what is private in /etc, other filesystems, and whatever cannot be searched. It
// adds the hard links to those, and to anything in the paths of closed. Outside the touches it adds
// named pipes, since reading one takes what was meant for another program.
func (v View) ToHide(ctx context.Context, places map[string]*os.File, touches, closed []string) ([]string, error) {
	s := hiding{View: v, ctx: ctx, places: places, touches: touches, mounts: mountPoints(), linked: map[uint64][]uint64{}}
	s.noteLinks(closed)
	err := s.search()
	// Rarely, a secret that the search found has a second name, which it may have passed.
	if err == nil && s.noteLinks(s.secrets) {
		err = s.search()
	}
	slices.Sort(s.hidden)
	return s.hidden, err
}

type hiding struct {
	View
	ctx     context.Context
	places  map[string]*os.File
	touches []string
	mounts  map[string]bool
	// linked holds the files that are closed under one of several names: by number, their devices.
	linked map[uint64][]uint64
	// listings has a buffer for each level of folders.
	listings [][]byte
	// secrets are those of hidden that the policy closes.
	hidden, secrets []string
}

func (s *hiding) search() error {
	s.hidden = nil
	for name, place := range s.places {
		if info, err := place.Stat(); err == nil && !info.IsDir() {
			continue
		}
		if err := s.folder(int(place.Fd()), ".", name, 0); err != nil {
			return err
		} else if slices.Contains(s.hidden, name) {
			return fmt.Errorf("%s cannot be searched for secrets", name)
		}
	}
	return nil
}

// mountPoints finds files that are mounts, which a listing does not tell from others. Those in
// /etc are how a container gets its resolv.conf.
func mountPoints() map[string]bool {
	table, _ := mounts.Table("self")
	points := map[string]bool{}
	for _, mount := range table {
		if !manifests.Within(mount.Point, "/etc") {
			points[mount.Point] = true
		}
	}
	return points
}

// HomeSecrets returns the secrets that lie at the top of the machine's homes.
func (v View) HomeSecrets() []string {
	homes, _ := filepath.Glob("/home/*/.*")
	roots, _ := filepath.Glob("/root/.*")
	return slices.DeleteFunc(append(homes, roots...), func(path string) bool { return v.Policy.Path(path, false) == policy.Open })
}

// noteLinks looks at the first files in closed paths, and reports whether it learnt anything. It
// passes over what Undo has saved, which shares its files with the places that they came from.
func (s *hiding) noteLinks(paths []string) (learnt bool) {
	for _, path := range paths {
		found := []string{path}
		for i := 0; i < len(found); i++ {
			var stat unix.Stat_t
			if path = found[i]; filepath.Base(path) == layout.VaultName || strings.HasSuffix(path, layout.Installed.Undo()) || unix.Lstat(path, &stat) != nil {
				continue
			}
			if isFile(&stat) && stat.Nlink > 1 && !slices.Contains(s.linked[stat.Ino], stat.Dev) {
				s.linked[stat.Ino], learnt = append(s.linked[stat.Ino], stat.Dev), true
			} else if isFolder(&stat) && len(found) < maxLinkSearch {
				folder, _ := os.OpenFile(path, unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
				names, _ := folder.Readdirnames(maxLinkSearch - len(found))
				folder.Close()
				for _, name := range names {
					found = append(found, path+"/"+name)
				}
			}
		}
	}
	return learnt
}

// folder reads the kernel's listing itself, which has each file's kind and number. So it needs no
// stat outside /etc, and a large tree costs little more than its names.
func (s *hiding) folder(parent int, name, fullName string, level int) error {
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	if !s.leadsToPlace(fullName) {
		how.Resolve |= unix.RESOLVE_NO_XDEV
	}
	fd, err := unix.Openat2(parent, name, &how)
	if err == unix.ENOENT {
		return nil
	} else if err != nil {
		return s.hide(fullName)
	}
	defer unix.Close(fd)
	if level == len(s.listings) {
		s.listings = append(s.listings, make([]byte, 16<<10))
	}
	for s.ctx.Err() == nil {
		length, err := unix.Getdents(fd, s.listings[level])
		if length == 0 || err == unix.ENOENT {
			return nil
		} else if err != nil {
			return s.hide(fullName)
		}
		for rest := s.listings[level][:length]; len(rest) > 0; {
			// A struct linux_dirent64.
			number, size, kind := binary.NativeEndian.Uint64(rest), binary.NativeEndian.Uint16(rest[16:]), rest[18]
			name, _, _ := bytes.Cut(rest[19:size], []byte{0})
			if rest = rest[size:]; string(name) != "." && string(name) != ".." {
				if err := s.entry(fd, fullName+"/"+string(name), number, kind, level); err != nil {
					return err
				}
			}
		}
	}
	return fmt.Errorf("the search for secrets in %s did not end in time; give the chore narrower paths", fullName)
}

func (s *hiding) entry(folder int, path string, number uint64, kind byte, level int) error {
	name, private := filepath.Base(path), false
	if devices := s.linked[number]; kind == unix.DT_UNKNOWN || kind != unix.DT_LNK && (devices != nil || manifests.Within(path, "/etc")) {
		var stat unix.Stat_t
		err := unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		kind, private = byte(stat.Mode>>12), err != nil || !isPublic(path, &stat) || slices.Contains(devices, stat.Dev)
	}
	switch isFolder := kind == unix.DT_DIR; {
	case kind == unix.DT_LNK: // judged where it lands, which is hidden or absent by itself
	case s.places[path] != nil:
	case private || s.closed(path, isFolder) || s.Decoys.Hides(folder, name):
		s.secrets = append(s.secrets, path)
		return s.hide(path)
	case s.mounts[path] && !isFolder, isFolder && level == maxNesting,
		kind == unix.DT_FIFO && !slices.ContainsFunc(s.touches, func(touch string) bool { return manifests.Within(path, touch) }):
		return s.hide(path)
	case isFolder:
		return s.folder(folder, name, path, level+1)
	}
	return nil
}

// leadsToPlace is true of another filesystem that must be searched, since a mask on it would cover a place.
func (s *hiding) leadsToPlace(folder string) bool {
	for place := range s.places {
		if manifests.Within(place, folder) {
			return true
		}
	}
	return false
}

func (s *hiding) closed(path string, folder bool) bool {
	switch s.Policy.Path(path, folder) {
	case policy.Open:
		return folder && policy.MailSpool(path)
	case policy.SecretName:
		if !strings.HasSuffix(path, ".pem") {
			return true
		}
		h, err := land(path)
		if err != nil {
			return true
		}
		defer h.close()
		return !s.onlyCertificates(path, h)
	}
	return true
}

func (s *hiding) hide(path string) error {
	if s.hidden = append(s.hidden, path); len(s.hidden) > maxHidden {
		return fmt.Errorf("over %d files would have to be hidden from the chore; give it narrower paths", maxHidden)
	}
	return nil
}
