package apps

import (
	"errors"

	"aromba/manifests"
)

// Surroundings is all that a manifest is judged against, beside the files that it names.
type Surroundings struct {
	// Applied has every app that is applied, by name.
	Applied map[string]Version
	// AtTerminal is set if root wrote the manifest, and asks at the terminal.
	AtTerminal bool
	// Replaced is a site's file that goes as the app comes, so that its domains are free.
	Replaced string
}

// Check refuses a manifest that could give more than an app may have.
func Check(app manifests.App, around Surroundings) error {
	return checkUser(app, around)
}

func checkUser(app manifests.App, _ Surroundings) error {
	if !app.HasOwnUser() {
		return app.FaultAt(errOtherUser, "user")
	}
	return nil
}

var errOtherUser = errors.New("an app runs as its own user; leave this out")
