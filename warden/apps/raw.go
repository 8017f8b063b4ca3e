package apps

import (
	"errors"

	"aromba/warden/nginx"
)

// raw returns the statements of a version's raw_server and raw_http as they are rendered.
func raw(v Version) (server, http []nginx.Statement, err error) {
	if v.App.Proxy.RawServer+v.App.Proxy.RawHTTP != "" {
		err = v.App.FaultAt(errors.New("no directive is known to be harmless"), "proxy")
	}
	return nil, nil, err
}
