package warden

import (
	"maps"
	"strings"

	"aromba/internal/wire"
	"aromba/warden/gate"
)

// reachable is network.toml, without the calendars' hosts while their skill is off.
func (c *call) reachable() gate.List {
	hosts := maps.Clone(c.hosts)
	maps.DeleteFunc(hosts, func(purpose string, _ gate.Host) bool {
		if !strings.HasPrefix(purpose, wire.ForCalendar) {
			return false
		}
		_, isOff := c.grantOf(wire.CalendarSkill)
		return isOff != nil
	})
	return hosts
}

func isCalendars(purpose string) bool {
	name, ok := strings.CutPrefix(purpose, wire.ForCalendar)
	return ok && (name == "" || wire.CheckCalendarName(name) == nil)
}
