// Package files is how anything learns what is on the disk.
//
// A path is opened once, without reading, to a handle. The kernel then says where that handle
// landed after all links, the policy and the skill's grant judge that place, and all further
// work goes through the same handle. So no link, and no swap after the check, leads elsewhere.
package files

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/decoys"
	"aromba/warden/policy"
	"aromba/warden/trail"
)

// A View is the disk as one caller may see it.
type View struct {
	Policy *policy.Policy
	// Trail knows a fence where the policy, which goes by names, does not.
	Trail *trail.Look
	// Grant returns the refusal for a place that the caller's permissions do not reach.
	Grant func(landed string) error
	// Decoys are absent from it.
	Decoys decoys.Set
}

// Anywhere is the Grant of a caller whom only the policy bounds.
func Anywhere(string) error { return nil }

// A purpose is what a handle is opened for.
type purpose int

const (
	content  purpose = iota // a file's text or a folder's names
	metadata                // what a listing would show of it
	totals                  // sums over a tree, which even a fence gives
)

// open returns a handle that may be used for the purpose.
func (v View) open(name string, why purpose) (*handle, error) {
	name, err := manifests.CleanPath(name)
	if err != nil {
		return nil, wire.Errorf(wire.Invalid, "%v", err)
	}
	h, err := v.land(name)
	if err != nil {
		// Whether a path exists is itself told only to those who may read it.
		landed, _ := v.lands(name)
		if refusal := v.judgePlace(name, landed, true, why); refusal != nil {
			return nil, refusal
		}
		return nil, failure(name, err)
	}
	if err := v.judge(name, h, why); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

// judgePlace goes by names alone: both the one asked for and the one where it landed.
func (v View) judgePlace(name, landed string, ignoreFileName bool, why purpose) error {
	for _, place := range []string{landed, name} {
		switch standing := v.Policy.Path(place, ignoreFileName); standing {
		case policy.Secret:
			kind := wire.Denied
			if v.Policy.Path(name, ignoreFileName) != policy.Secret {
				kind = wire.Refused // or whoever can plant a link in a watched log's place could climb the ladder
			}
			return wire.Errorf(kind, "%s is a secret, which Aromba never reads; look at it yourself over SSH", leading(name, place))
		case policy.SecretName:
			return wire.Errorf(wire.Refused, "%s is named like a secret, so Aromba never reads it; look at it yourself over SSH", leading(name, place))
		case policy.Unreachable:
			return unreachable(leading(name, place))
		case policy.Fenced:
			if why != totals {
				fence, _ := v.Policy.Fence(place)
				return behind(name, fence)
			}
		}
	}
	if why == totals {
		return nil
	}
	if fence, ok := v.Trail.Over(landed); ok {
		return behind(name, fence)
	}
	if hidden := privateFolderOver(landed); hidden != "" {
		return notPublic(hidden)
	}
	return v.Grant(landed)
}

func (v View) judge(name string, h *handle, why purpose) error {
	ignoreFileName := h.folder() || why != content || v.onlyCertificates(name, h)
	if err := v.judgePlace(name, h.path, ignoreFileName, why); err != nil {
		return err
	}
	var filesystem unix.Statfs_t
	if err := unix.Fstatfs(h.fd, &filesystem); err != nil {
		return failure(name, err)
	}
	// The policy knows the kernel's filesystems where they usually are. Elsewhere none is reached.
	if slices.Contains(kernelFilesystems, int64(filesystem.Type)) && !manifests.Within(h.path, "/proc") && !manifests.Within(h.path, "/sys") {
		return unreachable(name)
	}
	switch {
	case why != content:
		return nil
	case !h.folder() && !isFile(&h.stat):
		return wire.Errorf(wire.Refused, "%s is a device, pipe or socket; only files and folders are read", name)
	case !isPublic(h.path, &h.stat):
		return notPublic(leading(name, h.path))
	case !h.folder() && h.stat.Nlink > 1:
		return wire.Errorf(wire.Refused, "%s is a hard link, and another of its names could be a secret or fenced; copy it to read it", name)
	}
	return nil
}

var kernelFilesystems = []int64{unix.PROC_SUPER_MAGIC, unix.SYSFS_MAGIC, unix.DEBUGFS_MAGIC, unix.TRACEFS_MAGIC,
	unix.SECURITYFS_MAGIC, unix.BPF_FS_MAGIC, unix.PSTOREFS_MAGIC, unix.EFIVARFS_MAGIC, unix.CGROUP_SUPER_MAGIC, unix.CGROUP2_SUPER_MAGIC}

// isPublic is false for what lies in /etc and is kept from other users. Packages mark their
// passwords that way, under names that no list could know.
func isPublic(name string, stat *unix.Stat_t) bool {
	needed := uint32(unix.S_IROTH)
	if isFolder(stat) {
		needed |= unix.S_IXOTH
	}
	return !manifests.Within(name, "/etc") || stat.Mode&needed == needed
}

func privateFolderOver(name string) (hidden string) {
	for folder := path.Dir(name); manifests.Within(folder, "/etc"); folder = path.Dir(folder) {
		var stat unix.Stat_t
		if unix.Lstat(folder, &stat) == nil && isFolder(&stat) && stat.Mode&unix.S_IXOTH == 0 {
			hidden = folder
		}
	}
	return hidden
}

func leading(name, landed string) string {
	if name == landed {
		return name
	}
	return fmt.Sprintf("%s, where %s leads,", landed, name)
}

func behind(name, fence string) error {
	return wire.Errorf(wire.Refused, "%s is behind the fence %s, so only its total size can be asked; \"aromba fence remove\" at the terminal lifts a fence", name, fence)
}

func notPublic(name string) error {
	return wire.Errorf(wire.Refused, "%s is not readable by everyone, and in /etc Aromba takes that to mean private; look at it yourself over SSH", name)
}

func unreachable(name string) error {
	return wire.Errorf(wire.Refused, "%s is a device, swap, a core dump or the kernel's, which no permission reaches", name)
}

func failure(name string, err error) error {
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
		return wire.Errorf(wire.Missing, "there is no %s; check the spelling, or list its folder", name)
	case errors.Is(err, unix.EACCES) && os.Geteuid() != 0:
		return wire.Errorf(wire.Refused, "your user may not read %s; start Aromba with sudo to see it", name)
	case isDamagedGzip(err):
		return wire.Errorf(wire.Failed, "%s is a gzip file that is damaged or still being written (%v); try again later, or read another file", name, err)
	case errors.Is(err, unix.ELOOP):
		return wire.Errorf(wire.Refused, "%s leads through a loop of links, or into a process; name the file itself", name)
	}
	return wire.Errorf(wire.Failed, "%s cannot be read: %v", name, err)
}
