package backup

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"aromba/internal/archive"
	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/packages"
	"aromba/warden/state"
)

// An explained error needs no more words than it has.
type explained struct{ error }

var errNotOne = explained{errors.New("that is not a backup of Aromba's; \"aromba backup\" makes one")}

// Inspect reads a backup to its end, and says what it holds.
func Inspect(from io.Reader) (wire.Backup, error) {
	_, described, err := read(from, func(string, int64, io.Reader) error { return nil })
	return described, err
}

// read passes on only the files that a backup has, each once and within its limit.
func read(from io.Reader, each func(name string, size int64, content io.Reader) error) (h head, _ wire.Backup, err error) {
	var copies map[string]state.Copy
	seen := map[string]bool{}
	err = archive.Walk(from, maxBytes, maxEntries, func(entry *tar.Header, content io.Reader) (err error) {
		if fault := archive.Fault(entry, "backup"); fault != "" {
			return fmt.Errorf("%.100q %s", entry.Name, fault)
		} else if h.Format == 0 {
			h, err = readHead(entry, content)
			copies = h.copies()
			return err
		}
		switch most := limit(entry.Name, copies); {
		case most == 0 || entry.Typeflag != tar.TypeReg:
			return fmt.Errorf("%.100q is no part of a backup", entry.Name)
		case seen[entry.Name]:
			return fmt.Errorf("%.100q comes twice", entry.Name)
		case entry.Size > most:
			return fmt.Errorf("%.100q is over the limit of %d KiB", entry.Name, most>>10)
		}
		seen[entry.Name] = true
		return each(entry.Name, entry.Size, content)
	})
	_, isExplained := errors.AsType[explained](err)
	_, isOurDisk := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, archive.ErrNotGzip), err == nil && h.Format == 0:
		err = errNotOne
	case errors.Is(err, archive.ErrTooLarge), errors.Is(err, archive.ErrTooMany):
		err = fmt.Errorf("%w; remove some skills on the old server, and back it up again", errTooLarge)
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the backup is cut off; copy it again")
	case err != nil && !isExplained && !isOurDisk:
		err = fmt.Errorf("the backup is damaged, or was changed (%w); copy it again", err)
	}
	return h, h.describe(slices.Collect(maps.Keys(seen))), err
}

func readHead(entry *tar.Header, content io.Reader) (h head, err error) {
	if entry.Name != headName || entry.Size > maxHead {
		return h, errNotOne
	}
	encoded, err := io.ReadAll(content)
	if err != nil {
		return h, err
	}
	// The rest of a newer head may not decode.
	err = json.Unmarshal(encoded, &h)
	switch {
	case h.Format > format || semver.Compare("v"+h.Version, "v"+wire.Version) > 0:
		return h, explained{fmt.Errorf("the backup is from Aromba %.40q, which is newer than this %s; update first", h.Version, wire.Version)}
	case err != nil || h.Format != format:
		// The decoder's own words could quote a secret.
		return h, errors.New("its head cannot be read")
	}
	// Whoever made it may have put in more than travels.
	h.State = leaving(&h.State)
	return h, h.check()
}

// check covers what the Warden makes paths of, or counts on.
func (h head) check() error {
	if h.State.Ladder.Step < wire.Calm {
		return errors.New("it stands at no step of the ladder")
	}
	for _, fence := range h.State.Fences {
		if !path.IsAbs(fence) || path.Clean(fence) != fence {
			return fmt.Errorf("the fence %.100q is no full path", fence)
		}
	}
	for name, skill := range h.State.Skills {
		for _, folder := range []string{skill.Installed.Folder, skill.Previous.Folder} {
			if manifests.CheckSkillName(name) != nil || folder != "" && (!strings.HasPrefix(folder, name+"-") || strings.Contains(folder, "/")) {
				return fmt.Errorf("the skill %.70q has a name or a folder that none can have", name)
			}
		}
	}
	return nil
}

// limit returns the most that an entry may hold, or zero if no backup with these skills has it.
func limit(name string, copies map[string]state.Copy) int64 {
	if !fs.ValidPath(name) {
		return 0
	} else if isChore(name) && manifests.CheckName(strings.TrimSuffix(path.Base(name), ".sh")) == nil {
		return manifests.MaxSize
	} else if app, most := appOf(name); app != "" {
		return most
	}
	rest, ofSkill := strings.CutPrefix(name, top.Skills()+"/")
	folder, file, _ := strings.Cut(rest, "/")
	switch {
	case !ofSkill:
		return max(workersFiles[name], relaysFiles[name])
	case copies[top.Skills()+"/"+folder].Folder == "":
		return 0
	case file == layout.SkillSums:
		return manifests.MaxSize
	case path.Dir(file) == layout.SkillAssets:
		return manifests.MaxAsset
	}
	return packages.MaxSize(file)
}
