package hosting

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
)

// Apply brings in an app's manifest. Its processes start anew only if something of theirs has changed.
func (h *Host) Apply(job Job, ask wire.AppChange) (wire.AppStep, error) {
	return h.do(job, ask.Name, "apply", func(w *work) (string, error) {
		next, err := w.proposed(job, ask, w.record)
		if err != nil {
			return "", err
		} else if ref, needed := w.needsRelease(next); needed {
			return w.deploy(next, cmp.Or(ask.Ref, ref))
		} else if howTo := howToWrite(next); howTo != "" && w.Current.Number == 0 {
			w.note("%s", howTo)
		}
		return w.bringIn(next, false)
	})
}

// Deploy is Apply with a new release from the manifest's source.
func (h *Host) Deploy(job Job, ask wire.AppChange) (wire.AppStep, error) {
	if ask.Ref != "" && !refName().MatchString(ask.Ref) {
		return wire.AppStep{}, wire.Errorf(wire.Invalid, "%.80q is not the name of a branch, a tag or a commit", ask.Ref)
	}
	return h.do(job, ask.Name, strings.TrimSpace("deploy "+ask.Ref), func(w *work) (string, error) {
		next, err := w.proposed(job, ask, w.record)
		if err != nil {
			return "", err
		} else if next.App.Source == "" {
			return "", wire.Errorf(wire.Invalid, `%s has no source to deploy from; add source = "ADDRESS" to its manifest, or restart it after changing its files`, w.name)
		}
		return w.deploy(next, ask.Ref)
	})
}

// RollBack brings the version before back, with today's secrets and certificate.
func (h *Host) RollBack(job Job, name string) (wire.AppStep, error) {
	return h.alter(job, name, "rollback", func(w *work, left apps.Version) (string, error) {
		next := w.back()
		if next.Number == 0 {
			return "", wire.Errorf(wire.Missing, "%s has no earlier version to go back to", name)
		}
		next.Stopped, next.Certificate, next.Kept, next.Run, next.Ports = false, left.Certificate, left.Kept, left.Run, left.Ports
		// What root has since taken from the app, such as a folder, only root gives back.
		next.AtTerminal = next.AtTerminal && job.AtTerminal
		said, err := w.bringIn(next, false)
		if err == nil && left.App.Text != next.App.Text {
			w.note("Its manifest is still that of version %d, which the next apply or deploy would bring in again.", left.Number)
		}
		if err == nil && next.Release == 0 && !next.App.IsRouter() {
			w.note("The files in %s are as they were a moment ago: only an app with a source has releases to go back to.", next.Folder())
		}
		return said, err
	})
}

// Start leaves a running app as it is.
func (h *Host) Start(job Job, name string) (wire.AppStep, error) {
	return h.alter(job, name, "start", func(w *work, next apps.Version) (string, error) {
		next.Stopped = false
		return w.bringIn(next, false)
	})
}

func (h *Host) Restart(job Job, name string) (wire.AppStep, error) {
	return h.alter(job, name, "restart", func(w *work, next apps.Version) (string, error) {
		next.Stopped = false
		if len(next.App.Processes) == 0 {
			w.note("It has no process to restart: nginx serves it by itself.")
		}
		return w.bringIn(next, true)
	})
}

// Stop lasts through a reboot.
func (h *Host) Stop(job Job, name string) (wire.AppStep, error) {
	return h.alter(job, name, "stop", func(w *work, next apps.Version) (string, error) {
		next.Stopped = true
		err := w.change(next, false)
		if errors.Is(err, errNginxRefuses) {
			// Another site's fault must not keep an app running. Its own file follows with its next change.
			w.note("Its visitors get status 502, since nginx could not be told: %v.", Cause(err))
			units := namesOf(w.currentUnits())
			w.Current.Stopped, w.Unsettled = true, true
			if w.save() == nil {
				err = removeUnits(w, units)
			}
		}
		return name + " is stopped, and stays so until it is started.", err
	})
}

// alter runs a command on an app that is applied.
func (h *Host) alter(job Job, name, what string, command func(*work, apps.Version) (string, error)) (wire.AppStep, error) {
	return h.do(job, name, what, func(w *work) (string, error) {
		if w.Current.Number == 0 {
			return "", errNotApplied(name)
		} else if name == manifests.Dashboard && what != certifying {
			return "", errForTerminal(w.Current.App)
		}
		return command(w, w.Current)
	})
}

func errNotApplied(name string) error {
	return wire.Errorf(wire.Missing, `no app named %s is applied; "aromba app list" shows those that are`, name)
}

// Remove takes away all that was made for an app, but for its user and what that user may have written.
func (h *Host) Remove(job Job, name string) (wire.AppStep, error) {
	return h.do(job, name, "remove", func(w *work) (string, error) {
		left := w.Current
		if name == manifests.Dashboard {
			return "", errForTerminal(manifests.App{Name: name})
		} else if err := w.withdraw(); err != nil {
			return "", err
		}
		if err := os.Remove(w.home.AppManifest(name)); errors.Is(err, fs.ErrNotExist) && left.Number == 0 && w.Secrets == nil {
			return "", errNotApplied(name)
		}
		w.forgetSecrets()
		w.tellOfOriginals(left.Kept.Originals)
		if left.Number != 0 && !left.App.IsRouter() {
			w.note("Its own files stay in %s.", left.Folder())
		}
		if kept, _ := os.ReadDir(w.home.AppHome(name)); len(kept) > 0 && left.Folder() != w.home.AppHome(name) {
			w.note("What it wrote to its home stays in %s.", w.home.AppHome(name))
		}
		return name + " is removed, with its secrets.", w.save()
	})
}

// withdraw leaves an app with no version applied.
func (w *work) withdraw() error {
	left := w.Current
	if left.Number == 0 {
		return nil
	} else if err := w.change(apps.Version{}, false); err != nil {
		return err
	}
	w.forgetCertificate(left.Certificate)
	return nil
}

// bringIn is change for a version that serves. It returns what to tell the owner.
func (w *work) bringIn(next apps.Version, restart bool) (string, error) {
	dropped := slices.DeleteFunc(slices.Clone(w.Current.App.Domains), func(domain string) bool { return slices.Contains(next.App.Domains, domain) })
	if err := w.change(next, restart); err != nil {
		return "", err
	}
	if len(dropped) > 0 {
		w.note("It is no longer served at %s, which this version's domains leave out.", strings.Join(dropped, " or "))
	}
	w.notes = append(w.notes, advice(w.Current)...)
	said := fmt.Sprintf("%s is running version %d", w.name, w.Current.Number)
	if w.Current.Commit != "" {
		said += fmt.Sprintf(" (commit %.7s)", w.Current.Commit)
	}
	if addresses := addressesOf(w.Current, w.applied()); addresses != nil {
		said += " at " + strings.Join(addresses, " and ")
	}
	return said + ".", nil
}
