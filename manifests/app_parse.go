package manifests

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
)

var appName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,27}$`)

// CheckAppName refuses what cannot name an app, and so a user, a unit and a file.
func CheckAppName(name string) error {
	if !appName.MatchString(name) {
		return errors.New("an app's name is up to 28 lower-case letters, digits and dashes, and begins with a letter")
	}
	return nil
}

// ParseApp reads an app.toml, and fills in what it leaves out.
func ParseApp(content []byte) (app App, err error) {
	if err := decodeTOML(content, &app); err != nil {
		return App{}, err
	}
	app.Text = string(content)
	if err := CheckAppName(app.Name); err != nil {
		return App{}, app.FaultAt(err, "name")
	}
	app.User, app.Sandbox.Level = cmp.Or(app.User, AppUser(app.Name)), cmp.Or(app.Sandbox.Level, Standard)
	if app.Command != "" {
		app.Processes = map[string]Process{Web: {app.Command, app.Port, app.Health}}
		app.Command, app.Port, app.Health = "", 0, ""
	}
	if _, has := app.Processes[Web]; has && !slices.ContainsFunc(app.Routes, func(route Route) bool { return route.Path == "/" }) {
		app.Routes = append(app.Routes, Route{Path: "/", To: Web})
	}
	return app, nil
}

// FaultAt gives an error the line of the value that a path of keys leads to.
func (a App) FaultAt(err error, place ...string) error { return faultAt([]byte(a.Text), place, err) }
