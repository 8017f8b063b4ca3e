package state

import (
	"slices"
	"time"
)

// Prod is whether the server is taken to have real users or real data.
type Prod struct {
	On bool `json:"on,omitempty"`
	// Why has the scan's reasons, in the owner's words.
	Why []string `json:"why,omitempty"`
	// Seen has the Key of every reason that the scan has given. Each turns prod mode on only once.
	Seen []string `json:"seen,omitempty"`
	// Offered is when the owner was last asked to free the saved files of old runs.
	Offered time.Time `json:"offered,omitzero"`
}

// A Reason is one sign that the server is in production.
type Reason struct {
	// Key stays the same from scan to scan, as in "database:/var/lib/mysql".
	Key string
	// Text may hold figures, as in "shop has run for 45 days".
	Text string
}

// Noting returns how things stand after a scan that gave these reasons.
func (p Prod) Noting(reasons []Reason) Prod {
	p.Why, p.Seen = nil, slices.Clone(p.Seen)
	for _, reason := range reasons {
		p.Why = append(p.Why, reason.Text)
		if !slices.Contains(p.Seen, reason.Key) {
			p.On, p.Seen = true, append(p.Seen, reason.Key)
		}
	}
	return p
}
