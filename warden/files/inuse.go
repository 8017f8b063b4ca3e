package files

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/inuse"
	"aromba/warden/policy"
)

const (
	maxOpenFiles = 1000
	// maxOpenSeen is the most open files among which the biggest are chosen.
	maxOpenSeen = 50_000
)

// InUse returns the files that programs have open. When ctx ends, it returns those found so far.
func (v View) InUse(ctx context.Context, ask wire.OpenArguments) (found wire.OpenFiles, err error) {
	if ask.Path != "" {
		h, err := v.open(ask.Path, metadata)
		if err != nil {
			return found, err
		}
		ask.Path = h.path
		h.close()
	}
	atlas, err := inuse.NewAtlas()
	if err != nil {
		return found, err
	}
	seen := map[inuse.ID]bool{}
	var holder wire.OpenFile
	err = inuse.Each(ctx, func(file inuse.File) {
		if ask.Deleted && !file.Deleted || seen[file.ID] {
			return
		} else if len(seen) == maxOpenSeen {
			found.Partial = true
			return
		}
		seen[file.ID] = true
		filesystem, paths := atlas.Find(file)
		name := v.nameAmong(paths, cmp.Or(ask.Path, "/"))
		if filesystem == "" || name == "" && ask.Path != "" || slices.ContainsFunc(paths, v.Decoys.HidesPath) {
			return
		}
		if holder.Process != file.Process {
			holder = wire.OpenFile{Process: file.Process, Program: file.Program(), Unit: file.Unit()}
		}
		holder.Path, holder.Filesystem, holder.Bytes, holder.Deleted = name, filesystem, file.Bytes, file.Deleted
		found.Files = append(found.Files, holder)
	})
	if errors.Is(err, inuse.ErrPartial) || ctx.Err() != nil {
		found.Partial, err = true, nil
	}
	slices.SortStableFunc(found.Files, func(a, b wire.OpenFile) int { return cmp.Compare(b.Bytes, a.Bytes) })
	found.Files, found.More = found.Files[:min(len(found.Files), maxOpenFiles)], len(found.Files) > maxOpenFiles
	return found, err
}

// nameAmong returns the first of a file's paths that is under folder, or nothing if any of them is closed.
func (v View) nameAmong(paths []string, folder string) (name string) {
	for _, path := range paths {
		if _, fenced := v.Trail.Over(path); fenced || v.Policy.Path(path, false) != policy.Open || privateFolderOver(path) != "" {
			return ""
		}
		if name == "" && manifests.Within(path, folder) {
			name = path
		}
	}
	return name
}
