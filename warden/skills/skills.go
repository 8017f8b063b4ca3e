// Package skills knows which skills are installed, that their files are the bytes they came
// with, and what each may ask for. It reads modules only to hash them and hand them on.
package skills

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/policy"
)

const (
	maxModule = 32 << 20
	maxOffer  = 256 << 10
)

// A Shelf is a folder of skills. It is safe for concurrent use.
type Shelf struct {
	folder string
	mutex  sync.Mutex
	known  map[string]*Skill
}

// A Skill is one skill's files, as they were when last checked. It never changes.
type Skill struct {
	Name     string
	Manifest *manifests.Skill
	Offer    wire.Offer
	// Fault says why the skill cannot be used. Manifest is then nil.
	Fault error

	folder string
	sums   map[string]string
	stamps [len(fileNames)]stamp
}

var fileNames = [...]string{layout.SkillSums, layout.SkillManifest, layout.SkillOffer, layout.SkillModule}

// A stamp changes whenever a file's bytes do: no program can set a change time.
type stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

// NewShelf returns the shelf in folder.
func NewShelf(folder string) *Shelf { return &Shelf{folder: folder, known: map[string]*Skill{}} }

// All returns every skill by name, faulty ones too.
func (s *Shelf) All() []*Skill {
	entries, _ := os.ReadDir(s.folder)
	var all []*Skill
	for _, entry := range entries {
		if skill, err := s.Get(entry.Name()); err == nil {
			all = append(all, skill)
		}
	}
	return all
}

// Get returns a skill, whose files are checked again if any has changed since the last time.
func (s *Shelf) Get(name string) (*Skill, error) {
	if err := manifests.CheckName(name); err != nil {
		return nil, wire.Errorf(wire.Missing, "there is no such skill: %v", err)
	}
	fresh := &Skill{Name: name, folder: filepath.Join(s.folder, name)}
	for i, file := range fileNames {
		var stat unix.Stat_t
		if unix.Stat(filepath.Join(fresh.folder, file), &stat) == nil {
			fresh.stamps[i] = stamp{stat.Ino, stat.Size, stat.Ctim}
		}
	}
	if fresh.stamps == ([len(fileNames)]stamp{}) {
		return nil, wire.Errorf(wire.Missing, "there is no skill named %s; \"aromba skill list\" shows them", name)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.known[name]; known != nil && known.stamps == fresh.stamps {
		return known, nil
	}
	if fresh.Fault = fresh.load(); fresh.Fault != nil {
		fresh.Manifest, fresh.Offer = nil, wire.Offer{}
	}
	// A failure to read, such as a lack of descriptors, may pass without any file changing.
	if _, passing := errors.AsType[*fs.PathError](fresh.Fault); !passing {
		s.known[name] = fresh
	}
	return fresh, nil
}

// Digest is the SHA-256 of the skill's module.
func (s *Skill) Digest() string { return s.sums[layout.SkillModule] }

// Module returns the skill's module.
func (s *Skill) Module() ([]byte, error) { return s.read(layout.SkillModule, maxModule) }

// Chores returns the names of the skill's chores.
func (s *Skill) Chores() (names []string) {
	for file := range s.sums {
		if name, ok := strings.CutPrefix(file, layout.SkillChores+"/"); ok {
			names = append(names, strings.TrimSuffix(name, ".sh"))
		}
	}
	return names
}

// Chore returns one of the skill's chores.
func (s *Skill) Chore(name string) ([]byte, error) {
	return s.read(filepath.Join(layout.SkillChores, name+".sh"), manifests.MaxSize)
}

func (s *Skill) load() error {
	sums, err := os.ReadFile(filepath.Join(s.folder, layout.SkillSums))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("it has no %s; build or install it again", layout.SkillSums)
	} else if err != nil {
		return err
	}
	s.sums = map[string]string{}
	for line := range strings.Lines(string(sums)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			s.sums[strings.TrimPrefix(fields[1], "*")] = fields[0] // the star is sha256sum's mark of binary mode
		}
	}
	manifest, err := s.read(layout.SkillManifest, manifests.MaxSize)
	if err != nil {
		return err
	}
	if s.Manifest, err = manifests.ParseSkill(manifest); err == nil {
		err = s.checkManifest()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", layout.SkillManifest, err)
	}
	if s.Digest() == "" {
		return nil // a skill need not have a module
	}
	if err := s.copy(io.Discard, layout.SkillModule, maxModule); err != nil {
		return err
	}
	offer, err := s.read(layout.SkillOffer, maxOffer)
	if err != nil {
		return err
	}
	if err := s.decodeOffer(offer); err != nil {
		return fmt.Errorf("%s: %w", layout.SkillOffer, err)
	}
	return nil
}

func (s *Skill) checkManifest() error {
	if s.Manifest.Name != s.Name {
		return fmt.Errorf("it names the skill %s, but its folder is %s; make them the same", s.Manifest.Name, s.Name)
	}
	for _, permission := range s.Manifest.Permissions.Commands {
		if !slices.ContainsFunc(policy.CommandNames(), func(name string) bool { return manifests.CoversCommand(permission, name) }) {
			return fmt.Errorf("permissions.commands: %q is not on the allow list; \"aromba policy\" shows what is", permission)
		}
	}
	return nil
}

func (s *Skill) decodeOffer(content []byte) error {
	if err := wire.Decode(content, &s.Offer); err != nil {
		return fmt.Errorf("it is not a list of tools (%w); build it again", err)
	}
	if s.Offer.ABI != wire.ABIVersion {
		return fmt.Errorf("it was built for ABI %d, and this Aromba has ABI %d; build it again", s.Offer.ABI, wire.ABIVersion)
	}
	tools, commands := map[string]bool{}, map[string]bool{}
	for _, tool := range s.Offer.Tools {
		// Providers refuse a whole request for one such tool, which would silence the assistant.
		var schema struct{ Type string }
		if json.Unmarshal(tool.Input, &schema) != nil || schema.Type != "object" {
			return fmt.Errorf("the input of the tool %.40q is not the JSON Schema of an object; give it \"type\": \"object\"", tool.Name)
		}
		tools[tool.Name] = true
	}
	for _, command := range s.Offer.Commands {
		if !manifests.IsLine(command.Usage + command.Summary) {
			return fmt.Errorf("the usage or summary of the command %.40q has a control character; make each one plain line", command.Name)
		}
		commands[command.Name] = true
	}
	if len(tools) < len(s.Offer.Tools) || len(commands) < len(s.Offer.Commands) {
		return errors.New("two tools or two commands share a name; rename one")
	}
	maps.Copy(tools, commands)
	for name := range tools {
		if err := manifests.CheckKey(name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Skill) read(name string, most int64) ([]byte, error) {
	var content bytes.Buffer
	err := s.copy(&content, name, most)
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
		return fmt.Errorf("its %s is not the file that it came with; build or install it again", name)
	}
	return nil
}
