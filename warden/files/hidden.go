package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/manifests"
	"aromba/warden/mounts"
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

// ToHide returns, sorted, what a cage must not see in the folders behind some handles: secrets,
// fences, mail, what is private in /etc, other filesystems, and whatever cannot be searched. It
// adds the hard links to those, and to anything in the paths of closed. Outside the touches it adds
// named pipes, since reading one takes what was meant for another program.
func (v View) ToHide(ctx context.Context, places map[string]*os.File, touches, closed []string) ([]string, error) {
	table, _ := mounts.Table("self")
	s := hiding{View: v, ctx: ctx, places: places, touches: touches, mounts: mountPoints(table), shunned: shunned(table, places), linked: map[uint64][]uint64{}}
	err := s.search(fewFiles)
	if err == nil {
		err = s.findLinks(closed)
	}
	if err == nil && len(s.linked) > 0 {
		err = s.search(0)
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
	shunned []mounts.Mount
	// toCount is how many more files have their names counted, and uncounted how many have not. Unseen
	// has, of each that has several, the number that the search has not come by.
	toCount, uncounted int
	unseen             map[twin]int
	// linked holds the files that are closed under one of several names: by number, their devices.
	linked map[uint64][]uint64
	// secrets are those of hidden that the policy closes.
	hidden, secrets []string
}

// search counts the names of so many files, or of all if that is negative.
func (s *hiding) search(toCount int) error {
	s.hidden, s.secrets, s.toCount, s.uncounted, s.unseen = nil, nil, toCount, 0, map[twin]int{}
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
func mountPoints(table []mounts.Mount) map[string]bool {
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

// folder reads the kernel's listing itself, which has each file's kind and number. So it needs few
// stats outside /etc, and a large tree costs little more than its names.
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
	// A listing gives another number than this for a btrfs subvolume.
	var stat unix.Statx_t
	if unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_MNT_ID, &stat) != nil || level > 0 && s.Trail.At(fullName, stat.Ino) {
		return s.hideSecret(fullName)
	}
	for entry, err := range Entries(s.ctx, fd) {
		if err == unix.ENOENT {
			return nil
		} else if err != nil {
			return s.hide(fullName)
		} else if err := s.entry(fd, stat.Mnt_id, fullName+"/"+string(entry.Name), entry.Number, entry.Kind, level); err != nil {
			return err
		}
	}
	if s.ctx.Err() != nil {
		return fmt.Errorf("the search for secrets in %s did not end in time; give the chore narrower paths", fullName)
	}
	return nil
}

func (s *hiding) entry(folder int, mount uint64, path string, number uint64, kind byte, level int) error {
	name, private, counts := filepath.Base(path), false, kind == unix.DT_REG && s.toCount != 0 && !s.mounts[path]
	var stat unix.Stat_t
	inEtc := manifests.Within(path, "/etc")
	if devices := s.linked[number]; counts || kind == unix.DT_UNKNOWN || kind != unix.DT_LNK && (devices != nil || inEtc) {
		err := unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		if err == unix.ENOENT {
			return nil
		}
		kind, private = byte(stat.Mode>>12), err != nil || !isPublic(path, &stat) || slices.Contains(devices, stat.Dev)
	} else if kind == unix.DT_REG {
		s.uncounted++
	}
	if counts && !inEtc {
		s.toCount--
	}
	switch isFolder := kind == unix.DT_DIR; {
	case kind == unix.DT_LNK: // judged where it lands, which is hidden or absent by itself
	case s.places[path] != nil:
	case private || s.closed(path, isFolder) || s.Decoys.Hides(folder, name) || !isFolder && s.Trail.At(path, number):
		return s.hideSecret(path)
	case s.mounts[path] && !isFolder, isFolder && level == maxNesting,
		kind == unix.DT_FIFO && !slices.ContainsFunc(s.touches, func(touch string) bool { return manifests.Within(path, touch) }):
		return s.hide(path)
	case isFolder:
		return s.folder(folder, name, path, level+1)
	default:
		s.countName(&stat, mount)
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

func (s *hiding) hideSecret(path string) error {
	s.secrets = append(s.secrets, path)
	return s.hide(path)
}

func (s *hiding) hide(path string) error {
	if s.hidden = append(s.hidden, path); len(s.hidden) > maxHidden {
		return fmt.Errorf("over %d files would have to be hidden from the chore; give it narrower paths", maxHidden)
	}
	return nil
}
