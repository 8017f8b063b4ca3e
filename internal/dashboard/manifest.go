package dashboard

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
)

// A manifestFile is an app's manifest as it lies in the shared folder. It has no digest if there is none.
type manifestFile struct {
	Text, Digest string
	// Fault says why one that is there cannot be read.
	Fault error
}

func (s *site) readManifest(name string) manifestFile {
	if manifests.CheckAppName(name) != nil {
		return manifestFile{}
	}
	file, err := os.OpenFile(s.home.AppManifest(name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return manifestFile{}
	}
	var content []byte
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, manifests.MaxSize+1))
	}
	if err == nil {
		_, err = manifests.Text(content)
	}
	if err != nil {
		return manifestFile{Fault: fmt.Errorf("the manifest cannot be read (%w); apply it again at the terminal", err)}
	}
	return manifestFile{Text: string(content), Digest: digestOf(string(content))}
}

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// writeManifest replaces the file by a rename, since one that root has saved cannot be written to.
func (s *site) writeManifest(app manifests.App) error {
	draft := filepath.Join(s.home.AppManifests(), "."+rand.Text())
	defer os.Remove(draft)
	err := layout.Save(draft, []byte(app.Text), 0o640)
	if err == nil {
		err = os.Rename(draft, s.home.AppManifest(app.Name))
	}
	if err != nil {
		return fmt.Errorf(`the manifest cannot be saved (%w); run "aromba doctor" on the server`, err)
	}
	return layout.SyncFolder(s.home.AppManifests())
}

// isLocked reports whether an app is changed only at the terminal. It is the Warden that sees to that.
func isLocked(app wire.App, file manifestFile) bool {
	parsed, err := manifests.ParseApp([]byte(file.Text))
	return app.AtTerminal || err == nil && !parsed.HasOwnUser()
}
