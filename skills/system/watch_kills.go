package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

const (
	// killQuiet is how long no more is said of a program that is killed again and again.
	killQuiet    = 6 * time.Hour
	mostKillings = 5
)

// A killRecord follows the kernel's count of the programs that it has killed for lack of memory.
type killRecord struct {
	// Count is nil before the first run. What happened until then is no news.
	Count *int64               `json:"count"`
	Told  map[string]time.Time `json:"told,omitempty"`
}

type killing struct {
	program, group string
	// limited is set when it was its group that ran out, and not the machine.
	limited bool
}

// tell reads the journal only when the count has moved.
func (r *killRecord) tell(server *sdk.Server, count int64) {
	last, now := r.Count, server.Now()
	r.Count = new(count)
	maps.DeleteFunc(r.Told, func(_ string, told time.Time) bool { return now.Sub(told).Abs() >= killQuiet })
	if last == nil || count == *last || count <= 0 {
		return
	}
	if count > *last { // or else a reboot has set it back
		count -= *last
	}
	killings := killingsSince(server, time.Hour)
	// A container sees the count of the whole host.
	if len(killings) == 0 && !inContainer(server) {
		killings = []killing{{}}
	}
	for _, killed := range first(killings, int(min(count, mostKillings))) {
		subject := strings.TrimSpace("killed " + killed.program)
		if _, told := r.Told[subject]; !told && len(r.Told) < 4*mostKillings {
			if r.Told == nil {
				r.Told = map[string]time.Time{}
			}
			r.Told[subject] = now
			server.Alert(sdk.Alert{Subject: subject, Text: killed.String(), Once: true})
		}
	}
}

// killingsSince returns the latest first.
func killingsSince(server *sdk.Server, ago time.Duration) []killing {
	output, _ := run(server, sdk.Filter{Pattern: `^oom-kill:|Killed process \d`, Tail: 200},
		"journalctl", "-k", "-o", "cat", "--since", fmt.Sprint("@", server.Now().Add(-ago).Unix()))
	killings := parseKillings(output.Text)
	slices.Reverse(killings)
	return killings
}

// parseKillings reads the kernel's line on each kill, and the one before that names the victim's
// group, which the kernel leaves out when kills come fast.
func parseKillings(text string) (killings []killing) {
	groups := map[string]string{}
	for _, line := range splitLines(text) {
		if _, rest, found := strings.Cut(line, ",task_memcg="); found {
			group, _, _ := strings.Cut(rest, ",task=")
			_, process, _ := strings.Cut(rest, ",pid=")
			process, _, _ = strings.Cut(process, ",")
			groups[process] = group
		} else if cause, rest, found := strings.Cut(line, "Killed process "); found {
			process, rest, _ := strings.Cut(rest, " (")
			program, _, _ := strings.Cut(rest, ") total-vm")
			killings = append(killings, killing{phrase.Short(program, 60), groups[process], strings.Contains(cause, "cgroup")})
		}
	}
	return killings
}

func (k killing) String() string {
	if k.program == "" {
		return "Linux killed a program because memory ran out. Its log does not say which; /memory shows what uses most now."
	}
	victim := k.program + k.within()
	if k.limited {
		return fmt.Sprintf("Linux killed %s because it reached the memory limit that was set for it. It may need a higher limit, or have a leak.", victim)
	}
	return fmt.Sprintf("Linux killed %s because the server ran out of memory. /memory shows what uses most now.", victim)
}

func (k killing) within() string {
	for name := range strings.SplitSeq(k.group, "/") {
		if service, isService := strings.CutSuffix(name, ".service"); isService && isName(service) {
			return " (of the service " + service + ")"
		} else if id, _ := strings.CutPrefix(strings.TrimSuffix(name, ".scope"), "docker-"); len(id) == 64 && isName(id) {
			return " (in the container " + id[:12] + ")"
		}
	}
	return ""
}
