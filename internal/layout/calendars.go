package layout

// CalendarsFile has the calendars' private addresses.
func (h Home) CalendarsFile() string { return h.join("etc/aromba/worker/calendars.toml") }
