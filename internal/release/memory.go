package release

import (
	"crypto/rand"
	"encoding/hex"
	"time"
)

// A Memory is what a server keeps so that nothing old can be played to it again. Save it whenever
// a call has changed it, even one that returned an error.
type Memory struct {
	// Install is random, and says nothing about the server.
	Install   string    `json:"install"`
	Installed time.Time `json:"installed"`

	// The keys in force, as of rotation number Rotation.
	ReleaseKey  string `json:"release_key,omitempty"`
	FreezeKey   string `json:"freeze_key,omitempty"`
	RotationKey string `json:"rotation_key,omitempty"`
	Rotation    int    `json:"rotation,omitempty"`

	// The highest numbers seen under those keys.
	Manifest int `json:"manifest,omitempty"`
	Freeze   int `json:"freeze,omitempty"`
	// Listening is set once the host has given its first sound answer about notices.
	Listening bool `json:"listening,omitempty"`
}

// NewMemory returns the memory of a server that is installed now.
func NewMemory(now time.Time) Memory {
	id := make([]byte, 16)
	rand.Read(id)
	return Memory{Install: hex.EncodeToString(id), Installed: now.UTC().Truncate(time.Second)}
}

// meet takes the build's keys, unless a later rotation by the same publisher is known.
func (m *Memory) meet(built Settings) {
	if m.RotationKey != built.RotationKey || built.Rotations >= m.Rotation {
		m.RotationKey = built.RotationKey
		m.rotate(Rotation{built.Rotations, built.ReleaseKey, built.FreezeKey})
	}
}

// rotate forgets a replaced key's number, which its thief may have set too high to follow.
func (m *Memory) rotate(to Rotation) {
	if m.ReleaseKey != to.ReleaseKey {
		m.Manifest = 0
	}
	if m.FreezeKey != to.FreezeKey {
		m.Freeze = 0
	}
	m.Rotation, m.ReleaseKey, m.FreezeKey = to.Number, to.ReleaseKey, to.FreezeKey
}
