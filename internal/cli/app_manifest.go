package cli

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/manifests"
)

const appFile = "app.toml"

// An appManifest is what a command was pointed at: a file of the owner's, or one in the shared folder.
type appManifest struct {
	app      manifests.App
	path     string
	file     fs.FileInfo
	isShared bool
}

func (m appManifest) digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(m.app.Text))) }

func (m appManifest) blame(err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", m.path, err)
	}
	return nil
}

// manifestArgumentOf takes the argument for a name only if it leads to no manifest as a path.
func manifestArgumentOf(command *cli.Command, home layout.Home) (appManifest, error) {
	if err := needArguments(command, 0, 1); err != nil {
		return appManifest{}, err
	}
	argument := cmp.Or(command.Args().First(), ".")
	path, isName := argument, manifests.CheckAppName(argument) == nil
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, appFile)
	} else if err == nil && isName && info.Mode()&0o111 != 0 {
		return sharedManifest(home, argument) // it is the app's own program
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && isName {
		return sharedManifest(home, argument)
	} else if errors.Is(err, fs.ErrNotExist) {
		return appManifest{}, fmt.Errorf(`there is no %s; "aromba app init" writes one`, path)
	}
	full, err := filepath.Abs(path)
	if err != nil {
		return appManifest{}, err
	}
	// The copy that root would make must not pass the dashboard's work off as root's.
	if resolved(filepath.Dir(full)) == home.AppManifests() {
		return sharedManifest(home, strings.TrimSuffix(filepath.Base(full), ".toml"))
	}
	return readManifest(appManifest{path: path}, resolved(full))
}

func sharedManifest(home layout.Home, name string) (appManifest, error) {
	manifest, err := readManifest(appManifest{path: home.AppManifest(name), isShared: true}, home.AppManifest(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf(`there is no app named %s; "aromba app list" shows the apps, and "aromba app apply FILE" adds one`, name)
	case errors.Is(err, fs.ErrPermission):
		err = fmt.Errorf("%w; try again with sudo", err)
	case err == nil && manifest.app.Name != name:
		err = manifest.blame(manifest.app.FaultAt(fmt.Errorf("it must be %q, as the file is named", name), "name"))
	}
	return manifest, err
}

// readManifest follows no link at real, and does not wait on a pipe.
func readManifest(m appManifest, real string) (appManifest, error) {
	file, err := os.OpenFile(real, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err == nil {
		defer file.Close()
		m.file, err = file.Stat()
	}
	if errors.Is(err, syscall.ELOOP) || err == nil && !m.file.Mode().IsRegular() {
		return m, fmt.Errorf("%s is not a plain file; put the manifest itself there", m.path)
	} else if err != nil {
		return m, err
	}
	content, err := io.ReadAll(io.LimitReader(file, manifests.MaxSize+1))
	if err == nil && !m.isShared {
		content = anchorWorkdir(content, filepath.Dir(real))
	}
	if err == nil {
		m.app, err = manifests.ParseApp(content)
	}
	return m, m.blame(err)
}

// anchorWorkdir spells out a workdir that is relative to the manifest's folder. Every line keeps its number.
func anchorWorkdir(content []byte, folder string) []byte {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	var parser unstable.Parser
	for parser.Reset(content); parser.NextExpression() && parser.Expression().Kind == unstable.KeyValue; {
		key, value := parser.Expression().Key(), parser.Expression().Value()
		if !key.Next() || !strings.EqualFold(string(key.Node().Data), "workdir") || value.Kind != unstable.String {
			continue
		}
		path := string(value.Data)
		isRelative := path != "" && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~")
		if isRelative && !bytes.ContainsRune(parser.Raw(value.Raw), '\n') {
			// What Go escapes and TOML does not is refused in a path anyway.
			anchored := strconv.AppendQuote(nil, filepath.Join(folder, path))
			return slices.Concat(content[:value.Raw.Offset], anchored, content[value.Raw.Offset+value.Raw.Length:])
		}
	}
	return content
}

// checkAuthor keeps an app that was taken over from having root apply a manifest of its own making.
func (m appManifest) checkAuthor(home layout.Home) error {
	stat, writer := m.file.Sys().(*syscall.Stat_t), ""
	isApp := func(name string) bool { return strings.HasPrefix(name, manifests.AppUser("")) }
	if owner, err := user.LookupId(strconv.Itoa(int(stat.Uid))); err == nil && isApp(owner.Username) {
		writer = "the user " + owner.Username
	} else if group, err := user.LookupGroupId(strconv.Itoa(int(stat.Gid))); err == nil && isApp(group.Name) && stat.Mode&0o020 != 0 {
		writer = "the group " + group.Name
	} else if stat.Mode&0o002 != 0 {
		writer = "every user"
	}
	if before, err := sharedManifest(home, m.app.Name); writer == "" || err == nil && before.app.Text == m.app.Text {
		return nil
	}
	return fmt.Errorf("%s can be written by %s, so an app may have changed it; "+
		"read it, then run \"chown root:root %[1]s; chmod 644 %[1]s\" and try again", m.path, writer)
}
