package hosting

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/warden/apps"
	"aromba/warden/inuse"
)

const (
	// healthLimit is what a process gets to answer at all, and wrongLimit to go on answering wrongly.
	healthLimit = time.Minute
	wrongLimit  = 5 * time.Second
	// steadyAfter is how long a process with no port must stay up.
	steadyAfter = time.Second
	// lookEvery is how often systemd is asked whether a process that does not answer yet has ended.
	lookEvery = 250 * time.Millisecond
)

// start starts units, and waits until each is healthy.
func (w *work) start(v apps.Version, units []apps.Unit) error {
	if len(units) == 0 {
		return nil
	}
	for _, unit := range units {
		if port := v.App.Processes[unit.Process].Port; port != 0 && !isFree(port) {
			return wire.Errorf(wire.Refused, `another program has port %d, which "ss -tlnp" names; stop that, or give %s another port`, port, w.name)
		}
	}
	w.step("Starting %s", w.name)
	began := time.Now()
	// If this fails, the unit's state says why in better words.
	_, unstarted := execute(w, "systemctl", append([]string{"start"}, namesOf(units)...)...)
	for _, unit := range units {
		if err := w.awaitHealth(v, unit, began); err != nil {
			err = w.withLog(fmt.Errorf("%s %w", called(v, unit.Process), err), unit.Name, began)
			if howTo := howToWrite(v); howTo != "" && unwritable.MatchString(err.Error()) {
				return followedBy(err, "%s", howTo)
			}
			return err
		}
	}
	return unstarted
}

// unwritable matches how runtimes and SQLite tell of a file that they may not write.
var unwritable = regexp.MustCompile(`(?i)permission denied|readonly database|unable to open database`)

// called names a process to its owner.
func called(v apps.Version, process string) string {
	if len(v.App.Processes) == 1 {
		return v.App.Name
	}
	return fmt.Sprintf("the %s process of %s", process, v.App.Name)
}

// awaitHealth returns what is wrong with a process, in words that follow its name.
func (w *work) awaitHealth(v apps.Version, unit apps.Unit, began time.Time) error {
	var fault error
	looked, lastHopeful, told := began, began, false
	healthy, err := poll(w, healthLimit, func() (bool, error) {
		isWell, status := time.Since(began) >= steadyAfter, 0
		if v.App.Listens(unit.Process) {
			status, fault = examine(w, v, unit.Process)
			isWell = fault == nil
		}
		if status == 0 || status == http.StatusServiceUnavailable {
			lastHopeful = time.Now()
		}
		if isWell && v.App.Listens(unit.Process) || time.Since(looked) < lookEvery && !isWell {
			return isWell, nil
		}
		looked = time.Now()
		if states, err := statesOf(w, []string{unit.Name}); err != nil {
			return false, err
		} else if !states[0].isRunning() || states[0]["NRestarts"] != "0" {
			return false, fmt.Errorf("%s", states[0].ending())
		} else if !isWell && time.Since(lastHopeful) > wrongLimit {
			return false, fault
		}
		if !told && time.Since(began) > wrongLimit {
			told = true
			w.step("Waiting for %s, which %v%s", called(v, unit.Process), fault, w.elsewhere(v))
		}
		return isWell, nil
	})
	if err == nil && !healthy {
		return fmt.Errorf("still %w after a minute%s", fault, w.elsewhere(v))
	} else if err == nil && v.App.Listens(unit.Process) {
		return checkListener(v, unit.Process)
	}
	return err
}

// examine asks a process how it is, once. With no health path, any answer but a server's error will do.
func examine(ctx context.Context, v apps.Version, process string) (status int, fault error) {
	address := "127.0.0.1:" + strconv.Itoa(v.Ports[process])
	silent := fmt.Errorf("does not answer on port %d", v.Ports[process])
	path, worst := v.App.Processes[process].Health, 399
	for _, route := range v.App.Routes {
		if v.App.Processes[process].Health == "" && route.To == process && (path == "" || len(route.Path) < len(path)) {
			path, worst = route.Path, 499
		}
	}
	if path == "" { // it may not speak HTTP
		connection, err := net.DialTimeout("tcp", address, wrongLimit)
		if err != nil {
			return 0, silent
		}
		return 0, connection.Close()
	}
	response, err := visit(ctx, address, "http://"+append(slices.Clip(v.App.Domains), "localhost")[0]+path)
	if err != nil {
		return 0, silent
	} else if response.StatusCode > worst {
		return response.StatusCode, fmt.Errorf("answers %s with status %d", path, response.StatusCode)
	}
	return response.StatusCode, nil
}

// visit asks for a page at a socket of its own choosing, and follows no redirect. The body is closed.
func visit(ctx context.Context, socket, page string) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", visitor)
	response, err := (&http.Transport{
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, network, socket)
		},
		// Nothing is sent that needs guarding, and the caller compares the certificate with its file.
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
		DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10,
	}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	return response, response.Body.Close()
}

const visitor = "Aromba health check"

// checkListener refuses an answer that came from another user's program, which was quicker to the port.
func checkListener(v apps.Version, process string) error {
	owner, err := lookUp(v.App.User)
	if err != nil || owner.uid == 0 {
		return err
	}
	for _, socket := range inuse.Sockets("self") {
		if socket.Listens && int(socket.Local.Port()) == v.Ports[process] && socket.UID != owner.uid {
			return fmt.Errorf(`does not have its port %d; "ss -tlnp" names the program that does`, v.Ports[process])
		}
	}
	return nil
}

// elsewhere tells where an app listens instead, which is the usual reason for its silence.
func (w *work) elsewhere(v apps.Version) string {
	owner, _ := lookUp(v.App.User)
	known := slices.Concat(slices.Collect(maps.Values(v.Ports)), slices.Collect(maps.Values(w.Current.Ports)))
	for _, socket := range inuse.Sockets("self") {
		address, port := socket.Local.Addr(), int(socket.Local.Port())
		switch {
		case !socket.Listens || socket.UID != owner.uid || !v.App.HasOwnUser():
		case !slices.Contains(known, port):
			return fmt.Sprintf("; it listens on %d, so have it use $PORT, or write port = %[1]d", port)
		case !address.IsUnspecified() && address.Unmap().String() != "127.0.0.1":
			return fmt.Sprintf("; it listens on %s, so have it use 127.0.0.1", address)
		}
	}
	if len(v.App.Domains) == 0 {
		return "; if it takes no requests, put its command under [processes.worker]"
	}
	return ""
}

// withLog puts a unit's last lines below an error.
func (w *work) withLog(err error, unit string, since time.Time) error {
	ctx := context.WithoutCancel(w)
	// The lines of a process that has just ended may not have reached the journal yet.
	execute(ctx, "journalctl", "--sync")
	lines, _ := journalLines(ctx, unit, since, 60, w.redactor())
	lines = slices.DeleteFunc(lines, func(line wire.AppLogLine) bool { return line.From == "systemd" })
	var text strings.Builder
	for _, line := range lines[max(0, len(lines)-20):] {
		fmt.Fprintf(&text, "\n  %.300s", line.Text)
	}
	return fmt.Errorf("%w\nIts last lines:%s", err, cmp.Or(text.String(), " none"))
}
