package worker

import (
	"bytes"
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/worker/store"
)

// maxSecretsFile is far more than any file that the Worker keeps its secrets in.
const maxSecretsFile = 1 << 20

// ForgetKeys removes the models' keys from the files of a Worker that is not running. The rest of what
// "aromba key" was told is kept, unless the file is damaged or the disk full.
func ForgetKeys(home layout.Home) error {
	var models wire.Models
	if isSmallFile(home.SecretsFile()) {
		models, _ = readModels(home)
	}
	var keys []string
	for _, model := range []*wire.ModelKey{&models.First, &models.Second} {
		if len(model.Key) >= redact.Shortest {
			keys = append(keys, model.Key)
		}
		if model.Key != "" {
			model.Key, model.KeyGone = "", true
		}
	}
	entries, err := os.ReadDir(home.WorkerConfig())
	for _, entry := range entries {
		if path := filepath.Join(home.WorkerConfig(), entry.Name()); path != home.SecretsFile() && mayHoldKey(path, home, keys) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	if models == (wire.Models{}) || store.SaveSecrets(home.SecretsFile(), models) != nil {
		err = errors.Join(err, os.RemoveAll(home.SecretsFile()))
	}
	// A key that was pasted into the chat before it was set was not known for one.
	if failure := store.Purge(home.WorkerDatabase(), keys); failure != nil {
		log.Printf("the history cannot be searched for the models' keys: %v", failure)
	}
	return err
}

// mayHoldKey counts a draft that a crash cut short, which may hold half a key, and all that cannot be searched.
func mayHoldKey(path string, home layout.Home, keys []string) bool {
	if strings.HasPrefix(path, home.SecretsFile()) || !isSmallFile(path) {
		return true
	}
	content, err := os.ReadFile(path)
	return err != nil || slices.ContainsFunc(keys, func(key string) bool { return bytes.Contains(content, []byte(key)) })
}

func isSmallFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() <= maxSecretsFile
}
