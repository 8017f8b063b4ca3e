// Package adoption turns a unit and an nginx site into a manifest. It changes nothing.
//
// What a manifest may say goes there, secrets go apart, and the rest is kept as it was written, in
// an [apps.Kept]. What would behave otherwise afterwards is refused, with its file and line.
package adoption

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/manifests"
	"aromba/warden/apps"
)

type File struct{ Path, Text string }

// Originals are what is to be adopted. Either the unit or the site may be absent.
type Originals struct {
	Name string
	Unit string
	// UnitFiles has the unit's own file, and then its drop-ins in systemd's order.
	UnitFiles []File
	// Ports are those that the unit listens on.
	Ports []int
	Site  File
	// Read returns the files that a pattern matches, for an include or an EnvironmentFile.
	Read func(pattern string) ([]File, error)
	// IsFolder is true for one that is reached through no link, as a static route's must be.
	IsFolder func(path string) bool
}

// An Adoption is what the originals become.
type Adoption struct {
	// Version has the manifest, what is kept, and the certificate.
	Version apps.Version
	Secrets map[string]string
	// Notes say what the owner does otherwise from now on.
	Notes []string

	// places has where each key of the manifest came from.
	places map[string]place
}

// A conversion is an adoption being made.
type conversion struct {
	Originals
	Adoption
	app  manifests.App
	kept apps.Kept
	// includes counts the files that the site has drawn in.
	includes int
	// rest is what of the main server's body the manifest does not say.
	rest directives
}

// Convert returns what the originals become, or why they cannot be adopted.
func Convert(originals Originals) (Adoption, error) {
	c := &conversion{Originals: originals}
	c.Secrets, c.places = map[string]string{}, map[string]place{}
	c.app = manifests.App{Name: c.Name, Env: map[string]string{}, Sandbox: manifests.Sandbox{Level: manifests.NoSandbox}}
	c.kept = apps.Kept{Originals: apps.Originals{Unit: c.Unit, Site: c.Site.Path}}

	site, err := c.readSite()
	if err == nil && c.Unit != "" {
		if err = c.takePort(site); err == nil {
			err = c.takeUnit()
		}
	}
	if err == nil && c.Site.Path != "" {
		err = c.takeSite(site)
	}
	if err != nil {
		return Adoption{}, err
	}
	if c.Version.App, err = c.manifest(); err != nil {
		return Adoption{}, err
	}
	c.kept.Folder = c.Version.Folder()
	if err := c.settleRoutes(); err != nil {
		return Adoption{}, err
	}
	c.Version.Kept = c.kept
	return c.Adoption, nil
}

// manifest writes the manifest and reads it back, so that it is held to all that any other is.
func (c *conversion) manifest() (manifests.App, error) {
	app := c.app
	if c.kept.Process == manifests.Web {
		app.Command, app.Port = c.kept.Command, c.kept.Port
	} else if c.Unit != "" {
		app.Processes = map[string]manifests.Process{c.kept.Process: {Command: c.kept.Command}}
	}
	text, err := toml.Marshal(app)
	if err != nil {
		return manifests.App{}, err
	}
	heading := "# Adopted. What no manifest may say, such as certificates and passwords, is kept apart, on this server alone.\n"
	c.Version.App.Text = heading + string(text)
	app, err = manifests.ParseApp([]byte(c.Version.App.Text))
	return app, c.Blame(err)
}

// Blame gives a fault of the manifest the line of the original that it comes from.
func (a Adoption) Blame(err error) error {
	if err == nil {
		return nil
	}
	lines := strings.Split(a.Version.App.Text, "\n")
	if fault := regexp.MustCompile(`(?s)^line (\d+)\W+(.*)`).FindStringSubmatch(err.Error()); fault != nil {
		number, _ := strconv.Atoi(fault[1])
		key, _, _ := strings.Cut(lines[min(number, len(lines))-1], " ")
		if at, known := a.places[key]; known {
			return at.refuse("as a manifest's %s", fault[2])
		}
	}
	return fmt.Errorf("the manifest that it would become is refused: %w", err)
}

// KeptNames lists the settings and directives that are kept, without their values.
func (a Adoption) KeptNames() (names []string) {
	kept := a.Version.Kept
	for _, setting := range slices.Concat(kept.Identity, kept.Settings) {
		names = append(names, setting.Name)
	}
	statements := slices.Clone(kept.Beside)
	for _, server := range kept.Servers {
		statements = append(statements, server.Frame...)
		if server.Main {
			statements = append(statements, server.Body...)
		} else {
			names = append(names, "a server that redirects")
		}
	}
	for _, route := range kept.Routes {
		statements = append(statements, route.Carried...)
	}
	for _, statement := range statements {
		names = append(names, statement.Name())
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "User" })
}

// A place is a line of an original.
type place struct {
	path string
	line int
}

func (p place) refuse(format string, values ...any) error {
	return fmt.Errorf("%s, line %d: %s", p.path, p.line, fmt.Sprintf(format, values...))
}

func (c *conversion) note(format string, values ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, values...))
}

// HasSecret reports whether redaction finds anything in a text.
func HasSecret(text string) bool {
	_, count := redact.New().String(text)
	return count > 0
}

// localPort returns the port on this machine that a proxy_pass or an upstream's server names, or zero.
func localPort(target string) (port int) {
	if parts := apps.OnLoopback.FindStringSubmatch(target); parts != nil {
		port, _ = strconv.Atoi(parts[2])
	}
	return port
}

// reachesDashboard is also true for nginx's own ports, where a Host header would choose any site.
func reachesDashboard(target string) bool {
	return regexp.MustCompile(`:0*`+strconv.Itoa(layout.DashboardPort)+`\b`).MatchString(target) ||
		regexp.MustCompile(`^(https?://)?(?i:127(\.\d+)+|localhost|\[::1?\]|0\.0\.0\.0)(:0*(80|443))?([/$]|$)`).MatchString(target)
}
