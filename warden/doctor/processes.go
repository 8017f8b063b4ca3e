package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"aromba/internal/layout"
	"aromba/warden/inuse"
	"aromba/warden/state"
)

// A process is known by its id, and is zero if there is none.
type process int

type processes struct{ warden, worker, relay, dashboard process }

func (id process) path(name string) string { return fmt.Sprintf("/proc/%d/%s", id, name) }

func (id process) read(name string) string {
	content, _ := os.ReadFile(id.path(name))
	return string(content)
}

// field returns the words of a line of its status.
func (id process) field(name string) string {
	_, rest, _ := strings.Cut("\n"+id.read("status"), "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Join(strings.Fields(line), " ")
}

func (id process) handles() []string { return inuse.Handles(fmt.Sprint(id)) }

// find asks the kernel, since a Warden that hangs cannot say. Trying its lock could keep one from starting.
func (p *Patient) find() (found processes) {
	all, _ := inuse.Processes()
	for _, number := range all {
		if id := process(number); id.read("comm") == "aromba-warden\n" && slices.Contains(id.handles(), p.Home.WardenLock()) {
			found.warden = cmp.Or(found.warden, id)
		}
	}
	if found.warden == 0 {
		return found
	}
	for _, number := range all {
		id := process(number)
		if id.field("PPid") != fmt.Sprint(found.warden) {
			continue
		}
		switch program, _, _ := strings.Cut(id.read("cmdline"), "\x00"); filepath.Base(program) {
		case filepath.Base(p.Release.Worker()):
			found.worker = id
		case filepath.Base(p.Release.Relay()):
			found.relay = id
		case filepath.Base(p.Release.Dashboard()):
			found.dashboard = id
		}
	}
	if p.installed() {
		found.worker, found.relay = cmp.Or(found.worker, p.mainOf(layout.WorkerUnit)), cmp.Or(found.relay, p.mainOf(layout.RelayUnit))
		found.dashboard = cmp.Or(found.dashboard, p.mainOf(layout.DashboardUnit))
	}
	return found
}

func (p *Patient) mainOf(unit string) process {
	number, _ := strconv.Atoi(p.property(unit, "MainPID"))
	return process(number)
}

func (p *Patient) isolation(context.Context) findings {
	running := p.find()
	if running.worker == 0 {
		return skipped("No Worker is running.")
	}
	faults := p.confinement("Worker", layout.WorkerUnit, running.worker, running.warden, p.Worker, "mnt", "net", "ipc")
	if running.relay != 0 {
		faults = append(faults, p.confinement("relay", layout.RelayUnit, running.relay, running.warden, p.Relay, "mnt", "ipc")...)
	}
	if running.dashboard != 0 {
		faults = append(faults, p.confinement("dashboard", layout.DashboardUnit, running.dashboard, running.warden, p.Dashboard, "mnt", "net", "ipc")...)
	}
	return or(faults, sound("The Worker runs as user %d, with no capability, a seccomp filter, and files and a network of its own.", p.Worker))
}

func (p *Patient) confinement(name, unit string, id, warden process, uid int, namespaces ...string) findings {
	var faults []string
	if id.field("Uid") != fmt.Sprintf("%d %[1]d %[1]d %[1]d", uid) {
		faults = append(faults, fmt.Sprintf("does not run as user %d", uid))
	}
	if strings.Trim(id.field("CapPrm"), "0") != "" || id.field("NoNewPrivs") != "1" {
		faults = append(faults, "has capabilities or can gain them")
	}
	if unit == layout.WorkerUnit && id.field("Seccomp") != "2" {
		faults = append(faults, "has no seccomp filter")
	}
	for _, kind := range namespaces {
		its, err := os.Readlink(id.path("ns/" + kind))
		if errors.Is(err, fs.ErrPermission) && len(faults) == 0 {
			return skipped("This user may not look at the " + name + "'s namespaces.")
		} else if machines, _ := os.Readlink(warden.path("ns/" + kind)); its == machines {
			faults = append(faults, "shares the machine's "+kind+" namespace")
		}
	}
	if len(faults) == 0 {
		return nil
	}
	fix := p.restart()
	if p.installed() {
		fix = []string{"systemctl revert " + unit, reinstall}
	}
	return wrong(fmt.Sprintf("The %s %s.", name, strings.Join(faults, ", and ")), fix...)
}

func (p *Patient) ports(context.Context) (faults findings) {
	running := p.find()
	if running.warden == 0 {
		return skipped("Aromba is not running.")
	}
	var dashboard state.Dashboard
	if saved, err := p.state(); err == nil {
		dashboard = saved.Dashboard
	}
	for i, id := range []process{running.warden, running.worker, running.relay} {
		handles := id.handles()
		for _, socket := range inuse.Sockets(fmt.Sprint(id)) {
			// The Warden holds the dashboard's port where systemd does not.
			port := int(socket.Local.Port())
			if socket.Listens && slices.Contains(handles, socket.Handle) && !(id == running.warden && dashboard.On && port == dashboard.Port) {
				faults = append(faults, wrong(fmt.Sprintf("The %s listens on TCP port %d, which it never opens by itself.", []string{"Warden", "Worker", "relay"}[i], port), p.restart()...)...)
			}
		}
	}
	if dashboard.On {
		return or(faults, sound("Aromba listens on no TCP port but the dashboard's, on 127.0.0.1."))
	}
	return or(faults, sound("Aromba listens on no TCP port."))
}
