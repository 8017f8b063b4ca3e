package integrity

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/layout"
	"aromba/warden/disk"
)

// An Edit is a change of a sealed file that the Warden did not make. It stands until it is dismissed.
type Edit struct {
	// Kept is where the edited file now is.
	Kept string
	// Removed is set if the file was gone or empty, and Damaged if it can no longer be parsed.
	Removed, Damaged bool
	// Uncopied is set if the copy was lost too, so that nothing says what the file had held.
	Uncopied bool
	// Parts are the top-level keys whose values differ.
	Parts []string
}

// settingAside keeps the edited file and puts the copy in its place. The edit is on record before
// the file looks sound again, and the copy is not written over before it has become the file.
func (p pair) settingAside() []func() error {
	kept := p.path + edited
	return []func() error{
		func() error {
			if !p.spare.sound {
				return remove(p.path + unedited)
			}
			os.WriteFile(p.path+unedited, p.spare.content, 0o600) // only the finding's words depend on it
			return nil
		},
		func() error {
			switch {
			case p.file.exists && p.spare.sound:
				return os.Rename(p.path, kept)
			case p.file.exists || !disk.Exists(kept):
				return layout.Save(kept, p.file.content, 0o600)
			}
			return nil
		},
		func() error { return layout.SyncFolder(filepath.Dir(p.path)) },
		func() error {
			if p.spare.sound {
				return os.Rename(p.path+spare, p.path)
			}
			return nil
		},
	}
}

// Check returns the edit of the file at path that stands, or nil. It sets a new one aside.
func Check(path string) (*Edit, error) {
	writing.Lock()
	defer writing.Unlock()
	p, err := readPair(path)
	if err != nil {
		return nil, err
	}
	// If the disk is too full to set it aside, the edit stays where it is, and stands all the same.
	if p.isEdited() && take(p.settingAside()) != nil {
		return describe(path, p.file, p.spare), nil
	}
	found, err := readVersion(path + edited)
	if err != nil || !found.exists {
		return nil, err
	}
	before, err := readVersion(path + unedited)
	before.sound = before.exists
	return describe(path, found, before), err
}

// Stands reports whether Check would find an edit. It changes nothing.
func Stands(path string) (bool, error) {
	p, err := readPair(path)
	return p.isEdited() || disk.Exists(path+edited), err
}

func describe(path string, found, before version) *Edit {
	parse := toml.Unmarshal
	if isJSON(path) {
		parse = json.Unmarshal
	}
	now, then := map[string]any{}, map[string]any{}
	edit := &Edit{Kept: path + edited, Removed: len(found.content) == 0, Uncopied: !before.sound}
	edit.Damaged = !edit.Removed && parse(found.content, &now) != nil
	if edit.Removed || edit.Damaged || edit.Uncopied || parse(before.content, &then) != nil {
		return edit
	}
	delete(now, "seal") // left in by a program that wrote the file anew
	edit.Parts = slices.DeleteFunc(keysOf(now, then), func(key string) bool { return reflect.DeepEqual(now[key], then[key]) })
	return edit
}

// Dismiss forgets the edit of the file at path, which must have been written since.
func Dismiss(path string) error {
	return errors.Join(remove(path+edited), remove(path+unedited), layout.SyncFolder(filepath.Dir(path)))
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func keysOf[Value any](a, b map[string]Value) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}
