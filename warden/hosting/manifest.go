package hosting

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
	"aromba/warden/disk"
	"aromba/warden/integrity"
)

// readManifest reads from the folder that the dashboard can write to, so it takes nothing there on trust.
func (h *Host) readManifest(name string) (text []byte, isRoots bool, err error) {
	path := h.home.AppManifest(name)
	file, stat, err := disk.OpenRegular(path, syscall.O_NOFOLLOW)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, wire.Errorf(wire.Missing, `there is no manifest of an app named %s; "aromba app list" shows those that there are`, name)
	}
	defer file.Close()
	if err != nil || stat.Nlink > 1 {
		return nil, false, wire.Errorf(wire.Refused, "%s is a link, or no plain file; put the manifest itself there", path)
	}
	text, err = io.ReadAll(io.LimitReader(file, manifests.MaxSize+1))
	return text, stat.Uid == 0 && stat.Mode&0o022 == 0, err
}

func digestOf(text string) string { return integrity.Sum([]byte(text)) }

// proposed returns the version that an app's manifest would make of the current one. It is not checked yet.
func (h *Host) proposed(job Job, ask wire.AppChange, now record) (apps.Version, error) {
	text, isRoots, err := h.readManifest(ask.Name)
	if err != nil {
		return apps.Version{}, err
	} else if ask.Digest != "" && ask.Digest != digestOf(string(text)) {
		return apps.Version{}, wire.Errorf(wire.Refused, "the manifest of %s has changed since you saw it; look at its plan again", ask.Name)
	}
	next := now.Current
	next.AtTerminal, next.Stopped = job.AtTerminal && isRoots, false
	if next.App, err = manifests.ParseApp(text); err == nil && next.App.Name != ask.Name {
		err = next.App.FaultAt(fmt.Errorf("the file is named for %s; use one name for both", ask.Name), "name")
	}
	if err != nil {
		return next, wire.Errorf(wire.Invalid, "%s.toml: %v", ask.Name, err)
	}
	if next.App.Text != now.Current.App.Text {
		next.Number = now.Versions + 1
	}
	if next.App.Source == "" {
		next.Release, next.Commit = 0, ""
	}
	return next, nil
}

// check judges a version against the machine as it is now, whenever it was first applied.
func (h *Host) check(job Job, next apps.Version) error {
	judged := next.App
	if judged.Name == manifests.Dashboard { // all but its domain is ours
		judged = manifests.App{Name: judged.Name, User: manifests.AppUser(judged.Name), Domains: judged.Domains}
	}
	if next.Number == 0 {
		return nil
	} else if !job.AtTerminal && isForTerminal(next.App) {
		return errForTerminal(next.App)
	} else if err := apps.Check(judged, h.around(next)); err != nil {
		return wire.Errorf(wire.Refused, "%s.toml: %v", next.App.Name, err)
	}
	return nil
}

func (h *Host) around(next apps.Version) apps.Surroundings {
	return apps.Surroundings{Applied: h.applied(), AtTerminal: next.AtTerminal, Replaced: next.Kept.Site}
}
