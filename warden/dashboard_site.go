package warden

import "aromba/internal/wire"

func (c *call) publishDashboard(domain string) error {
	if domain != "" {
		return wire.Errorf(wire.Refused, "this build hosts no apps; leave --domain out, and reach it by an SSH tunnel")
	}
	return nil
}

func (c *call) describePublished(*wire.Dashboard) {}
