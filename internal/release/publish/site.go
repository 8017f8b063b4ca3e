package publish

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/release"
)

// A Site is the folder of static files that a release host serves. Nothing in it is ever signed
// again, since whoever has the host can write there.
type Site string

// Path returns where a file of the site is.
func (s Site) Path(name string) string { return filepath.Join(string(s), name) }

// Read returns one of the site's texts, which is empty if there is none.
func (s Site) Read(name string) ([]byte, error) { return readText(s.Path(name)) }

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, release.MaxText+1))
	if len(text) > release.MaxText {
		return nil, fmt.Errorf("%s is over the limit of %d KiB, so it is not what Aromba wrote; restore it", path, release.MaxText>>10)
	}
	return text, err
}

// Write replaces a file whole, and lets a web server read it whatever the umask.
func (s Site) Write(name string, content []byte) error {
	if _, err := os.Stat(string(s)); err != nil {
		if err := errors.Join(os.MkdirAll(string(s), 0o755), os.Chmod(string(s), 0o755)); err != nil {
			return err
		}
	}
	if err := layout.Save(s.Path(name), content, 0o644); err != nil {
		return err
	}
	return os.Chmod(s.Path(name), 0o644)
}

// Stages returns the site's releases, and how far each has come.
func (s Site) Stages() (release.Manifest, release.Rollout, error) {
	text, err := s.Read(release.ManifestFile)
	if err == nil && text == nil {
		err = errors.New(`there is no manifest; name the folder that "aromba-release publish" wrote`)
	}
	var manifest release.Manifest
	var rollout release.Rollout
	if err == nil {
		manifest, err = release.ParseManifest(text)
	}
	if err == nil {
		text, err = s.Read(release.RolloutFile)
	}
	if err == nil {
		rollout, err = release.ParseRollout(text)
	}
	if err != nil {
		err = fmt.Errorf("in %s, %w", s, err)
	}
	return manifest, rollout, err
}

// Move lets change give each release another stage. It holds a lock, so that "serve" cannot write
// over a halt that is typed at the same moment.
func (s Site) Move(now time.Time, change func(release.Release, release.Stage) release.Stage) error {
	folder, err := os.Open(string(s))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", s, err)
	}
	manifest, before, err := s.Stages()
	if err != nil {
		return err
	}
	after, changed := release.Rollout{}, false
	for _, offered := range manifest.Releases {
		stage := before.Stage(offered, now)
		after[offered.Version] = change(offered, stage)
		changed = changed || after[offered.Version] != stage
	}
	// A withdrawn release stays halted, for servers that a cache still shows the manifest before.
	for version, stage := range before {
		if _, offered := after[version]; !offered && stage.Pace == release.Halted && len(after) < 4*release.MaxReleases {
			after[version] = stage
		}
	}
	if !changed {
		return nil
	}
	return s.Write(release.RolloutFile, after.Text())
}

// Halt keeps a release from any more servers.
func (s Site) Halt(version string, now time.Time) error {
	return s.pace(version, now, func(stage release.Stage) release.Stage {
		stage.Pace = release.Halted
		return stage
	})
}

// Resume starts a halted release's stage again.
func (s Site) Resume(version string, now time.Time) error {
	return s.pace(version, now, func(stage release.Stage) release.Stage {
		if stage.Pace == release.Halted {
			stage.Pace, stage.Since = release.Timed, now
		}
		return stage
	})
}

func (s Site) pace(version string, now time.Time, change func(release.Stage) release.Stage) error {
	found := false
	err := s.Move(now, func(offered release.Release, stage release.Stage) release.Stage {
		if offered.Version != version {
			return stage
		}
		found = true
		return change(stage)
	})
	if err == nil && !found {
		err = notListed(version)
	}
	return err
}

func notListed(version string) error {
	return fmt.Errorf(`the manifest has no release %.40q; "aromba-release rollout" lists them`, version)
}
