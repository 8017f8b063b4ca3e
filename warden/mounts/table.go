// Package mounts says what is mounted where, and how full it is. No mount that hangs holds it up.
package mounts

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"aromba/manifests"
)

// A Mount is a line of a mountinfo file.
type Mount struct {
	ID uint64
	// Filesystem is its device number, such as "8:1". Bind mounts and btrfs subvolumes share one.
	Filesystem string
	// Root is the folder of the filesystem that appears at Point.
	Root, Point  string
	Type, Device string
	// ReadOnly is said of the filesystem, and not of this mount of it.
	ReadOnly bool
}

// Table returns the mounts that a process sees, given its number or "self". It touches none of them.
func Table(process string) ([]Mount, error) {
	text, err := os.ReadFile("/proc/" + process + "/mountinfo")
	if err != nil {
		return nil, fmt.Errorf("the list of mounts cannot be read (%w); check that /proc is mounted", err)
	}
	return parse(string(text)), nil
}

var escapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\043`, "#", `\134`, `\`)

func parse(text string) (table []Mount) {
	for line := range strings.Lines(text) {
		mount, filesystem, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " - ")
		ofMount, ofFilesystem := strings.Split(mount, " "), strings.Split(filesystem, " ")
		id, err := strconv.ParseUint(ofMount[0], 10, 64)
		if err != nil || len(ofMount) < 5 || len(ofFilesystem) < 3 {
			continue
		}
		// After an error, a newer kernel's ext4 still says "rw", and adds a word of its own.
		options := strings.Split(ofFilesystem[2], ",")
		table = append(table, Mount{ID: id, Filesystem: ofMount[2], Root: unescape(ofMount[3]), Point: unescape(ofMount[4]),
			Type: ofFilesystem[0], Device: unescape(ofFilesystem[1]), ReadOnly: options[0] == "ro" || slices.Contains(options, "emergency_ro")})
	}
	return table
}

func unescape(field string) string { return escapes.Replace(field) }

// ByFilesystem groups mounts, and keeps their order.
func ByFilesystem(table []Mount) map[string][]Mount {
	groups := map[string][]Mount{}
	for _, mount := range table {
		groups[mount.Filesystem] = append(groups[mount.Filesystem], mount)
	}
	return groups
}

// Holding returns the mount that a path with no links in it lies on.
func Holding(table []Mount, path string) (holder Mount) {
	for _, mount := range table {
		if len(mount.Point) >= len(holder.Point) && manifests.Within(path, mount.Point) {
			holder = mount
		}
	}
	return holder
}

var servedElsewhere = strings.Fields("9p afs autofs ceph cifs fuse fuseblk glusterfs lustre nfs nfs4 smb3 virtiofs")

// CanHang reports whether another machine or a program answers for the mount.
func (m Mount) CanHang() bool {
	kind, _, _ := strings.Cut(m.Type, ".")
	return slices.Contains(servedElsewhere, kind)
}
