package apps

import (
	"errors"

	"aromba/manifests"
)

// ReadEnvFile returns the variables of an app's env_file, if it has one.
func ReadEnvFile(app manifests.App, around Surroundings) (map[string]string, error) {
	if app.EnvFile == "" {
		return nil, nil
	}
	return nil, app.FaultAt(errors.New("it cannot be read"), "env_file")
}
