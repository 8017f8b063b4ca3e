package state

import (
	"time"

	"aromba/internal/release"
)

// Updates is what is kept about releases and their publisher.
type Updates struct {
	Memory  release.Memory `json:"memory,omitzero"`
	Reports bool           `json:"reports,omitempty"`
	// Host is the release host of the build that was installed at the terminal. No update changes it.
	Host string `json:"host,omitempty"`
	// Looked is when the host last gave a sound manifest.
	Looked time.Time `json:"looked,omitzero"`

	// The rest is what the owner has been told, so that each thing is told once.
	Running    string   `json:"running,omitempty"`
	RolledBack []string `json:"rolled_back,omitempty"`
	Offered    string   `json:"offered,omitempty"`
	// Stuck is the version that could not be installed, or the host that could not be read.
	Stuck string `json:"stuck,omitempty"`
	// Unanswered has the first line of each card that a change of version has ended, until the next start names them.
	Unanswered []string `json:"unanswered,omitempty"`
}
