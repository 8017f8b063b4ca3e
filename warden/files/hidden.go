package files

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/manifests"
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
// adds the hard links to those, and to anything in the paths of closed.
func (v View) ToHide(ctx context.Context, places map[string]*os.File, closed []string) ([]string, error) {
	s := hiding{View: v, ctx: ctx, places: places, mounts: mountPoints(), linked: map[fileID]bool{}}
	if err := s.search(); err != nil {
		return nil, err
	}
	for _, path := range slices.Concat(closed, s.secrets) {
		budget := maxLinkSearch
		s.noteLinks(path, &budget)
	}
	// Only in the rare case that a secret has another name is every file looked at.
	if len(s.linked) > 0 {
		if err := s.search(); err != nil {
			return nil, err
		}
	}
	slices.Sort(s.hidden)
	return s.hidden, nil
}

type hiding struct {
	View
	ctx    context.Context
	places map[string]*os.File
	mounts map[string]bool
	// linked holds the files that are closed under one of several names.
	linked map[fileID]bool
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
	table, _ := os.ReadFile("/proc/self/mountinfo")
	points, escapes := map[string]bool{}, strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for line := range strings.Lines(string(table)) {
		if point := strings.Split(line, " ")[4]; !manifests.Within(point, "/etc") {
			points[escapes.Replace(point)] = true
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

// noteLinks looks at the first files of a closed path. It passes over what Undo has saved, which
// shares its files with the places that they came from.
func (s *hiding) noteLinks(path string, budget *int) {
	var stat unix.Stat_t
	if *budget--; unix.Lstat(path, &stat) != nil || filepath.Base(path) == layout.VaultName || strings.HasSuffix(path, layout.Installed.Undo()) {
		return
	}
	if isFile(&stat) && stat.Nlink > 1 {
		s.linked[fileID{stat.Dev, stat.Ino}] = true
	} else if isFolder(&stat) && *budget > 0 {
		folder, _ := os.OpenFile(path, unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
		names, _ := folder.Readdirnames(*budget)
		folder.Close()
		for _, name := range names {
			s.noteLinks(path+"/"+name, budget)
		}
	}
}

// folder needs no stat outside /etc, so that a large tree costs little more than its names.
func (s *hiding) folder(parent int, name, fullName string, level int) error {
	fd, err := unix.Openat2(parent, name, &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV})
	if err == unix.ENOENT {
		return nil
	} else if err != nil {
		return s.hide(fullName)
	}
	folder := os.NewFile(uintptr(fd), fullName)
	defer folder.Close()
	inEtc := manifests.Within(fullName, "/etc")
	for {
		entries, err := folder.ReadDir(1024)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return s.hide(fullName)
		}
		for _, entry := range entries {
			// A link is judged where it lands, which is hidden or absent by itself.
			if entry.Type() == fs.ModeSymlink {
				continue
			}
			path := fullName + "/" + entry.Name()
			var stat unix.Stat_t
			switch {
			case s.places[path] != nil:
			case s.closed(path, entry.IsDir()), (inEtc || len(s.linked) > 0) &&
				unix.Fstatat(fd, entry.Name(), &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && (!isPublic(path, &stat) || s.linked[fileID{stat.Dev, stat.Ino}]):
				s.secrets = append(s.secrets, path)
				err = s.hide(path)
			case s.mounts[path], entry.IsDir() && level == maxNesting:
				err = s.hide(path)
			case entry.IsDir():
				err = s.folder(fd, entry.Name(), path, level+1)
			}
			if err != nil {
				return err
			}
		}
		if s.ctx.Err() != nil {
			return fmt.Errorf("the search for secrets in %s did not end in time; give the chore narrower paths", fullName)
		}
	}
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
