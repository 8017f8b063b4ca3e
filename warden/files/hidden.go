package files

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"aromba/manifests"
	"aromba/warden/policy"
)

// maxHidden bounds the masks of one cage, each of which is a mount.
const maxHidden = 20_000

// Admits reports whether a cage may be given a path at all.
func (v View) Admits(name string) bool {
	h, err := v.open(name, content)
	if err == nil {
		h.close()
	}
	return err == nil && !policy.MailSpool(name)
}

// ToHide returns what a cage must not see in the folder behind a handle: secrets, fences, mail, what
// is private in /etc, other filesystems, and whatever cannot be searched. It leaves out the paths
// in searched, which the caller asks about by themselves.
func (v View) ToHide(ctx context.Context, folder *os.File, name string, searched []string) ([]string, error) {
	s := hiding{View: v, ctx: ctx, searched: searched}
	err := s.folder(int(folder.Fd()), ".", name, 0)
	if err == nil && slices.Equal(s.hidden, []string{name}) {
		err = fmt.Errorf("%s cannot be searched for secrets", name)
	}
	return s.hidden, err
}

type hiding struct {
	View
	ctx              context.Context
	searched, hidden []string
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
			case entry.IsDir() && slices.Contains(s.searched, path):
			case s.closed(path, entry.IsDir()), entry.IsDir() && level == maxNesting,
				inEtc && unix.Fstatat(fd, entry.Name(), &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && !isPublic(path, &stat):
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
