package main

import (
	"math"
	"slices"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

const (
	nearlyFull = 90 // percent
	mostDisks  = 15
)

type disks struct {
	Filesystems []filesystem `json:"filesystems"`
	More        int          `json:"more,omitempty"`
	// Silent has the mounts that hang or give an error.
	Silent []string `json:"not_answering,omitempty"`
}

type filesystem struct {
	Mount  string `json:"mount"`
	Device string `json:"device"`
	Type   string `json:"type"`
	Bytes  usage  `json:"bytes"`
	// Inodes is zero where they are made on demand, as on btrfs and FAT.
	Inodes usage `json:"inodes,omitzero"`

	ids, places      []string
	readOnly, silent bool
	fault            string
}

type usage struct {
	Total   int64 `json:"total"`
	Used    int64 `json:"used"`
	Free    int64 `json:"free"`
	Percent int   `json:"percent"`
}

// usageOf rounds up, as df does.
func usageOf(figures sdk.Usage) usage {
	u := usage{Total: figures.Total, Used: figures.Used, Free: figures.Free}
	u.Percent = int(math.Ceil(u.exact()))
	return u
}

// exact is the percentage used of what an ordinary user could have.
func (u usage) exact() float64 { return float64(u.Used) * 100 / float64(max(u.Used+u.Free, 1)) }

func (f filesystem) fullness() int { return max(f.Bytes.Percent, f.Inodes.Percent) }

func diskCommand(server *sdk.Server, words []string) (any, error) {
	if len(words) == 0 {
		return disk(server, struct{}{})
	}
	return biggest(server, biggestInput{strings.Join(words, " ")})
}

// disk lists the filesystems that can fill up, fullest first.
func disk(server *sdk.Server, _ struct{}) (found disks, err error) {
	all, err := mountedDisks(server)
	for _, f := range all {
		if f.silent {
			found.Silent = append(found.Silent, f.Mount)
		} else if f.Mount == "/" || f.Type != "tmpfs" || f.fullness() >= nearlyFull {
			found.Filesystems = append(found.Filesystems, f)
		}
	}
	kept := found.Filesystems
	slices.SortStableFunc(kept, func(a, b filesystem) int { return b.fullness() - a.fullness() })
	found.More = max(len(kept)-mostDisks, 0)
	for i := len(kept) - 1; len(kept) > mostDisks; i-- {
		if kept[i].Mount != "/" {
			kept = slices.Delete(kept, i, i+1)
		}
	}
	found.Filesystems = kept
	return found, err
}

// mountedDisks returns each store of space once, under the mount nearest the root.
func mountedDisks(server *sdk.Server) (all []filesystem, err error) {
	mounted, err := server.Filesystems()
	for _, one := range mounted.Filesystems {
		f := filesystem{Mount: one.Mount, Device: one.Device, Type: one.Type, Bytes: usageOf(one.Bytes), Inodes: usageOf(one.Inodes),
			ids: []string{one.ID}, places: append(one.Also, one.Mount), readOnly: one.ReadOnly, silent: one.Hung || one.Fault != "", fault: one.Fault}
		at := slices.IndexFunc(all, f.sharesSpace)
		if at < 0 {
			all = append(all, f)
			continue
		}
		first := &all[at]
		first.ids, first.places = append(first.ids, f.ids...), append(first.places, f.places...)
		if f.Type == "zfs" {
			pool := first.Bytes
			first.Bytes = usageOf(sdk.Usage{Total: pool.Total + f.Bytes.Used, Used: pool.Used + f.Bytes.Used, Free: pool.Free})
		}
	}
	return all, err
}

// sharesSpace is true of two datasets in a ZFS pool, unless one has a quota, and of a container's
// volume and its root. Their figures are not taken at quite the same moment.
func (f filesystem) sharesSpace(first filesystem) bool {
	pool, _, _ := strings.Cut(f.Device, "/")
	alike := f.Type == "zfs" && first.Type == "zfs" && strings.HasPrefix(first.Device+"/", pool+"/") ||
		first.Type == "overlay" && first.Bytes.Total == f.Bytes.Total
	return alike && !f.silent && !first.silent && max(f.Bytes.Free-first.Bytes.Free, first.Bytes.Free-f.Bytes.Free) <= first.Bytes.Total/200
}

// diskOf returns the filesystem that a path is on, going by its name alone.
func diskOf(all []filesystem, path string) (found filesystem) {
	longest := -1
	for _, f := range all {
		for _, place := range f.places {
			if len(place) > longest && isUnder(path, place) {
				found, longest = f, len(place)
			}
		}
	}
	return found
}

func isUnder(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

func (d disks) String() string {
	var p phrase.Page
	for _, f := range d.Filesystems {
		name := shownPath(f.Mount)
		if f.Type == "tmpfs" {
			name += " (in memory)"
		}
		p.Paragraph("%s is %d%% full", name, f.Bytes.Percent)
		p.Line("%s used of %s, %s free", phrase.Size(f.Bytes.Used), phrase.Size(f.Bytes.Total), phrase.Size(f.Bytes.Free))
		switch {
		case f.Inodes.Percent >= nearlyFull:
			p.Line("Inodes %d%% used: too many files", f.Inodes.Percent)
		case f.Inodes.Total > 0:
			p.Line("Inodes %d%% used", f.Inodes.Percent)
		}
	}
	if d.More > 0 {
		p.Paragraph("And %s.", phrase.Count(d.More, "emptier disk"))
	}
	if len(d.Filesystems) > 0 && d.Filesystems[0].Bytes.Percent >= nearlyFull {
		p.Paragraph("See what fills it: /disk %s", shownPath(d.Filesystems[0].Mount))
	}
	for _, mount := range first(d.Silent, mostDisks) {
		p.Paragraph("%s does not answer.", shownPath(mount))
	}
	return p.String()
}
