package hosting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/actions"
	"aromba/warden/apps"
)

var (
	refName  = manifests.LazyPattern(`^\w[\w./+@-]{0,199}$`)
	commitID = manifests.LazyPattern(`^[0-9a-f]{40,64}$`)
)

// needsRelease reports whether next cannot be served from the current release, and from which ref to make one.
func (r record) needsRelease(next apps.Version) (ref string, needed bool) {
	if next.App.Source != r.Current.App.Source {
		return "", next.App.Source != ""
	}
	_, absent := os.Stat(next.Folder())
	return next.Commit, next.App.Source != "" && (absent != nil || next.App.Build != r.Current.App.Build || next.App.User != r.Current.App.User)
}

// deploy makes a release, and brings it in.
func (w *work) deploy(next apps.Version, ref string) (string, error) {
	next.Number, next.Release = w.Versions+1, w.Count+1
	if err := w.check(w.Job, next); err != nil {
		return "", err
	}
	w.Count++
	wasUnsettled := w.Unsettled
	w.Unsettled = true
	if err := w.save(); err != nil {
		return "", err
	}
	err := w.makeRelease(&next, ref)
	w.Unsettled = wasUnsettled
	said := ""
	if err == nil {
		said, err = w.bringIn(next, false)
	}
	if err != nil && !w.Unsettled {
		err = errors.Join(err, w.sweep())
	}
	return said, err
}

// makeRelease fetches and builds in a new folder. Root makes that folder, and nothing in it.
func (w *work) makeRelease(next *apps.Version, ref string) error {
	done, err := w.await(w.building)
	if err != nil {
		return err
	}
	defer done()
	owner, err := w.ensureUser(next.App)
	if err != nil {
		return err
	}
	env, err := w.environment(*next)
	if err != nil {
		return err
	}
	// nginx may read it, and no other app.
	folder, reader := next.Folder(), owner
	if found, err := lookUp(nginxUser()); err == nil {
		reader = found
	}
	if err := errors.Join(makeFolder(filepath.Dir(filepath.Dir(folder)), 0o755), makeFolder(filepath.Dir(folder), 0o755), os.RemoveAll(folder), makeFolder(folder, 0o750),
		os.Chown(folder, owner.uid, reader.gid), layout.Save(apps.EnvFile(w.name, next.Release), []byte(env), 0o600)); err != nil {
		return err
	}
	w.step("Fetching %s", strings.TrimSpace(next.App.Source+" "+ref))
	if err := w.runStep(*next, apps.Fetch, ref); err != nil {
		return err
	}
	next.Commit = headOf(folder)
	if next.App.Build == "" {
		return nil
	}
	w.step("Building %.7s", next.Commit)
	return w.runStep(*next, apps.Build, "")
}

// headOf returns the commit that is checked out in a folder of the app's.
func headOf(folder string) string {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return ""
	}
	defer root.Close()
	file, err := root.OpenFile(".git/HEAD", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	file.SetReadDeadline(time.Now().Add(time.Second))
	head, _ := io.ReadAll(io.LimitReader(file, 100))
	return commitID().FindString(strings.TrimSpace(string(head)))
}

// runStep runs one step of a deploy to its end, and shows its output as progress.
func (w *work) runStep(v apps.Version, step, ref string) error {
	unit, err := apps.DeployUnit(v, step, ref)
	if err != nil {
		return err
	}
	defer removeUnits(context.WithoutCancel(w), []string{unit.Name})
	if err := writeUnits([]apps.Unit{unit}); err != nil {
		return err
	}
	began, ended := time.Now(), make(chan error, 1)
	go func() {
		_, err := actions.Own(w, command("systemctl", "start", unit.Name), time.Hour, 5, w.redactor())
		ended <- err
	}()
	for shown := began; ; {
		select {
		case err := <-ended:
			if err == nil {
				return nil
			} else if states, _ := statesOf(w, []string{unit.Name}); step == apps.Fetch && states != nil && states[0]["ExecMainStatus"] == apps.NoSuchRef {
				return wire.Errorf(wire.Missing, "%s has no branch, tag or commit %s; push it there, or mend the spelling", v.App.Source, cmp.Or(ref, "HEAD"))
			} else if step == apps.Fetch && !strings.HasPrefix(v.App.Source, "https:") {
				return w.withLog(fmt.Errorf("%s cannot be fetched as the user %s; see that it is a git repository which that user may read", v.App.Source, v.App.User), unit.Name, began)
			} else if step == apps.Fetch {
				return w.withLog(fmt.Errorf("%s cannot be fetched as the user %s; a private repository needs the secret GIT_TOKEN", v.App.Source, v.App.User), unit.Name, began)
			}
			return w.withLog(wire.Errorf(wire.Failed, "the build of %s failed", w.name), unit.Name, began)
		case <-time.After(time.Second):
			lines, _ := journalLines(w, unit.Name, shown, 20, w.redactor())
			for _, line := range lines {
				shown = line.Time
				if line.From != "systemd" {
					w.Progress(fmt.Sprintf("  %.200s", line.Text))
				}
			}
		}
	}
}
