package survey

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/disk"
	"aromba/warden/mounts"
	"aromba/warden/policy"
)

var (
	// Only these types are touched. Any other may hang, or holds nothing that lasts.
	diskTypes = strings.Fields("ext2 ext3 ext4 xfs btrfs zfs f2fs bcachefs jfs reiserfs nilfs2 vfat exfat ntfs3")
	// A container's or a live system's top is on one of these.
	topTypes = strings.Fields("overlay tmpfs rootfs")

	likeliest = strings.Fields("/var/lib /srv /var/www /data /opt /var")
)

const (
	maxHomes     = 10_000
	maxSmallFile = 1 << 20
)

// A machine is the tree under one top, and what is known of it before anything is touched.
type machine struct {
	// top is empty for "/".
	top string
	// mounted has the type of what is uppermost at each mount point, and at the top.
	mounted map[string]string
	homes   map[string]bool
	// wide has the homes and every folder above one.
	wide map[string]bool
}

func newMachine(top string, table []mounts.Mount) *machine {
	m := &machine{top: strings.TrimSuffix(top, "/"), mounted: map[string]string{}, homes: map[string]bool{"/root": true}, wide: map[string]bool{}}
	slices.SortStableFunc(table, func(a, b mounts.Mount) int { return len(a.Point) - len(b.Point) })
	for _, mount := range table {
		if manifests.Within(top, mount.Point) {
			m.mounted["/"] = mount.Type
		} else if point, ok := m.inside(mount.Point); ok {
			m.mounted[point] = mount.Type
		}
	}
	for _, name := range m.names("/home", maxHomes) {
		m.homes["/home/"+name] = true
	}
	for _, home := range layout.HomesIn(m.text(layout.Accounts)) {
		m.homes[home] = true
	}
	for home := range m.homes {
		for ; home != "/"; home = path.Dir(home) {
			m.wide[home] = true
		}
	}
	return m
}

func (m *machine) outside(name string) string { return path.Clean(m.top + name) }

func (m *machine) inside(name string) (string, bool) {
	return strings.TrimPrefix(name, m.top), manifests.Within(name, m.outside("/"))
}

// tooWide is true of a folder that is never fenced whole, whatever lies in it.
func (m *machine) tooWide(folder string) bool {
	return m.wide[folder] || policy.WholeSystemFolder(folder)
}

// homeOf returns the home that a path lies in, if any.
func (m *machine) homeOf(name string) string {
	for ; name != "/"; name = path.Dir(name) {
		if m.homes[name] {
			return name
		}
	}
	return ""
}

// local reports whether a path, and all the way to it, is on this machine's own disks.
func (m *machine) local(name string) bool {
	for ; name != "/"; name = path.Dir(name) {
		if kind, isMount := m.mounted[name]; isMount && !slices.Contains(diskTypes, kind) {
			return false
		}
	}
	return slices.Contains(diskTypes, m.mounted["/"]) || slices.Contains(topTypes, m.mounted["/"])
}

// places returns where walks start, the likeliest to hold data first. No walk enters another's place.
func (m *machine) places() (places []string) {
	seen := map[string]bool{}
	mountPoints := slices.DeleteFunc(slices.Sorted(maps.Keys(m.mounted)), func(point string) bool { return point == "/" })
	for _, place := range slices.Concat(likeliest, mountPoints, slices.Sorted(maps.Keys(m.homes)), []string{"/"}) {
		if !seen[place] && m.local(place) {
			seen[place], places = true, append(places, place)
		}
	}
	return places
}

// elsewhere returns the mounts that are not searched though they may hold data.
func (m *machine) elsewhere() (points []string) {
	for _, point := range slices.Sorted(maps.Keys(m.mounted)) {
		if _, searched := descend(m, point); searched && (mounts.Mount{Type: m.mounted[point]}).CanHang() {
			points = append(points, m.outside(point))
		}
	}
	return points
}

// open follows no link, and waits for nothing.
func (m *machine) open(name string, flags int) (*os.File, error) {
	if !m.local(name) {
		return nil, unix.EXDEV
	}
	fd, err := disk.OpenPlain(unix.AT_FDCWD, m.outside(name), flags|reading)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

const reading = unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC

// names returns up to most of those in a folder.
func (m *machine) names(folder string, most int) []string {
	file, err := m.open(folder, unix.O_DIRECTORY)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(most)
	slices.Sort(names)
	return names
}

// tail returns up to the last most bytes of a regular file.
func (m *machine) tail(name string, most int64) (_ io.Reader, done func() error) {
	file, err := m.open(name, 0)
	if err == nil {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(file, max(0, info.Size()-most), most), file.Close
		}
	}
	return strings.NewReader(""), file.Close
}

// text returns a small file of the system's, or nothing.
func (m *machine) text(names ...string) (text string) {
	for _, name := range names {
		source, done := m.tail(name, maxSmallFile)
		content, _ := io.ReadAll(source)
		done()
		text = cmp.Or(text, string(content))
	}
	return text
}
