package door

// Lists returns what the door's server is built from.
func (d *Door) Lists() (open, guarded []Route) { return d.open(), d.guarded() }
