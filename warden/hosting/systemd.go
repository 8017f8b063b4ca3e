package hosting

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/actions"
	"aromba/warden/apps"
	"aromba/warden/policy"
)

var systemFolders = []string{"/usr/sbin", "/usr/bin", "/sbin", "/bin", "/snap/bin"}

// command names one of the machine's programs.
func command(program string, arguments ...string) policy.Command {
	found := policy.Command{Name: program, Args: arguments, MergeErrors: true}
	for _, folder := range systemFolders {
		found.Programs = append(found.Programs, filepath.Join(folder, program))
	}
	return found
}

// execute runs a program that is over in moments.
func execute(ctx context.Context, program string, arguments ...string) (string, error) {
	return actions.Own(ctx, command(program, arguments...), 2*time.Minute, 10_000, redact.New())
}

func unitFile(name string) string { return filepath.Join(layout.UnitFolder, name) }

// bootLink is what "systemctl enable" would make, which would also have systemd read every unit again.
func bootLink(name string) string {
	return filepath.Join(layout.UnitFolder, "multi-user.target.wants", name)
}

func writeUnits(units []apps.Unit) (err error) {
	for _, unit := range units {
		err = errors.Join(err, layout.Save(unitFile(unit.Name), []byte(unit.Text), 0o644), os.Chmod(unitFile(unit.Name), 0o644))
	}
	return err
}

func enable(units []apps.Unit) error {
	for _, unit := range units {
		if err := os.Symlink(unitFile(unit.Name), bootLink(unit.Name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return layout.SyncFolder(bootLink(""))
}

func namesOf(units []apps.Unit) (names []string) {
	for _, unit := range units {
		names = append(names, unit.Name)
	}
	return names
}

func stop(ctx context.Context, units []string) (err error) {
	if len(units) > 0 {
		_, err = execute(ctx, "systemctl", append([]string{"stop"}, units...)...)
	}
	return err
}

func removeUnits(ctx context.Context, units []string) error {
	if len(units) == 0 {
		return nil
	} else if err := stop(ctx, units); err != nil {
		return err
	}
	// It fails for those that had not.
	execute(ctx, "systemctl", append([]string{"reset-failed"}, units...)...)
	var err error
	for _, unit := range units {
		err = errors.Join(err, os.RemoveAll(bootLink(unit)), os.RemoveAll(unitFile(unit)))
	}
	return err
}

// currentUnits are those that the record wants running.
func (w *work) currentUnits() (units []apps.Unit) {
	units, _ = apps.Units(w.Current) // it rendered when it was applied
	return units
}

// strayUnits are the app's units that the record does not want.
func (w *work) strayUnits() (strays []string, err error) {
	files, err := filepath.Glob(unitFile(apps.UnitPrefix(w.name) + "*.service"))
	wanted := namesOf(w.currentUnits())
	for _, file := range files {
		if name := filepath.Base(file); !slices.Contains(wanted, name) {
			strays = append(strays, name)
		}
	}
	return strays, err
}

var portSetting = manifests.LazyPattern(`(?m)^Environment="PORT=(\d+)"$`)

// portsOf reads units' ports from their files, since after a crash nothing else knows them.
func portsOf(units []string) map[string]int {
	ports := map[string]int{}
	for _, unit := range units {
		if found := portSetting().FindStringSubmatch(contentOf(unitFile(unit))); found != nil {
			ports[unit], _ = strconv.Atoi(found[1])
		}
	}
	return ports
}

// revive starts the current processes that a change had stopped, once the strays have left their places.
func (w *work) revive(strays []string) error {
	down := slices.DeleteFunc(w.currentUnits(), func(unit apps.Unit) bool { return isUp(unit.Name) })
	if len(down) == 0 || len(strays) == 0 && !w.wasStopped(down) {
		return nil
	}
	// nginx may still lead to one that listens on a port of its own.
	ports, wanted := portsOf(strays), slices.Collect(maps.Values(w.Current.Ports))
	inTheWay := slices.DeleteFunc(slices.Clone(strays), func(unit string) bool { return !slices.Contains(wanted, ports[unit]) && !isFree(ports[unit]) })
	if err := stop(w, inTheWay); err != nil {
		return err
	}
	return w.start(w.Current, down)
}

// wasStopped tells units that were told to stop from ones that keep crashing, which starting does not help.
func (w *work) wasStopped(units []apps.Unit) bool {
	states, _ := statesOf(w, namesOf(units))
	return slices.ContainsFunc(states, func(state unitState) bool { return state["ActiveState"] == "inactive" })
}

// isUp reports whether a unit has a process. It asks the kernel, which is far quicker than asking systemd.
func isUp(unit string) bool {
	return strings.HasPrefix(cgroupFile(unit, "cgroup.events"), "populated 1")
}

func cgroupFile(unit, name string) string {
	return contentOf(filepath.Join("/sys/fs/cgroup/system.slice", unit, name))
}

// A unitState is systemd's properties of one unit.
type unitState map[string]string

// statesOf answers in the order of the units.
func statesOf(ctx context.Context, units []string) ([]unitState, error) {
	return propertiesOf(ctx, "ActiveState,SubState,Result,MainPID,ExecMainCode,ExecMainStatus,ExecMainStartTimestamp,NRestarts,MemoryCurrent,InvocationID", units)
}

func propertiesOf(ctx context.Context, properties string, units []string) (states []unitState, err error) {
	if len(units) == 0 {
		return nil, nil
	}
	shown, err := execute(ctx, "systemctl", append([]string{"show", "--timestamp=utc", "--property=" + properties}, units...)...)
	for block := range strings.SplitSeq(shown, "\n\n") {
		state := unitState{}
		for line := range strings.Lines(block) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			state[key] = value
		}
		states = append(states, state)
	}
	if err == nil && len(states) != len(units) {
		err = wire.Errorf(wire.Failed, "systemd did not tell of %s", strings.Join(units, ", "))
	}
	if err != nil {
		return nil, err
	}
	return states, nil
}

func (s unitState) isRunning() bool { return s["SubState"] == "running" }

// ending says how a unit's process last ended, after its name.
func (s unitState) ending() string {
	const killed = "2"
	switch status := s["ExecMainStatus"]; {
	case s["Result"] == "oom-kill":
		return "ran out of memory; raise its sandbox's memory"
	case s["ExecMainCode"] == killed:
		return "was killed by signal " + status
	case status == "200":
		return "cannot enter its folder; let its user read that"
	case status == "226":
		return "cannot have its sandbox; check that each of its paths is there"
	case status == "127" || status == "203":
		return "did not find its program; install that, or add its folder to the sandbox's ro_paths"
	case status == "0" && s["NRestarts"] != "0":
		return "keeps ending"
	case status == "0":
		return "ended by itself; its command must keep running in the foreground"
	default:
		return "ended with status " + status
	}
}
