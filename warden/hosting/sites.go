package hosting

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
	"aromba/warden/programs"
)

// A site is an nginx file that must change. With no text it must go.
type site struct {
	path, text string
	// An adopted site keeps its mode, and may be swapped back as the link that it was.
	mode fs.FileMode
	link string
}

// staged is beside the file, under a name that no include matches.
func (s site) staged() string { return filepath.Join(filepath.Dir(s.path), "."+filepath.Base(s.path)) }

// worldWith returns the applied apps as they would be with one of them changed.
func (h *Host) worldWith(name string, next apps.Version) map[string]apps.Version {
	world := h.applied()
	world[name] = next
	if next.Number == 0 {
		delete(world, name)
	}
	return world
}

// routersOf returns the routers that lead to an app.
func routersOf(name string, world map[string]apps.Version) (routers []apps.Version) {
	for _, other := range world {
		if other.App.IsRouter() && slices.ContainsFunc(other.App.Routes, func(route manifests.Route) bool { return route.To == name }) {
			routers = append(routers, other)
		}
	}
	slices.SortFunc(routers, func(a, b apps.Version) int { return strings.Compare(a.App.Name, b.App.Name) })
	return routers
}

// changedSites returns those of an app's file and its routers' that next makes different.
func (h *Host) changedSites(name string, next apps.Version) (sites []site, err error) {
	world := h.worldWith(name, next)
	texts := map[string]string{apps.SiteFile(name): ""}
	for _, v := range append(routersOf(name, world), next) {
		if v.Number == 0 {
			continue
		} else if texts[apps.SiteFile(v.App.Name)], err = apps.Site(v, world); err != nil {
			return nil, wire.Errorf(wire.Refused, "%v", err)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		wanted := site{path: path, text: texts[path]}
		if originals := cmp.Or(next.Kept.Originals, h.recordOf(name).Current.Kept.Originals); originals.Site != "" && path == apps.SiteFile(name) {
			if wanted, err = adoptedSite(originals, next, wanted.text); err != nil {
				return nil, err
			}
		}
		if wanted.text != contentOf(wanted.path) {
			sites = append(sites, wanted)
		}
	}
	return sites, nil
}

// serve points nginx at a version that has been served before.
func (w *work) serve(v apps.Version, mustReload bool) error {
	sites, err := w.changedSites(w.name, v)
	// Only a file that nginx once accepted is put back, so another site's fault need not prevent it.
	if err = errors.Join(err, w.write(sites)); err != nil {
		return err
	}
	defer w.unstage()
	return w.publish(sites, mustReload)
}

func (w *work) write(sites []site) (err error) {
	for _, site := range sites {
		if mode := cmp.Or(site.mode, 0o644); site.link == "" {
			err = cmp.Or(err, layout.Save(site.staged(), []byte(site.text), mode), os.Chmod(site.staged(), mode))
		} else {
			err = errors.Join(err, os.RemoveAll(site.staged()), os.Symlink(site.link, site.staged()))
		}
	}
	return err
}

// unstage removes what a failed change has left: staged files, and the empty ones that they were tried over.
func (w *work) unstage() {
	own := site{path: cmp.Or(w.Current.Kept.Site, apps.SiteFile(w.name))}
	if contentOf(own.path) == "" {
		os.Remove(own.path)
	}
	os.Remove(own.staged())
	for _, router := range routersOf(w.name, w.applied()) {
		os.Remove(site{path: apps.SiteFile(router.App.Name)}.staged())
	}
}

var errNginxRefuses = errors.New("nginx refuses its configuration")

// stage has nginx test the whole configuration with the new files, where only it sees them. A file
// that failed in place could keep every site down after a reboot.
func (w *work) stage(sites []site) error {
	if len(sites) == 0 {
		return nil
	}
	nginx := programs.Installed(command("nginx").Programs)
	if nginx == "" {
		return wire.Errorf(wire.Missing, `nginx is not installed; install it with "apt install nginx"`)
	} else if err := errors.Join(w.write(sites), w.makeChallenges()); err != nil {
		return err
	}
	words := cage.KeepingProfile("bwrap", "--dev-bind", "/", "/")
	for _, site := range sites {
		real, _ := filepath.EvalSymlinks(site.path) // bubblewrap mounts over no link
		words = append(words, "--ro-bind", site.staged(), cmp.Or(real, site.path))
	}
	said, err := execute(w, filepath.Base(words[0]), append(words[1:], nginx, "-t", "-q")...)
	if err == nil || said == "" {
		return err
	}
	advice := "mend what it names"
	// As it comes, nginx takes a domain of 46 characters, and on some virtual processors of 14. A file of
	// ours cannot set this: nginx would refuse the second that the owner or certbot adds.
	if strings.Contains(said, "increase server_names_hash_bucket_size") {
		advice = `for a domain this long, put "server_names_hash_bucket_size 512;" in the http block of /etc/nginx/nginx.conf`
	}
	return fmt.Errorf("%w with %s in it; %s, and try again: %s", errNginxRefuses, w.name, advice, strings.ReplaceAll(said, "nginx: ", ""))
}

// publish puts staged files in place, and returns once nginx serves by them.
func (w *work) publish(sites []site, mustReload bool) (err error) {
	if len(sites) == 0 && !mustReload {
		return nil
	}
	w.step("Reloading nginx")
	for _, site := range sites {
		err = errors.Join(err, os.Rename(site.staged(), site.path))
		if site.text == "" {
			err = errors.Join(err, os.Remove(site.path))
		}
		err = errors.Join(err, layout.SyncFolder(filepath.Dir(site.path)))
	}
	if err != nil {
		return err
	}
	return w.reload()
}

// reload does nothing if nginx is not running: it will read the files when it starts.
func (w *work) reload() error {
	states, err := statesOf(w, []string{"nginx.service"})
	if err != nil || !states[0].isRunning() {
		return err
	}
	master := states[0]["MainPID"]
	before := accepting(master)
	if _, err := execute(w, "systemctl", "reload", "nginx.service"); err != nil {
		return err
	}
	// That only sent a signal. The new files hold once no worker of before takes connections.
	w.leaving = append(w.leaving, before...)
	reloaded, err := poll(w, 30*time.Second, func() (bool, error) {
		now := accepting(master)
		return len(now) > 0 && !slices.ContainsFunc(now, func(worker string) bool { return slices.Contains(before, worker) }), nil
	})
	if err == nil && !reloaded {
		err = errors.New("nginx did not take its new configuration; the end of /var/log/nginx/error.log says why")
	}
	return err
}

// accepting returns the process ids of nginx's workers that take new connections.
func accepting(master string) []string {
	return slices.DeleteFunc(strings.Fields(contentOf("/proc/"+master+"/task/"+master+"/children")), func(child string) bool {
		return titleOf(child) != "nginx: worker process"
	})
}

func isWorker(process string) bool {
	return strings.HasPrefix(titleOf(process), "nginx: worker process")
}

func titleOf(process string) string {
	return strings.TrimRight(contentOf("/proc/"+process+"/cmdline"), "\x00 ")
}
