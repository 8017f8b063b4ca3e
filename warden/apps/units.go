package apps

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"aromba/manifests"
)

// A Unit is a file for systemd.
type Unit struct {
	Name, Text string
	// Process is the one that it runs.
	Process string
}

// Units renders the units that keep a version's processes running.
func Units(v Version) (units []Unit, err error) {
	if v.Stopped {
		return nil, nil
	}
	for _, name := range slices.Sorted(maps.Keys(v.App.Processes)) {
		unit := v.process(name)
		unit.sandbox(v)
		unit.section("Install")
		unit.set("WantedBy", "multi-user.target")
		units, err = append(units, Unit{v.Unit(name), unit.String(), name}), cmp.Or(err, unit.fault)
	}
	view, fault := v.socketUnits()
	return append(units, view...), cmp.Or(err, fault)
}

func (v Version) process(name string) *unitText {
	if name == v.Kept.Process {
		return v.keptUnit()
	}
	unit := v.service(name, v.Run)
	unit.set("Type", "exec")
	unit.environment("PORT", strconv.Itoa(v.Ports[name]))
	unit.command(v, name)
	unit.set("Restart", "always")
	unit.set("RestartSec", "2")
	unit.set("TimeoutStopSec", "20")
	return unit
}

func (u *unitText) command(v Version, process string) {
	if command, port := v.App.Processes[process].Command, strconv.Itoa(v.Ports[process]); v.App.User == "root" {
		u.start(strings.Fields(strings.NewReplacer("${PORT}", port, "$PORT", port).Replace(command))...)
	} else {
		u.start("/bin/sh", "-c", command)
	}
}

// The steps of a deploy, which run as the app's user in its sandbox.
const (
	Fetch = "fetch"
	Build = "build"
)

// NoSuchRef is the status of a fetch whose source lacks the ref.
const NoSuchRef = "66"

// fetchScript checks a ref out into the empty folder that it starts in. A local source has another
// owner, which git accepts only by a global setting.
const fetchScript = `set -e; export GIT_TERMINAL_PROMPT=0 GIT_SSH_COMMAND='ssh -o BatchMode=yes -o StrictHostKeyChecking=accept-new'
export GIT_CONFIG_GLOBAL="$HOME/.aromba-gitconfig"; : > "$GIT_CONFIG_GLOBAL"; git config --global safe.directory '*'
case $1 in https:*) git config --global "credential.$1.helper" '!f() { echo username=x-access-token; echo "password=$GIT_TOKEN"; }; f'; esac
git clone --quiet --no-local --no-checkout -- "$1" .
commit=$(git rev-parse -q --verify "origin/$2^{commit}" || git rev-parse -q --verify "$2^{commit}") || exit ` + NoSuchRef + `
git checkout --quiet --detach "$commit"; [ ! -e .gitmodules ] || git submodule --quiet update --init --recursive`

// DeployUnit renders the unit of one step of making a version's release from a ref.
func DeployUnit(v Version, step, ref string) (Unit, error) {
	unit := v.service(step, v.Release)
	unit.set("Type", "oneshot")
	if step == Build {
		unit.start("/bin/sh", "-ec", v.App.Build)
	} else if unit.start("/bin/sh", "-c", fetchScript, Fetch, v.App.Source, cmp.Or(ref, "HEAD")); filepath.IsAbs(v.App.Source) {
		v.App.Sandbox.ROPaths = append(slices.Clip(v.App.Sandbox.ROPaths), v.App.Source)
	}
	unit.set("TimeoutStartSec", "30min")
	// What is being served comes first.
	unit.set("Nice", "10")
	unit.sandbox(v)
	return Unit{unitName(v.App.Name, step, v.Release), unit.String(), step}, unit.fault
}

// service begins what all of an app's units share.
func (v Version) service(process string, run int) *unitText {
	unit := &unitText{}
	unit.WriteString(heading(v.App.Name))
	unit.section("Unit")
	unit.set("Description", fmt.Sprintf("App %s (%s)", v.App.Name, process))
	unit.set("After", "network.target")
	unit.set("StartLimitIntervalSec", "0")
	unit.section("Service")
	unit.set("User", v.App.User)
	unit.set("WorkingDirectory", v.Folder())
	unit.set("SyslogIdentifier", process)
	unit.set("EnvironmentFile", EnvFile(v.App.Name, run))
	// Many frameworks listen on every address unless told this, and Python holds its log back.
	env := map[string]string{"HOST": "127.0.0.1", "PYTHONUNBUFFERED": "1"}
	if v.App.User != "root" {
		env["HOME"] = home.AppHome(v.App.Name)
	}
	maps.Copy(env, v.App.Env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		unit.environment(name, env[name])
	}
	return unit
}

func heading(app string) string {
	return fmt.Sprintf("# Aromba writes this anew at each change of the app %s. Edit its manifest instead.\n", app)
}

// hidden are the folders that a sandbox replaces with empty ones, beside the homes.
var hidden = []string{"/srv", "/opt", "/var/www", home.Apps(), home.Config(), home.Data()}

var standard = []string{
	"NoNewPrivileges=yes", "RestrictSUIDSGID=yes", "ProtectSystem=strict", "ProtectHome=tmpfs", "PrivateTmp=yes", "ProtectProc=invisible",
	"ProtectKernelTunables=yes", "ProtectControlGroups=yes",
	// ProtectSystem leaves these two open to all apps.
	"ReadOnlyPaths=/run", "TemporaryFileSystem=/dev/shm:mode=1777",
}

var strict = []string{
	"CapabilityBoundingSet=", "PrivateDevices=yes", "PrivateIPC=yes", "RemoveIPC=yes", "ProtectClock=yes", "ProtectHostname=yes",
	"ProtectKernelLogs=yes", "ProtectKernelModules=yes", "LockPersonality=yes", "RestrictNamespaces=yes", "RestrictRealtime=yes",
	"RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK", "SystemCallArchitectures=native", "SystemCallFilter=@system-service",
	"SystemCallErrorNumber=EPERM", "TasksMax=1024", "MemoryMax=50%",
}

func (u *unitText) sandbox(v Version) {
	box := v.App.Sandbox
	if box.Level != manifests.NoSandbox {
		u.WriteString("\n" + strings.Join(standard, "\n") + "\n")
		u.set("TemporaryFileSystem", strings.Join(hidden, ":ro ")+":ro")
		own := []string{v.Folder(), v.App.Workdir}
		if v.App.User != "root" {
			own = append(own, home.AppHome(v.App.Name))
		}
		u.bind(append(own, box.RWPaths...), box.ROPaths)
	}
	if box.Level == manifests.Strict {
		u.WriteString("\n" + strings.Join(strict, "\n") + "\n")
	}
	if box.Memory != nil {
		u.set("MemoryMax", strconv.FormatInt(box.Memory.Bytes, 10))
	}
	if box.CPU > 0 {
		fmt.Fprintf(u, "CPUQuota=%.0f%%\n", max(1, box.CPU*100))
	}
}

// bind shows paths in the sandbox. Root would follow a link that the app had put in the place of
// one that lies within another, so those are never named.
func (u *unitText) bind(writable, readable []string) {
	writable = slices.Compact(slices.Sorted(slices.Values(writable)))
	isInner := func(path string) bool {
		return slices.ContainsFunc(writable, func(outer string) bool { return outer != "" && outer != path && manifests.Within(path, outer) })
	}
	for _, path := range writable {
		if path != "" && !isInner(path) {
			u.set("BindPaths", quoted(path))
		}
	}
	for _, path := range readable {
		if !isInner(path) && !slices.Contains(writable, path) {
			u.set("BindReadOnlyPaths", quoted(path))
		}
	}
}
