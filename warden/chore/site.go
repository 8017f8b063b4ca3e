package chore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"aromba/cage"
	"aromba/manifests"
	"aromba/warden/files"
	"aromba/warden/policy"
)

// searchTime bounds the search for what must be hidden. Only tests change it.
var searchTime = 2 * time.Minute

// ownersPrograms are all that a chore sees of /usr/local unless it asks for more. The rest is the
// owner's, could hold secrets, and is too large to search before every run.
var ownersPrograms = []string{"/usr/local/bin", "/usr/local/sbin"}

// A site is the part of the machine that one run is given.
type site struct {
	view           files.View
	touches, reads []cage.Place
	// skipped says of each path that was left out, why, and closed has those of them that exist.
	skipped, closed []string
	// optional is set if a path that does not exist is no news, as when a skill's subject is not installed.
	optional bool
	// hidden is what was hidden in the job's own paths.
	hidden []string
}

func openSite(job Job, view files.View) *site {
	s := &site{view: view, optional: job.Skill != "" && !job.IsTool}
	for _, path := range slices.Sorted(slices.Values(job.Paths())) {
		s.add(&s.touches, path, true)
	}
	for _, path := range slices.Sorted(slices.Values(slices.Concat(job.Reads, ownersPrograms))) {
		s.add(&s.reads, path, slices.Contains(job.Reads, path))
	}
	return s
}

func (s *site) add(places *[]cage.Place, path string, named bool) {
	place, err := cage.Open(path)
	why := ""
	switch {
	case path == "/":
		why = "a cage is never given the whole machine"
	case errors.Is(err, cage.ErrLink):
		why = "there is a link in its path, and links are never followed"
	case errors.Is(err, fs.ErrNotExist) || s.view.Decoys.HidesPath(path):
		why, named = "it does not exist", named && !s.optional
	case err != nil:
		why = err.Error()
	case !s.view.Admits(path):
		why = "it is secret, fenced or private"
	case !slices.ContainsFunc(slices.Concat(s.touches, s.reads), func(outer cage.Place) bool { return holds(outer, place) }):
		*places = append(*places, place)
		return
	}
	place.Close()
	if why != "" && named {
		s.skipped = append(s.skipped, fmt.Sprintf("%s: %s", Shown(path), why))
		if _, err := os.Stat(path); err == nil {
			s.closed = append(s.closed, path)
		}
	}
}

// openAssets opens a folder of the Warden's own, to appear under another name. It is not searched for
// secrets: all that it holds came with the skill.
func openAssets(folder string) (cage.Place, error) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return cage.Place{}, err
	}
	place, err := cage.Open(folder)
	place.Path = assetsFolder
	return place, err
}

// holds reports whether mounting one place shows the other already.
func holds(outer, inner cage.Place) bool {
	mount := func(place cage.Place) uint64 {
		var stat unix.Statx_t
		unix.Statx(int(place.Handle.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &stat)
		return stat.Mnt_id
	}
	return manifests.Within(inner.Path, outer.Path) && mount(outer) == mount(inner)
}

func (s *site) close() {
	for _, place := range slices.Concat(s.touches, s.reads) {
		place.Close()
	}
}

func paths(places []cage.Place) (paths []string) {
	for _, place := range places {
		paths = append(paths, place.Path)
	}
	return paths
}

// Veiled returns the parts of the system folders that are the owner's, and look empty in a cage.
func Veiled() []string {
	return slices.DeleteFunc(slices.Clone(policy.OwnersPlaces()), func(folder string) bool {
		info, err := os.Lstat(folder)
		return err != nil || !info.IsDir()
	})
}

// search finds all that must be hidden, in the job's places and in the system folders.
func (s *site) search(ctx context.Context, fences []string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	etc, err := cage.Open("/etc")
	if err != nil {
		return nil, err
	}
	defer etc.Close()
	places := map[string]*os.File{etc.Path: etc.Handle}
	var own []string
	for _, place := range slices.Concat(s.touches, s.reads) {
		places[place.Path] = place.Handle
		if !slices.Contains(ownersPrograms, place.Path) {
			own = append(own, place.Path)
		}
	}
	all, err := s.view.ToHide(ctx, places, paths(s.touches), slices.Concat(fences, s.view.HomeSecrets()))
	for _, path := range all {
		if slices.ContainsFunc(own, func(place string) bool { return manifests.Within(path, place) }) {
			s.hidden = append(s.hidden, path)
		}
	}
	// The other system folders are the distribution's, and are not searched.
	for _, fence := range fences {
		if slices.ContainsFunc(cage.SystemFolders, func(folder string) bool { return folder != "/etc" && manifests.Within(fence, folder) }) {
			// No mask is laid through a link.
			if landed, _ := files.Lands(fence); landed == fence {
				all = append(all, fence)
			}
		}
	}
	return all, err
}
