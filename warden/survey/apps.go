package survey

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/manifests"
	"aromba/warden/inuse"
	"aromba/warden/state"
)

const (
	day        = 24 * time.Hour
	longRun    = 30 * day
	clockTicks = 100 // a second, in /proc
)

var (
	// A name is any user's to choose, and is shown to the owner and the assistant only if it is plain.
	plainName   = manifests.LazyPattern(`^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$`)
	interpreter = manifests.LazyPattern(`^(node|nodejs|bun|deno|java|dotnet|beam\.smp|(python|ruby|php)[0-9.]*)$`)
	// What a hosting provider puts on each of its servers is no app, and nor is Aromba.
	caretaker = manifests.LazyPattern(`agent|aromba|^snap\.|^google|^cloud-|_exporter$|-exporter$`)

	systemPrograms = strings.Fields("/usr/bin /usr/sbin /usr/lib /usr/libexec /usr/share /bin /sbin /lib /snap")
	systemUnits    = strings.Fields("/usr/lib/systemd/system /lib/systemd/system")
)

// A process is one that runs a program.
type process struct {
	// program is its file's name, and service that of its unit, if it has one.
	program, service string
	age              time.Duration
	// isApp is whether it is the owner's, and not the distribution's.
	isApp bool
}

// processes returns the oldest process of each program in each service, the oldest first. It reads
// nothing of /proc that would wait for a process's memory.
func (s *survey) processes() (running []process) {
	proc := s.outside("/proc")
	read := func(name string) string {
		content, _ := os.ReadFile(path.Join(proc, name))
		return string(content)
	}
	var uptime float64
	fmt.Sscan(read("uptime"), &uptime)
	oldest := map[[2]string]process{}
	entries, _ := os.ReadDir(proc)
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err != nil {
			continue
		}
		program, err := os.Readlink(path.Join(proc, entry.Name(), "exe"))
		stat := read(entry.Name() + "/stat")
		fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
		if err != nil || len(fields) < 20 {
			continue
		}
		started, _ := strconv.ParseFloat(fields[19], 64)
		folder, _ := os.Readlink(path.Join(proc, entry.Name(), "cwd"))
		p := s.process(strings.TrimSuffix(program, " (deleted)"), folder, inuse.UnitIn(read(entry.Name()+"/cgroup")))
		p.age = time.Duration(uptime-started/clockTicks) * time.Second
		key := [2]string{p.program, p.service}
		if known, ok := oldest[key]; !ok || p.isApp && !known.isApp || p.isApp == known.isApp && p.age > known.age {
			oldest[key] = p
		}
	}
	for _, p := range oldest {
		running = append(running, p)
	}
	slices.SortFunc(running, func(a, b process) int {
		return cmp.Or(cmp.Compare(b.age, a.age), cmp.Compare(a.service, b.service), cmp.Compare(a.program, b.program))
	})
	return running
}

func (s *survey) process(program, folder, unit string) process {
	p := process{program: path.Base(program)}
	if run, isHosted := strings.CutPrefix(unit, "aromba-app-"); isHosted {
		p.service, _, p.isApp = strings.Cut(run, ".")
		return p
	}
	ownUnit := false
	if name, ok := strings.CutSuffix(unit, ".service"); ok {
		name, _, isInstance := strings.Cut(name, "@")
		file := name + ".service"
		if isInstance {
			file = name + "@.service"
		}
		p.service, ownUnit = name, s.text("/etc/init.d/"+name, systemUnits[0]+"/"+file, systemUnits[1]+"/"+file) == ""
	}
	inContainer := strings.HasPrefix(unit, "docker-") || strings.HasPrefix(unit, "libpod-")
	ownProgram := !slices.ContainsFunc(systemPrograms, func(system string) bool { return manifests.Within(program, system) })
	// The distribution's daemons that are scripts run in "/".
	ownScript := interpreter().MatchString(p.program) && folder != "/"
	p.isApp = (ownUnit || inContainer || ownProgram || ownScript) && !caretaker().MatchString(p.service) && !caretaker().MatchString(p.program)
	if !ownUnit && p.isApp {
		p.service = "" // cron or supervisor is not the app's name
	}
	return p
}

func (p process) name() string { return cmp.Or(p.service, p.program) }

func appReasons(running []process) (reasons []state.Reason) {
	for _, p := range running {
		name := p.name()
		if !plainName().MatchString(name) {
			name = "an app"
		}
		if p.isApp && p.age > longRun && !slices.ContainsFunc(reasons, func(r state.Reason) bool { return r.Key == "app:"+name }) {
			reasons = append(reasons, state.Reason{Key: "app:" + name, Text: fmt.Sprintf("%s has run for %d days", name, p.age/day)})
		}
	}
	return reasons
}
