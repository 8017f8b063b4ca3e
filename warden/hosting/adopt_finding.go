package hosting

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/adoption"
	"aromba/warden/apps"
	"aromba/warden/disk"
	"aromba/warden/inuse"
)

// The limits on what one pattern of an original may draw in.
const (
	maxOriginal  = 256 << 10
	maxOriginals = 100
)

// findOriginals finds the unit and the site by the app's name, or one from the other by the port.
func (w *work) findOriginals(wish wire.AdoptionWish) (found adoption.Originals, err error) {
	found = adoption.Originals{Name: wish.Name, Read: readOriginals, IsFolder: func(path string) bool { return isThere(path, syscall.O_DIRECTORY) }}
	if found.Unit = wish.Unit; found.Unit != "" && !strings.Contains(found.Unit, ".") {
		found.Unit += ".service"
	}
	units, sites := ownersUnits(), w.ownersSites()
	if found.Unit == "" && !wish.SiteOnly && slices.Contains(units, wish.Name+".service") {
		found.Unit = wish.Name + ".service"
	}
	if found.Unit != "" {
		if found.UnitFiles, err = w.readUnit(found.Unit); err != nil {
			return found, err
		}
	}
	if found.Site, err = chooseSite(sites, wish, listenedBy(found.Unit)); err != nil {
		return found, err
	}
	if found.Unit == "" && found.Site.Path == "" {
		return found, fmt.Errorf("there is no %s.service, and no enabled site of that name; name them with --unit and --site", wish.Name)
	}
	if found.Unit == "" && !wish.SiteOnly {
		ports := adoption.Ports(found.Site, readOriginals)
		units = slices.DeleteFunc(units, func(unit string) bool { return !meet(listenedBy(unit), ports) })
		if found.Unit, err = only(units, "--unit"); err == nil && found.Unit != "" {
			found.UnitFiles, err = w.readUnit(found.Unit)
		}
	}
	found.Ports = listenedBy(found.Unit)
	return found, err
}

func chooseSite(enabled []string, wish wire.AdoptionWish, ports []int) (adoption.File, error) {
	those := func(fits func(site string) bool) []string {
		return slices.DeleteFunc(slices.Clone(enabled), func(site string) bool { return !fits(site) })
	}
	fitting := those(func(site string) bool { return strings.HasPrefix(filepath.Base(site)+".", wish.Name+".") })
	leading := those(func(site string) bool {
		file, err := readOriginal(site)
		return wish.Site == "" && len(ports) > 0 && err == nil && meet(adoption.Ports(file, readOriginals), ports)
	})
	if wish.Site != "" {
		named, _ := os.Stat(wish.Site)
		fitting = those(func(site string) bool {
			file, _ := os.Stat(site)
			return filepath.Base(site) == wish.Site || filepath.IsAbs(wish.Site) && os.SameFile(file, named)
		})
		if len(fitting) == 0 {
			return adoption.File{}, fmt.Errorf("%.100q is no site in nginx's sites-enabled or conf.d, or is an app's already; name one that nginx serves", wish.Site)
		}
	} else if len(leading) == 1 || len(fitting) == 0 {
		fitting = leading
	}
	site, err := only(fitting, "--site")
	if site == "" {
		return adoption.File{}, err
	}
	return readOriginal(site)
}

func only(candidates []string, flag string) (string, error) {
	if len(candidates) > 1 {
		return "", fmt.Errorf("it could be %s; choose with %s", strings.Join(candidates, " or "), flag)
	}
	return strings.Join(candidates, ""), nil
}

func meet(some, others []int) bool {
	return slices.ContainsFunc(some, func(port int) bool { return slices.Contains(others, port) })
}

// ownersUnits leaves out those that packages have brought, which are adopted only when named.
func ownersUnits() (units []string) {
	files, _ := filepath.Glob(unitFile("*.service"))
	for _, file := range files {
		if real, err := filepath.EvalSymlinks(file); err == nil && !strings.Contains(real, "/lib/systemd/") && !isOurUnit(filepath.Base(file)) {
			units = append(units, filepath.Base(file))
		}
	}
	return units
}

func isOurUnit(unit string) bool { return strings.HasPrefix(unit, "aromba") }

// ownersSites returns the enabled sites that are no app's.
func (h *Host) ownersSites() []string {
	sites, _ := filepath.Glob("/etc/nginx/sites-enabled/[^.]*")
	more, _ := filepath.Glob("/etc/nginx/conf.d/[^.]*.conf")
	sites = append(sites, more...)
	for name, v := range h.applied() {
		sites = slices.DeleteFunc(sites, func(site string) bool { return site == v.Kept.Site || site == apps.SiteFile(name) })
	}
	return sites
}

// readUnit returns a unit's files, if stopping it touches no other unit and nothing but a boot starts it.
func (w *work) readUnit(unit string) (files []adoption.File, err error) {
	if !regexp.MustCompile(`^\w[\w.:-]{0,200}\.service$`).MatchString(unit) || isOurUnit(unit) {
		return nil, fmt.Errorf("%.100q is Aromba's own, a template's, or no service; name one like shop.service", unit)
	}
	const ties = "RequiredBy RequisiteOf WantedBy BoundBy UpheldBy ConsistsOf TriggeredBy"
	states, err := propertiesOf(w, "Id,LoadState,SubState,UnitFileState,NeedDaemonReload,FragmentPath,DropInPaths,"+strings.ReplaceAll(ties, " ", ","), []string{unit})
	if err != nil {
		return nil, err
	}
	switch state := states[0]; {
	case state["LoadState"] != "loaded" || state["Id"] != unit:
		return nil, fmt.Errorf(`systemd has loaded no unit by the name %s; "systemctl list-units" shows those that it has`, unit)
	case state["NeedDaemonReload"] == "yes":
		return nil, fmt.Errorf(`%s has been edited since systemd read it; run "systemctl daemon-reload", restart it, and see that it works`, unit)
	case !state.isRunning() || state["UnitFileState"] != "enabled":
		return nil, fmt.Errorf(`%s is not both running and enabled, as an app is; run "systemctl enable --now %[1]s" first`, unit)
	}
	// Disabling a unit whose file is a link removes that link.
	if _, err := os.Readlink(filepath.Join(layout.UnitFolder, unit)); err == nil {
		return nil, fmt.Errorf("%s is a link, which disabling the unit would remove; put a copy of the file there", unitFile(unit))
	}
	for tie := range strings.FieldsSeq(ties) {
		for other := range strings.FieldsSeq(states[0][tie]) {
			if tie != "WantedBy" || !slices.Contains([]string{"multi-user.target", "graphical.target", "default.target"}, other) {
				return nil, fmt.Errorf("%s is tied to %s (%s), which knows it by that name; untie them first", unit, other, tie)
			}
		}
	}
	for _, path := range append([]string{states[0]["FragmentPath"]}, strings.Fields(states[0]["DropInPaths"])...) {
		if filepath.Base(filepath.Dir(path)) != "service.d" { // those hold for every service, and so for ours
			file, unread := readOriginal(path)
			files, err = append(files, file), errors.Join(err, unread)
		}
	}
	return files, err
}

// listenedBy returns the TCP ports that a unit's processes listen on.
func listenedBy(unit string) (ports []int) {
	if unit == "" {
		return nil
	}
	held := map[string]bool{}
	for process := range strings.FieldsSeq(cgroupFile(unit, "cgroup.procs")) {
		for _, handle := range inuse.Handles(process) {
			held[handle] = true
		}
	}
	for _, socket := range inuse.Sockets("self") {
		if socket.Listens && held[socket.Handle] {
			ports = append(ports, int(socket.Local.Port()))
		}
	}
	return ports
}

func readOriginals(pattern string) (files []adoption.File, err error) {
	if strings.ContainsAny(filepath.Dir(pattern), "*?[") || !filepath.IsAbs(pattern) {
		return nil, fmt.Errorf("%.100q is no whole path, or has a wildcard for a folder; write the folder out", pattern)
	}
	paths, _ := filepath.Glob(pattern)
	if len(paths) > maxOriginals {
		return nil, fmt.Errorf("%s matches over %d files; narrow it", pattern, maxOriginals)
	}
	for _, path := range paths {
		// As in nginx and systemd, a wildcard passes over dot files.
		if filepath.Base(path)[0] != '.' || filepath.Base(pattern)[0] == '.' {
			file, unread := readOriginal(path)
			files, err = append(files, file), errors.Join(err, unread)
		}
	}
	return files, err
}

func readOriginal(path string) (adoption.File, error) {
	file, stat, err := disk.OpenRegular(path, 0)
	if err != nil {
		return adoption.File{}, err
	}
	defer file.Close()
	if stat.Size > maxOriginal {
		return adoption.File{}, fmt.Errorf("%s is no plain file of up to %d KiB; make it one", path, maxOriginal>>10)
	}
	text, err := io.ReadAll(io.LimitReader(file, maxOriginal))
	return adoption.File{Path: path, Text: string(text)}, err
}
