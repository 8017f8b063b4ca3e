package apps

import (
	"path/filepath"
	"strconv"
)

// nginx follows a link when it connects to a Unix socket, whatever disable_symlinks says. So it is
// given the app's folder as mounted a second time, where the kernel follows none.

// socketProcess is no name that a manifest can give.
const socketProcess = "_sockets"

func (v Version) socketFolder() string {
	return filepath.Join(home.Apps(), "sockets", v.App.Name+"."+strconv.Itoa(v.Run))
}

// socketUnits returns the unit that holds that mount, if the app's raw nginx names a socket.
func (v Version) socketUnits() ([]Unit, error) {
	if text, err := readRaw(v); !text.hasSockets {
		return nil, err
	}
	unit, folder := &unitText{}, v.socketFolder()
	unit.WriteString(heading(v.App.Name))
	unit.section("Unit")
	unit.set("Description", "App "+v.App.Name+" (its sockets, for nginx)")
	unit.set("Before", "nginx.service")
	unit.section("Service")
	unit.set("Type", "exec")
	unit.run("ExecStartPre", "/bin/mount", "--bind", "--options=ro,nosuid,nodev,noexec,nosymfollow,X-mount.mkdir", v.Folder(), folder)
	// An old kernel or an old mount passes over an option that it does not know.
	unit.run("ExecStartPre", "/bin/findmnt", "--options=nosymfollow", "--mountpoint", folder)
	// With a process, it is started, watched and stopped like the app's other units.
	unit.start("/bin/sleep", "infinity")
	unit.run("ExecStopPost", "/bin/umount", "--lazy", folder)
	unit.run("ExecStopPost", "/bin/rmdir", folder)
	unit.section("Install")
	unit.set("WantedBy", "multi-user.target")
	return []Unit{{v.Unit(socketProcess), unit.String(), socketProcess}}, unit.fault
}
