package door

import (
	"sync"

	"aromba/internal/credential"
)

// The tests type the same few passwords again and again, so each is hashed once.
func init() {
	var known sync.Map
	hashPassword = func(typed, salt string) []byte {
		hash, _ := known.LoadOrStore([2]string{typed, salt}, sync.OnceValue(func() []byte { return credential.HashPassword(typed, salt) }))
		return hash.(func() []byte)()
	}
}

// Lists returns what the door's server is built from.
func (d *Door) Lists() (open, guarded []Route) { return d.open(), d.guarded() }
