package hosting

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/adoption"
	"aromba/warden/apps"
)

// A candidate is an adoption that has passed every check but those of the two lists.
type candidate struct {
	adoption.Adoption
	site adoption.File
	plan wire.AdoptionPlan
}

// PlanAdoption tells what adopting would make and do.
func (h *Host) PlanAdoption(job Job, wish wire.AdoptionWish) (wire.AdoptionPlan, error) {
	w, err := h.begin(job, wish.Name)
	if err != nil {
		return wire.AdoptionPlan{}, err
	}
	defer w.end()
	candidate, err := w.consider(wish)
	return candidate.plan, err
}

// Adopt swaps an app in for a unit and a site, by the same transaction as any other version.
func (h *Host) Adopt(job Job, wish wire.AdoptionWish) (wire.AppStep, error) {
	return h.do(job, wish.Name, "adopt", func(w *work) (string, error) {
		candidate, err := w.consider(wish)
		next := candidate.Version
		switch {
		case err != nil:
			return "", err
		case wish.Digest != candidate.plan.Digest:
			return "", wire.Errorf(wire.Refused, "the unit or the site has changed since you saw the plan; look at it again")
		case candidate.plan.LegacyAllow != "":
			return "", wire.Errorf(wire.Refused, "%s does not list %s, so it is not Aromba's to stop; add that line", w.home.LegacyAllow(), next.Kept.Unit)
		}
		defer w.SecretsChanged()
		w.Current, w.Secrets = originalsOf(next), map[string]secret{}
		for name, value := range candidate.Secrets {
			w.Secrets[name] = secret{Value: value, AtTerminal: true, IsSetting: !adoption.HasSecret(name + "=" + value)}
		}
		if err = errors.Join(w.saveCopy(candidate), w.writeManifest(next.App.Text)); err == nil {
			err = w.change(next, false)
		}
		if err != nil && !w.Unsettled {
			return "", errors.Join(followedBy(err, "Nothing was adopted, and the originals go on as before."), w.forgetAdoption())
		} else if err != nil {
			return "", err
		}
		w.note(`Its manifest is %s, and "aromba app adopt --undo %s" swaps the originals back.`, w.home.AppManifest(w.name), w.name)
		return w.name + " is adopted.", nil
	})
}

const undoingAdoption = "undo adoption"

// UndoAdoption swaps the originals back. It also finishes an adoption that could not be put back.
func (h *Host) UndoAdoption(job Job, name string) (wire.AppStep, error) {
	return h.do(job, name, undoingAdoption, func(w *work) (string, error) {
		left := w.Current
		if !isAdopted(left) {
			return "", wire.Errorf(wire.Missing, `no app named %s is adopted; "aromba app list" shows the apps`, name)
		}
		defer w.SecretsChanged()
		if err := w.change(originalsOf(left), false); err != nil {
			return "", err
		}
		w.forgetCertificate(left.Certificate)
		return fmt.Sprintf("%s is no app any more. It is served by %s again.", name, both(left.Kept.Unit, left.Kept.Site)), nil
	})
}

func (w *work) consider(wish wire.AdoptionWish) (c candidate, err error) {
	if w.Current.Number != 0 {
		return c, wire.Errorf(wire.Refused, "there is an app named %s already; choose another name", w.name)
	} else if len(w.Secrets) > 0 {
		return c, wire.Errorf(wire.Refused, `there are secrets for an app named %s already; forget them with "aromba app remove %[1]s", or choose another name`, w.name)
	}
	originals, err := w.findOriginals(wish)
	if err == nil {
		c.Adoption, err = adoption.Convert(originals)
	}
	if err != nil {
		return c, wire.Errorf(wire.Refused, "%s cannot be adopted: %v", w.name, err)
	}
	next, kept := &c.Version, &c.Version.Kept
	next.Number, next.AtTerminal, c.site = w.Versions+1, true, originals.Site
	if text, _, err := w.readManifest(w.name); !errors.Is(err, wire.Missing) && string(text) != next.App.Text {
		return c, wire.Errorf(wire.Refused, "%s is there already; remove it, or choose another name", w.home.AppManifest(w.name))
	}
	if site, err := os.Stat(kept.Site); err == nil {
		kept.Link, _ = os.Readlink(kept.Site)
		kept.Mode = site.Mode().Perm()
		if kept.Link == "" {
			kept.Copy = filepath.Join(w.home.AppRecord(w.name), fmt.Sprintf("original-%d-%s", next.Number, filepath.Base(kept.Site)))
		}
	}
	if kept.Unit != "" {
		next.Ports = map[string]int{kept.Process: kept.Port}
	}
	around := w.around(*next)
	around.IsAllowing = true
	if err := cmp.Or(c.Blame(apps.Check(next.App, around)), checkFolders(*next), w.checkHealthy(*next)); err != nil {
		return c, wire.Errorf(wire.Refused, "%s cannot be adopted: %v", w.name, err)
	}
	c.plan, err = w.planOf(c.Adoption)
	return c, err
}

// checkHealthy asks the original, so that it is not stopped for an app that would fail its health check.
func (w *work) checkHealthy(next apps.Version) error {
	if next.Kept.Port == 0 {
		return nil
	} else if _, fault := examine(w, next, next.Kept.Process); fault != nil {
		return fmt.Errorf("%s %w, asked at 127.0.0.1 in plain HTTP as every app is; mend that first", next.Kept.Unit, fault)
	}
	return nil
}

func (w *work) planOf(a adoption.Adoption) (plan wire.AdoptionPlan, err error) {
	app, kept := a.Version.App, a.Version.Kept
	all, _ := json.Marshal(a.Version)
	plan.Digest, plan.Manifest = digestOf(app.Text+string(all)), app.Text
	tell := func(format string, values ...any) {
		plan.Effects = append(plan.Effects, fmt.Sprintf(format, values...))
	}
	if kept.Unit != "" {
		tell("%s is stopped and disabled, and its files stay. The same command starts in its place, as %s, so it is away for as long as a restart takes.", kept.Unit, app.User)
		if plan.LegacyAllow, err = lacking(w.home.LegacyAllow(), kept.Unit); err == nil {
			plan.RootAllow, err = lacking(w.home.RootAllow(), app.Name, app.User)
		}
	}
	if kept.Site != "" {
		tell("%s is written anew, and nginx reloads. The original stays as %s.", kept.Site, originalSite(kept.Originals))
	}
	if names := a.KeptNames(); names != nil {
		tell("Kept as they are, outside the manifest: %s.", strings.Join(names, ", "))
	}
	if len(a.Secrets) > 0 {
		tell("Saved as secrets: %s.", strings.Join(slices.Sorted(maps.Keys(a.Secrets)), ", "))
	}
	plan.Effects = append(plan.Effects, slices.Compact(slices.Sorted(slices.Values(a.Notes)))...)
	return plan, err
}

// lacking returns the line of the given words, unless one of root's lists has it.
func lacking(list string, words ...string) (string, error) {
	if isListed, err := apps.Lists(list, words...); isListed || err != nil {
		return "", err
	}
	return strings.Join(words, " "), nil
}

func both(one, other string) string {
	return strings.Join(slices.DeleteFunc([]string{one, other}, func(text string) bool { return text == "" }), " and ")
}

// saveCopy saves a site that is a plain file, since the app's takes its place.
func (w *work) saveCopy(c candidate) error {
	if c.Version.Kept.Copy == "" {
		return nil
	}
	return errors.Join(w.makeRecordFolder(), layout.Save(c.Version.Kept.Copy, []byte(c.site.Text), 0o600))
}

// writeManifest writes in the folder that the dashboard shares, so it opens no name that could be there already.
func (w *work) writeManifest(text string) error {
	file, err := os.CreateTemp(w.home.AppManifests(), ".adopted")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Chmod(0o640), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), w.home.AppManifest(w.name))
}
