package state

import (
	"aromba/warden/decoys"
	"aromba/warden/integrity"
)

// Integrity is the baseline of the files that carry no seal of their own.
type Integrity struct {
	// Releases has the hashes of each that the home keeps, by version. It is empty in a private home.
	Releases map[string]integrity.Hashes `json:"releases,omitempty"`
	// Policy is the hash of the policy.toml that was last written.
	Policy string `json:"policy,omitempty"`
	// Told has the paths of the findings that the ladder has heard of.
	Told []string `json:"told,omitempty"`
}

type Decoys struct {
	// Planted is set even if none had a fit place, or all have been removed since.
	Planted bool       `json:"planted"`
	Files   decoys.Set `json:"files,omitempty"`
	// Openers are the other programs that the owner has been told of.
	Openers []string `json:"openers,omitempty"`
}
