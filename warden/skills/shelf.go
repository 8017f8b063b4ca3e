// Package skills knows which skills there are, that their files are the bytes they came with, and
// what each may ask for. It reads modules only to hash them and hand them on.
package skills

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/state"
)

// A Shelf holds the release's skills and the installed ones. It is safe for concurrent use.
//
// Each installed version is a folder that never changes. Only the Warden's state says which of them
// count, so one save of that is the whole of an install, an upgrade or a removal.
type Shelf struct {
	bundled, installed string
	// assets has those of the release's skills.
	assets string

	mutex sync.Mutex
	known map[string]*Skill
	// findings counts the times that a skill's files were read afresh, or found to have changed.
	findings atomic.Uint64
}

// NewShelf returns the shelf whose skills are in these folders.
func NewShelf(bundled, installed, assets string) *Shelf {
	return &Shelf{bundled: bundled, installed: installed, assets: assets, known: map[string]*Skill{}}
}

// All returns every skill by name, faulty ones too.
func (s *Shelf) All(saved map[string]state.Skill) (all []*Skill) {
	names := slices.Collect(maps.Keys(saved))
	entries, _ := os.ReadDir(s.bundled)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	slices.Sort(names)
	collected := s.findings.Load()
	for _, name := range slices.Compact(names) {
		// Reading a skill leaves thirty times as much garbage as it keeps. Collecting now and then
		// lets the next ones fill the gaps, which halves what many skills hold for good.
		if read := s.findings.Load(); read >= collected+4 {
			runtime.GC()
			collected = read
		}
		if skill, err := s.Get(name, saved[name].Installed); err == nil {
			all = append(all, skill)
		}
	}
	return all
}

// Edition changes whenever something new is found out about any skill's files. It looks at the
// release's skills, which come and go with no change of the state, and at no others.
func (s *Shelf) Edition() [2]uint64 {
	bundled := len(s.All(nil))
	return [2]uint64{uint64(bundled), s.findings.Load()}
}

// Findings is like Edition, but looks at nothing.
func (s *Shelf) Findings() uint64 { return s.findings.Load() }

// CountOn counts the skills that are on. It reads no installed one, so that a start need not.
func (s *Shelf) CountOn(saved map[string]state.Skill) (count int) {
	for _, skill := range s.All(nil) {
		if kept := saved[skill.Name]; kept.Installed.Folder == "" && skill.Usable(kept) == nil {
			count++
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, kept := range saved {
		known := s.known[filepath.Join(s.installed, kept.Installed.Folder)]
		if kept.Installed.Folder != "" && !kept.Off && (known == nil || known.Fault() == nil) {
			count++
		}
	}
	return count
}

// Hidden names the release's skills that an installed one stands in the place of, having had the name first.
func (s *Shelf) Hidden(saved map[string]state.Skill) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(saved)), func(name string) bool { return saved[name].Installed.Folder == "" || !s.bundles(name) })
}

func (s *Shelf) bundles(name string) bool {
	info, err := os.Stat(filepath.Join(s.bundled, name))
	return err == nil && info.IsDir()
}

// Get returns an installed copy of a skill, or the release's skill if that is zero. Its files are
// checked again if any has changed since the last time.
func (s *Shelf) Get(name string, installed state.Copy) (*Skill, error) {
	if err := manifests.CheckSkillName(name); err != nil {
		return nil, wire.Errorf(wire.Missing, "there is no such skill: %v", err)
	}
	fresh := &Skill{Name: name, Copy: installed, findings: &s.findings, folder: filepath.Join(s.installed, installed.Folder)}
	fresh.assets = filepath.Join(fresh.folder, layout.SkillAssets)
	if fresh.Ours() {
		fresh.folder, fresh.assets = filepath.Join(s.bundled, name), filepath.Join(s.assets, name)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := s.known[fresh.folder]
	if known != nil && known.unchanged() {
		return known, nil
	}
	delete(s.known, fresh.folder)
	if fresh.Ours() && !s.bundles(name) {
		return nil, wire.Errorf(wire.Missing, "there is no skill named %s; \"aromba skill list\" shows them", name)
	}
	s.findings.Add(1)
	fresh.fault = fresh.load()
	if known != nil || fresh.Ours() {
		fresh.Verify()
	}
	if !passing(fresh.fault) {
		s.known[fresh.folder] = fresh
	}
	return fresh, nil
}

// passing reports a failure to read, such as a lack of descriptors, which may end without any file changing.
func passing(err error) bool {
	_, is := errors.AsType[*fs.PathError](err)
	return is
}

// Sweep removes every installed copy that no longer counts, or never came to.
func (s *Shelf) Sweep(saved map[string]state.Skill) {
	wanted := map[string]bool{}
	for _, skill := range saved {
		wanted[skill.Installed.Folder], wanted[skill.Previous.Folder] = true, true
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	entries, _ := os.ReadDir(s.installed)
	for _, entry := range entries {
		if folder := filepath.Join(s.installed, entry.Name()); !wanted[entry.Name()] {
			delete(s.known, folder)
			os.RemoveAll(folder) // what stays is tried again at the next start
		}
	}
}
