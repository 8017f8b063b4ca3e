package store

import (
	"errors"
	"io/fs"
	"os"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/layout"
)

// ErrDamaged is for a file of secrets that is not valid TOML. The parser's own words could quote a key.
var ErrDamaged = errors.New("it is not valid TOML")

// ReadSecrets decodes a file that [SaveSecrets] wrote, and leaves into alone if there is none.
func ReadSecrets(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if toml.Unmarshal(content, into) != nil {
		return ErrDamaged
	}
	return nil
}

// SaveSecrets replaces a file, at once, with a value as TOML that only the Worker can read.
func SaveSecrets(path string, value any) error {
	content, err := toml.Marshal(value)
	if err != nil {
		return err
	}
	return layout.Save(path, content, 0o600)
}
