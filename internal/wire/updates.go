package wire

import "time"

const (
	Updates Request[None, UpdateStatus] = "updates"
	// Update installs a patch at once if the terminal asks. All else ends in a card.
	Update     Request[UpdateWish, Step] = "update"
	GoBack     Request[None, Step]       = "update.rollback"
	SetReports Request[Reports, None]    = "reports.set"
	// DialReleases leads to the release host, while the Warden is fetching from it.
	DialReleases Request[None, None] = "update.dial"
)

// UpdateStatus is where a server stands with its publisher.
type UpdateStatus struct {
	Running string    `json:"running"`
	Since   time.Time `json:"since"`
	// Ready is set once the Worker has answered too.
	Ready bool `json:"ready"`
	// Off says why nobody is contacted, if that is so.
	Off  string `json:"off,omitempty"`
	Host string `json:"host,omitempty"`
	// Looked is when the host last gave a sound list of releases.
	Looked  time.Time `json:"looked,omitzero"`
	Reports bool      `json:"reports"`
}

// An UpdateWish with Check only asks what there is.
type UpdateWish struct {
	Check bool `json:"check,omitempty"`
}

type Reports struct {
	On bool `json:"on"`
}
