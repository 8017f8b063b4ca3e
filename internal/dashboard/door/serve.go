package door

import (
	"context"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

const (
	// Further connections wait in the kernel.
	maxConnections = 256
	maxHeaders     = 16 << 10
	// patience is for a request to come whole, and for a stranger to take the answer.
	patience  = 15 * time.Second
	restAfter = 5 * time.Second
)

// Serve answers until ctx ends. It calls rest whenever it has been quiet for a while.
func (d *Door) Serve(ctx context.Context, listener net.Listener, rest func()) error {
	resting := time.AfterFunc(0, rest)
	defer resting.Stop()
	server := &http.Server{Handler: d, MaxHeaderBytes: maxHeaders, ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: patience,
		ConnState: func(net.Conn, http.ConnState) { resting.Reset(restAfter) }}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(netutil.LimitListener(listener, maxConnections)); ctx.Err() == nil {
		return err
	}
	return nil
}
