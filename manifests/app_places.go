package manifests

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

const maxAppPath = 512

var (
	// Neither nginx nor systemd gives these characters a meaning within a path. systemd drops a space at the end.
	plainPath = LazyPattern(`^[\pL\pM\pN_./@+,=~()-]+( +[\pL\pM\pN_./@+,=~()-]+)*$`)
	// git would take a leading dash for an option, and "name::" for a program to run.
	gitAddress = LazyPattern(`^((https://|ssh://(\w[\w.-]*@)?)\w[\w.-]*(:\d{1,5})?/|\w[\w.-]*@\w[\w.-]*:/?)[\w~][\w.~+/-]*$`)
	withLogin  = LazyPattern(`^\w+://[^/]*@`)
	domainName = LazyPattern(`^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
)

// CleanAppPath returns the one spelling of a path, full or relative, that is safe in a unit and in nginx's files.
func CleanAppPath(name string) (string, error) {
	clean := path.Clean(name)
	switch {
	case len(name) > maxAppPath:
		return "", fmt.Errorf("%.60q… is over the limit of %d bytes; use a shorter path", name, maxAppPath)
	case name == "" || name[0] == '~':
		return "", fmt.Errorf("%q is not a path; write it from the top, like /srv/shop", name)
	case slices.Contains(strings.Split(name, "/"), ".."):
		return "", fmt.Errorf(`%q has ".." in it; write the path that it leads to`, name)
	case !plainPath().MatchString(clean) || strings.Contains(clean, " /"):
		return "", fmt.Errorf("%q has a character that nginx or systemd would not take as written; use letters, digits, inner spaces and ._-@+,=~()", name)
	}
	return clean, nil
}

// fromWorkdir returns the full path for one that may be relative.
func (a *App) fromWorkdir(name string) (string, error) {
	name, err := CleanAppPath(name)
	if err != nil || path.IsAbs(name) {
		return name, err
	} else if a.Workdir == "" {
		return "", fmt.Errorf("%q is not a full path; write it from the top, like /srv/shop", name)
	}
	return path.Join(a.Workdir, name), nil
}

func (a *App) checkPlaces() (err error) {
	if written := a.Workdir; written != "" {
		a.Workdir = ""
		if a.Workdir, err = a.fromWorkdir(written); err != nil {
			return a.FaultAt(err, "workdir")
		}
	}
	if a.Source, err = cleanSource(a.Source); err != nil {
		return a.FaultAt(err, "source")
	}
	if a.Build = strings.TrimSpace(a.Build); a.Build != "" && a.Source == "" {
		return a.FaultAt(errors.New("a build runs when a source is deployed; add a source, or build the app yourself"), "build")
	} else if err := cleanLines(&a.Build, maxCommand); err != nil {
		return a.FaultAt(err, "build")
	}
	if a.EnvFile == "" {
		return nil
	} else if a.Workdir == "" {
		return a.FaultAt(errors.New(`it must lie in the workdir; add one, or set each value with "aromba app secret"`), "env_file")
	}
	if a.EnvFile, err = a.fromWorkdir(a.EnvFile); err == nil && !Within(path.Dir(a.EnvFile), a.Workdir) {
		err = fmt.Errorf("%s is not in the workdir; move it into %s", a.EnvFile, a.Workdir)
	}
	return a.FaultAt(err, "env_file")
}

// cleanSource never repeats an address, which may hold a password.
func cleanSource(source string) (string, error) {
	switch {
	case source == "", len(source) <= maxAppPath && gitAddress().MatchString(source):
		return source, nil
	case path.IsAbs(source):
		return CleanAppPath(source)
	case withLogin().MatchString(source):
		return "", errors.New(`a manifest holds no password or token; leave it out of the address, and for a private repository set the secret GIT_TOKEN`)
	}
	return "", errors.New(`write it like "https://example.com/you/shop.git", "git@example.com:you/shop.git" or "/srv/git/shop.git"`)
}

// CleanDomain returns the one spelling of a domain: in lower-case ASCII, with no dot at the end.
func CleanDomain(name string) (string, error) {
	if len(name) > 4*maxHostName {
		return "", fmt.Errorf("%.60q… is longer than any domain can be", name)
	}
	ascii, err := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.CheckHyphens(false)).ToASCII(strings.TrimSpace(name))
	switch ascii = strings.TrimSuffix(ascii, "."); {
	case strings.Contains(name, "*") || strings.HasPrefix(name, "."):
		return "", fmt.Errorf("%.80q is a wildcard, which could take other sites' names and gets no certificate; list each domain", name)
	case err != nil || len(ascii) > maxHostName || !domainName().MatchString(ascii) || numericEnding().MatchString(ascii):
		return "", fmt.Errorf(`%.80q is not a domain; write it like "shop.example.com", with no scheme, port or path`, name)
	}
	return ascii, nil
}

func (a *App) checkDomains() (err error) {
	if len(a.Domains) > maxDomains {
		return a.FaultAt(overLimit(maxDomains), "domains")
	}
	for i := range a.Domains {
		if a.Domains[i], err = CleanDomain(a.Domains[i]); err == nil && slices.Contains(a.Domains[:i], a.Domains[i]) {
			err = fmt.Errorf("%s is named twice; keep one", a.Domains[i])
		}
		if err != nil {
			return a.FaultAt(err, "domains", strconv.Itoa(i))
		}
	}
	return nil
}
