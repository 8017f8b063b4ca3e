package hosting

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
	"aromba/warden/sites"
)

// originalsOf returns the version in which an adopted app's originals serve. It has no number, and
// nothing of ours runs. It is the current one only while a swap is unsettled.
func originalsOf(v apps.Version) apps.Version {
	kept := v.Kept
	originals := apps.Version{Stopped: true, Kept: apps.Kept{Originals: kept.Originals, Process: kept.Process, Port: kept.Port, User: kept.User}}
	// This is as much as a health check needs.
	originals.App = manifests.App{Name: kept.Unit, User: kept.User, Processes: map[string]manifests.Process{kept.Process: {Port: kept.Port}}}
	originals.Ports = map[string]int{kept.Process: kept.Port}
	return originals
}

func isAdopted(v apps.Version) bool    { return v.Kept.Originals != apps.Originals{} }
func areOriginals(v apps.Version) bool { return isAdopted(v) && v.Number == 0 }

// originalSite is where the text of an adopted site stays.
func originalSite(originals apps.Originals) string {
	if originals.Link == "" || filepath.IsAbs(originals.Link) {
		return cmp.Or(originals.Link, originals.Copy)
	}
	return filepath.Join(filepath.Dir(originals.Site), originals.Link)
}

// adoptedSite returns what an adopted site's file must be, given the text that the app's version renders.
func adoptedSite(originals apps.Originals, next apps.Version, text string) (site, error) {
	wanted := site{path: originals.Site, text: text, mode: originals.Mode}
	if !areOriginals(next) {
		return wanted, nil
	} else if wanted.link, wanted.text = originals.Link, contentOf(originalSite(originals)); wanted.text == "" {
		return wanted, wire.Errorf(wire.Missing, "%s, the original site, is gone; put it back first", originalSite(originals))
	}
	return wanted, nil
}

// swapUnit has the original unit running if a version wants it, and otherwise stopped. Each side is
// enabled before the other is disabled, so a reboot at any moment starts one.
func (w *work) swapUnit(v apps.Version, leaving []string) error {
	unit := v.Kept.Unit
	if unit == "" {
		return nil
	}
	states, err := propertiesOf(w, "ActiveState,UnitFileState", []string{unit})
	if err != nil {
		return err
	}
	isEnabled, isRunning := states[0]["UnitFileState"] == "enabled", !slices.Contains([]string{"inactive", "failed"}, states[0]["ActiveState"])
	if !areOriginals(v) {
		if isEnabled || isRunning {
			_, err = execute(w, "systemctl", "disable", "--now", unit)
		}
		return err
	}
	if !isEnabled {
		_, err = execute(w, "systemctl", "enable", unit)
	}
	if err != nil || states[0]["ActiveState"] == "active" && !slices.ContainsFunc(leaving, isUp) {
		return err
	} else if err := stop(w, append(slices.Clip(leaving), unit)); err != nil {
		return err
	}
	// A unit that has reached its limit of starts would refuse this one.
	execute(w, "systemctl", "reset-failed", unit)
	return w.start(v, []apps.Unit{{Name: unit, Process: v.Kept.Process}})
}

// forgetAdoption leaves only the history, and any copy of the site, of an app whose originals are serving.
func (w *work) forgetAdoption() error {
	if !areOriginals(w.Current) {
		return nil
	}
	w.Current = apps.Version{}
	w.forgetSecrets()
	return os.RemoveAll(w.home.AppManifest(w.name))
}

// tellOfOriginals is for an adopted app that has been removed.
func (w *work) tellOfOriginals(originals apps.Originals) {
	if originals.Unit != "" {
		w.note(`Its original unit stays, and "systemctl enable --now %s" starts that.`, originals.Unit)
	}
	if originals.Site != "" {
		w.note("Its original site stays as %s. To serve that, copy it to %s and reload nginx.", originalSite(originals), originals.Site)
	}
}

// probeAdopted visits an adopted site where it listens. Whatever else it answers is its own affair,
// since it may well forbid this visit.
func (w *work) probeAdopted(v apps.Version) error {
	var faults error
	for _, server := range v.Kept.Servers {
		domains := slices.DeleteFunc(server.Domains(), func(domain string) bool { return !slices.Contains(v.App.Domains, domain) })
		socket, scheme := sites.WayIn(server.Frame)
		for _, route := range v.App.Routes {
			if !server.Main || len(domains) == 0 || route.To == "" {
				continue
			}
			page := scheme + "://" + domains[0] + strings.TrimSuffix(route.Path, "/") + "/"
			if response, err := visit(w, socket, page); err == nil && (response.StatusCode == http.StatusBadGateway || response.StatusCode == http.StatusGatewayTimeout) {
				faults = errors.Join(faults, fmt.Errorf("nginx answers %s with status %d; the end of its error log says why", page, response.StatusCode))
			}
		}
	}
	return faults
}
