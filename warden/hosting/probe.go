package hosting

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
	"aromba/warden/disk"
)

// beacon is a file among the challenges. Whatever serves it for a domain is one of our sites.
const beacon = apps.ChallengePath + "aromba"

func (h *Host) makeChallenges() (err error) {
	file := filepath.Join(h.home.Challenges(), beacon)
	if _, absent := os.Stat(file); absent == nil {
		return nil
	}
	for _, folder := range []string{h.home.Challenges(), filepath.Dir(filepath.Dir(file)), filepath.Dir(file)} {
		err = errors.Join(err, makeFolder(folder, 0o755))
	}
	return errors.Join(err, layout.Save(file, []byte(beaconText), 0o644), os.Chmod(file, 0o644))
}

const beaconText = "This site is served by way of Aromba.\n"

// isBeacon tells the beacon from the page that another site gives for every path.
func isBeacon(response *http.Response) bool {
	return response.StatusCode == http.StatusOK && response.ContentLength == int64(len(beaconText))
}

// checkFolders is the health check of static routes.
func checkFolders(v apps.Version) error {
	for _, route := range v.App.Routes {
		if route.Static == "" || v.Stopped {
			continue
		}
		folder := apps.Mount{Route: route, Of: v}.Folder()
		if !isThere(folder, unix.O_DIRECTORY) {
			return wire.Errorf(wire.Missing, "the static folder %s of %s is not there, or is reached through a link; make it, or mend the route", route.Static, v.App.Name)
		} else if route.SPAFallback && !isThere(folder+"/index.html", 0) {
			return wire.Errorf(wire.Missing, "the static folder %s of %s has no index.html to fall back to; build it first", route.Static, v.App.Name)
		}
	}
	return nil
}

func isThere(path string, flags int) bool {
	file, err := disk.OpenPlain(unix.AT_FDCWD, path, unix.O_PATH|flags)
	return err == nil && unix.Close(file) == nil
}

var errNginxDown = errors.New(`nginx does not answer on port 80, so nothing was changed; start it with "systemctl start nginx"`)

// probe visits a version through nginx, as its users will.
func (w *work) probe(next apps.Version) error {
	if next.Number == 0 || next.Stopped {
		return nil
	}
	world := w.worldWith(w.name, next)
	for _, site := range append(routersOf(w.name, world), next) {
		if len(site.App.Domains) == 0 || site.Stopped {
			continue
		} else if site.Kept.Site != "" { // no router leads to it
			return w.probeAdopted(site)
		}
		domain := site.App.Domains[0]
		if response, err := visit(w, "127.0.0.1:80", "http://"+domain+beacon); err != nil {
			return errNginxDown
		} else if !isBeacon(response) {
			return fmt.Errorf("another of nginx's sites answers for %s; check that nginx.conf includes %s, and that no site listens on 127.0.0.1:80 by name", domain, apps.SiteFile(site.App.Name))
		}
		mounts, _ := apps.Mounts(site, world)
		for _, mount := range mounts {
			if mount.Of.App.Name != w.name || w.name == manifests.Dashboard && !site.IsCertified(domain) {
				continue
			} else if err := w.probeMount(site, mount, domain, site.IsCertified(domain)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *work) probeMount(site apps.Version, mount apps.Mount, name string, isSecure bool) error {
	socket, page := "127.0.0.1:80", "http://"+name+mount.At()+"/"
	if isSecure {
		socket, page = "127.0.0.1:443", "https://"+name+mount.At()+"/"
	}
	// The app's own health path may be the only one that it can answer yet.
	health := mount.Of.App.Processes[mount.To].Health
	if rest, isUnder := strings.CutPrefix(health, strings.TrimSuffix(mount.Path, "/")+"/"); isUnder {
		page += rest
	}
	response, err := visit(w, socket, page)
	if err != nil {
		return fmt.Errorf("nginx does not answer for %s: %w", page, err)
	}
	switch status := response.StatusCode; {
	case isSecure && !bytes.Equal(response.TLS.PeerCertificates[0].Raw, readCertificate(site.Certificate.Chain).Raw):
		return fmt.Errorf("nginx serves %s with another site's certificate; check that no site listens on 127.0.0.1:443 by name", name)
	case status == http.StatusBadGateway, status == http.StatusGatewayTimeout, status >= 500 && mount.Static != "":
		_, errorLog := site.Logs()
		return fmt.Errorf("nginx answers %s with status %d; the end of %s says why", page, status, errorLog)
	// A raw statement may well forbid this visit.
	case status >= 400 && mount.Static != "" && mount.Of.App.Proxy.RawServer+site.App.Proxy.RawServer == "" && isThere(mount.Folder()+"/index.html", 0):
		return fmt.Errorf("nginx cannot read %s; let %s enter every folder above it, and read it", mount.Folder(), cmp.Or(nginxUser(), "its user"))
	}
	return nil
}
