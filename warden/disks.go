package warden

import (
	"aromba/internal/wire"
	"aromba/warden/files"
	"aromba/warden/mounts"
)

// gauge is one for the whole process, since that is what a thread stuck on a mount costs.
var gauge mounts.Gauge

// filesystems tells no more than df would, and so goes by the same permission.
func (c *call) filesystems(wire.None) (wire.Disks, error) {
	if err := c.grant.Runs("df"); err != nil {
		return wire.Disks{}, err
	}
	return gauge.Disks(c.ctx)
}

func (c *call) openFiles(ask wire.OpenArguments) (wire.OpenFiles, error) {
	c.line.Subject = ask.Path
	if err := c.grant.Has("open_files", c.grant.Manifest.Permissions.OpenFiles); err != nil {
		return wire.OpenFiles{}, err
	}
	return c.viewOf(files.Anywhere).InUse(c.ctx, ask)
}
