package skills

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/integrity"
	"aromba/warden/packages"
	"aromba/warden/state"
)

// A Skill is one skill's files, as they were when last checked.
type Skill struct {
	Name string
	// Copy is zero for a skill of the release.
	Copy state.Copy
	// Contents is nil if the files could not be read.
	*packages.Contents

	folder   string
	assets   string
	sums     map[string]string
	stamps   map[string]stamp
	findings *atomic.Uint64 // its shelf's

	// checked has, for a skill of the release, the stamp of each asset that was found to be right.
	checked sync.Map

	filtering sync.Once
	notes     string

	mutex sync.Mutex
	fault error
	// unhashed lists the large files that wait for the skill's first use, so that a start with many
	// skills reads none of them.
	unhashed []string
}

// Ours reports whether the skill came with the release.
func (s *Skill) Ours() bool { return s.Copy.Folder == "" }

// Digest is the SHA-256 of the skill's module.
func (s *Skill) Digest() string { return s.sums[layout.SkillModule] }

func (s *Skill) Module() ([]byte, error) { return s.read(layout.SkillModule) }

// Notes returns what of the skill's instructions may reach the model.
func (s *Skill) Notes() string {
	s.filtering.Do(func() {
		s.notes = s.Instructions
		if !s.Ours() {
			s.notes, _ = manifests.WithoutCommands(s.Instructions)
		}
	})
	return s.notes
}

// AssetsFolder returns where the skill's assets are, if it has any.
func (s *Skill) AssetsFolder() string {
	if len(s.Manifest.Assets) == 0 {
		return ""
	}
	return s.assets
}

// A stamp changes whenever a file's bytes do: no program can set a change time.
type stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

func (s *Skill) stamp(name string) stamp { return stampOf(filepath.Join(s.folder, name)) }

func stampOf(path string) stamp {
	var stat unix.Stat_t
	unix.Stat(path, &stat)
	return stamp{stat.Ino, stat.Size, stat.Ctim}
}

func (s *Skill) unchanged() bool {
	for name, before := range s.stamps {
		if s.stamp(name) != before {
			return false
		}
	}
	return true
}

// Fault says why the skill cannot be used, as far as is known without reading its large files.
func (s *Skill) Fault() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.fault
}

// Verify is Fault after reading them.
func (s *Skill) Verify() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for ; s.fault == nil && len(s.unhashed) > 0; s.unhashed = s.unhashed[1:] {
		err := s.copy(io.Discard, s.unhashed[0], s.stamps[s.unhashed[0]].size)
		if passing(err) {
			return err
		}
		s.fault = err
		if err != nil {
			s.findings.Add(1)
		}
	}
	return s.fault
}

func (s *Skill) load() error {
	s.stamps = map[string]stamp{layout.SkillSums: s.stamp(layout.SkillSums)}
	sums, err := os.ReadFile(filepath.Join(s.folder, layout.SkillSums))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("it has no %s; build or install it again", layout.SkillSums)
	case err != nil:
		return err
	case !s.Ours() && integrity.Sum(sums) != s.Copy.Sums:
		return changed(layout.SkillSums)
	}
	s.sums = map[string]string{}
	for line := range strings.Lines(string(sums)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			name := strings.TrimPrefix(fields[1], "*") // the star is sha256sum's mark of binary mode
			s.sums[name], s.stamps[name] = fields[0], s.stamp(name)
		}
	}
	files := packages.Files{}
	for name := range s.sums {
		switch {
		case name == layout.SkillModule:
			files[name] = nil
			fallthrough
		case path.Dir(name) == layout.SkillAssets:
			s.unhashed = append(s.unhashed, name)
		default:
			if files[name], err = s.read(name); err != nil {
				return err
			}
		}
	}
	contents, err := packages.Check(files)
	if err != nil {
		return err
	}
	if contents.Manifest.Name != s.Name {
		return fmt.Errorf("its %s names the skill %s, but its folder is %s; make them the same", layout.SkillManifest, contents.Manifest.Name, s.Name)
	}
	s.Contents = contents
	if !s.Ours() {
		contents.Disarm()
	}
	return nil
}

func (s *Skill) read(name string) ([]byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, min(s.stamps[name].size, packages.MaxSize(name))))
	err := s.copy(content, name, packages.MaxSize(name))
	return content.Bytes(), err
}

// copy fails unless the bytes that it copied are the ones that the skill came with.
func (s *Skill) copy(to io.Writer, name string, most int64) error {
	file, err := os.Open(filepath.Join(s.folder, name))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("its %s is gone; build or install it again", name)
	} else if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	length, err := io.Copy(io.MultiWriter(to, hash), io.LimitReader(file, most+1))
	switch {
	case err != nil:
		return err
	case length > most:
		return fmt.Errorf("its %s is over the limit of %d KiB; make it smaller", name, most>>10)
	case hex.EncodeToString(hash.Sum(nil)) != s.sums[name]:
		return changed(name)
	}
	return nil
}

func changed(name string) error {
	return fmt.Errorf("its %s is not the file that it came with; build or install it again", name)
}
