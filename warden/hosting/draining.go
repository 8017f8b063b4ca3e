package hosting

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"aromba/warden/inuse"
)

// drainLimit is how long requests under way may keep a process that is being replaced. A WebSocket takes it all.
const drainLimit = 10 * time.Second

// drain waits until nginx has no more use for some ports.
func (w *work) drain(ports map[string]int) {
	// A worker that is leaving may yet pass on a request that it has accepted. One that stays longer is held by another site.
	poll(w, time.Second, func() (bool, error) { return !slices.ContainsFunc(w.leaving, isWorker), nil })
	numbers := slices.Collect(maps.Values(ports))
	poll(w, drainLimit, func() (bool, error) {
		return len(numbers) == 0 || !slices.ContainsFunc(w.leaving, hasUpload) &&
			!slices.ContainsFunc(inuse.Sockets("self"), func(s inuse.Socket) bool { return s.IsOpen && slices.Contains(numbers, int(s.Local.Port())) }), nil
	})
}

// bodyFile matches the unlinked file in which nginx gathers a request's body, before it connects to the app.
var bodyFile = regexp.MustCompile(`/(body|client_\w+)/[\d/]+ \(deleted\)$`)

func hasUpload(worker string) bool {
	return slices.ContainsFunc(inuse.Handles(worker), bodyFile.MatchString)
}
