package apps

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"aromba/warden/files"
	"aromba/warden/sites"
)

// readTaken reads nginx's files, but for those of apps whose manifests say the same.
func (j *judging) readTaken() (sites.Taken, error) {
	ours := map[string]bool{SiteFile(j.Name): true}
	for _, other := range j.others {
		ours[SiteFile(other.App.Name)] = true
	}
	taken, err := sites.ReadTaken(sites.Configuration, func(file string) bool { return ours[file] })
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
		err = fmt.Errorf("your user cannot read all of nginx's configuration (%w); run this with sudo", err)
	} else if err != nil {
		err = fmt.Errorf(`nginx's configuration cannot be read whole, so what its sites have is not known (%w); mend it, with the help of "nginx -t"`, err)
	}
	return taken, err
}

// isReplaced reports whether a file of nginx's is the one that the app takes over, under either of its names.
func (j *judging) isReplaced(file string) bool {
	replaced := cmp.Or(j.Replaced, j.Applied[j.Name].Kept.Site)
	if replaced == "" {
		return false
	}
	one, _ := files.Lands(filepath.Clean(replaced))
	other, _ := files.Lands(file)
	return one == other
}

func (j *judging) domains() error {
	if len(j.Domains) == 0 {
		return nil
	}
	refusal := func(at int, reason string, arguments ...any) error {
		return j.FaultAt(fmt.Errorf(j.Domains[at]+reason, arguments...), "domains", strconv.Itoa(at))
	}
	for _, other := range j.others {
		if at := slices.IndexFunc(j.Domains, func(domain string) bool { return slices.Contains(other.App.Domains, domain) }); at >= 0 {
			return refusal(at, " is taken by the app %s; choose another domain", other.App.Name)
		}
	}
	taken, err := j.taken()
	if err != nil {
		return err
	}
	held := slices.Clone(j.before.Domains)
	for _, claim := range taken.Names {
		for at, domain := range j.Domains {
			if claim.Names(domain) && !j.isReplaced(claim.File) {
				return refusal(at, ` is taken by %s; choose another domain, or take that site over with "aromba app adopt"`, claim.File)
			} else if claim.Names(domain) {
				held = append(held, domain)
			}
		}
	}
	// nginx prefers an exact name, so a new one would take a wildcard's visitors. One that is served already takes none.
	for _, claim := range taken.Names {
		covers := claim.Covering()
		if at := slices.IndexFunc(j.Domains, func(domain string) bool { return covers(domain) && !slices.Contains(held, domain) }); at >= 0 && !j.isReplaced(claim.File) {
			return refusal(at, " is taken by %s, whose server_name %.80q matches it; choose another domain, or narrow that name", claim.File, claim.Text)
		}
	}
	return nil
}
