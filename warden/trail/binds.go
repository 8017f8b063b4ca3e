package trail

import (
	"path"
	"slices"

	"aromba/manifests"
	"aromba/warden/mounts"
	"aromba/warden/policy"
)

type table struct {
	all, hanging []mounts.Mount
	byID         map[uint64]mounts.Mount
	byFilesystem map[string][]mounts.Mount
	// boundNames has the last part of each path at which a second way to the same files begins.
	boundNames map[string]bool
}

// readTable does not fail: without /proc, no file is opened for a skill or a chore at all.
func readTable() table {
	all, _ := mounts.Table("self")
	return tableOf(all)
}

func tableOf(all []mounts.Mount) table {
	t := table{all: all, byID: map[uint64]mounts.Mount{}, byFilesystem: mounts.ByFilesystem(all), boundNames: map[string]bool{}}
	for _, mount := range all {
		t.byID[mount.ID] = mount
		if len(t.byFilesystem[mount.Filesystem]) > 1 {
			t.boundNames[path.Base(mount.Point)], t.boundNames[path.Base(mount.Root)] = true, true
		}
		if mount.CanHang() {
			t.hanging = append(t.hanging, mount)
		}
	}
	return t
}

func (t table) canHang(name string) bool {
	return slices.ContainsFunc(t.hanging, func(mount mounts.Mount) bool { return manifests.Within(name, mount.Point) }) &&
		mounts.Holding(t.all, name).CanHang()
}

// moved returns the path that lies under to as name does under from.
func moved(name, from, to string) string { return path.Join(to, name[len(from):]) }

// otherPaths returns the paths that lead, through other mounts, to the same place as one on the given mount.
func (t table) otherPaths(name string, mount uint64) (others []string) {
	here, known := t.byID[mount]
	if !known || !manifests.Within(name, here.Point) {
		here = mounts.Holding(t.all, name)
	}
	inner := moved(name, here.Point, here.Root)
	for _, there := range t.byFilesystem[here.Filesystem] {
		if there.ID != here.ID && manifests.Within(inner, there.Root) && !t.lends(here, there) {
			if other := moved(inner, there.Root, there.Point); mounts.Holding(t.all, other).ID == there.ID {
				others = append(others, other)
			}
		}
	}
	return others
}

// boundTo returns the paths that lead through other mounts to a place, or to something inside it.
func (t table) boundTo(place string) (paths []string) {
	holder := mounts.Holding(t.all, place)
	for _, here := range t.all {
		top := here.Point
		if here.ID == holder.ID {
			top = place
		} else if !manifests.Within(here.Point, place) {
			continue
		}
		inner := moved(top, here.Point, here.Root)
		for _, there := range t.byFilesystem[here.Filesystem] {
			other := there.Point
			if manifests.Within(inner, there.Root) {
				other = moved(inner, there.Root, there.Point)
			} else if !manifests.Within(there.Root, inner) {
				continue
			}
			if !manifests.Within(other, place) && !t.lends(there, here) && mounts.Holding(t.all, other).ID == there.ID {
				paths = append(paths, other)
			}
		}
	}
	return paths
}

// lends reports whether a later mount shows a whole system folder of an earlier one, as in a chroot.
// A fence around the chroot must not close /usr to every cage.
func (t table) lends(first, later mounts.Mount) bool {
	same := t.byFilesystem[first.Filesystem]
	return manifests.Within(later.Root, first.Root) && policy.WholeSystemFolder(moved(later.Root, first.Root, first.Point)) &&
		slices.Index(same, first) < slices.Index(same, later)
}
