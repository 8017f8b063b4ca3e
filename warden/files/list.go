package files

import (
	"io"
	"os/user"
	"path"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/wire"
	"aromba/warden/policy"
)

const (
	// maxEntries is the most that a listing holds.
	maxEntries = 5000
	// maxNames is the most names of one folder that are sorted to choose those.
	maxNames = 200_000
)

// Stat describes a file or folder, under the path where it lands.
func (v View) Stat(name string) (wire.Entry, error) {
	h, err := v.open(name, metadata)
	if err != nil {
		return wire.Entry{}, err
	}
	defer h.close()
	entry := v.describe(h.path, &h.stat, owners{})
	entry.Name = h.path
	return entry, nil
}

// List returns a folder's entries by name.
func (v View) List(name string) (wire.Listing, error) {
	h, err := v.open(name, content)
	if err != nil {
		return wire.Listing{}, err
	}
	defer h.close()
	names, err := v.namesIn(h)
	if err != nil {
		return wire.Listing{}, err
	}
	listing, owners := wire.Listing{More: len(names) > maxEntries}, owners{}
	for _, name := range names[:min(len(names), maxEntries)] {
		var stat unix.Stat_t
		if unix.Fstatat(h.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT) != nil {
			continue // removed since
		}
		entry := v.describe(path.Join(h.path, name), &stat, owners)
		if entry.Kind == "link" {
			target := make([]byte, 256)
			length, _ := unix.Readlinkat(h.fd, name, target)
			// A target that fills the buffer was cut, and a cut secret could escape redaction.
			entry.Target = string(target[:max(length, 0)%len(target)])
		}
		listing.Entries = append(listing.Entries, entry)
	}
	return listing, nil
}

func (v View) namesIn(h *handle) ([]string, error) {
	if !h.folder() {
		return nil, wire.Errorf(wire.Invalid, "%s is a file; read it, or name a folder", h.path)
	}
	folder, err := h.reopen()
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(maxNames)
	if err != nil && err != io.EOF {
		return nil, failure(h.path, err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return v.Decoys.Hides(h.fd, name) })
	slices.Sort(names)
	return names, nil
}

func (v View) describe(name string, stat *unix.Stat_t, owners owners) wire.Entry {
	entry := wire.Entry{Name: path.Base(name), Kind: "other", Bytes: stat.Size, Mode: stat.Mode & 0o7777,
		Owner: owners.name(stat.Uid), Modified: modified(stat.Mtim.Sec)}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		entry.Kind = "file"
	case unix.S_IFDIR:
		entry.Kind = "folder"
	case unix.S_IFLNK:
		entry.Kind = "link"
	}
	switch standing := v.Policy.Path(name, isFolder(stat)); {
	case standing == policy.Fenced || v.Trail.At(name, stat.Ino):
		entry.Closed = "fenced"
	case standing == policy.Secret || standing == policy.SecretName || !isPublic(name, stat):
		entry.Closed = "secret"
	}
	return entry
}

// modified stays within the years that JSON can hold, so that one odd file spoils no listing.
func modified(seconds int64) time.Time {
	const year9999 = 253_370_764_800
	return time.Unix(min(max(seconds, 0), year9999), 0)
}

// owners remembers users' names for the length of one listing.
type owners map[uint32]string

func (o owners) name(uid uint32) string {
	if _, known := o[uid]; !known {
		o[uid] = strconv.Itoa(int(uid))
		if owner, err := user.LookupId(o[uid]); err == nil {
			o[uid] = owner.Username
		}
	}
	return o[uid]
}
