package wire

import "time"

// Each of these answers with what then still differs.
const (
	CheckIntegrity Request[None, Integrity] = "integrity"
	// RepairIntegrity keeps what the Warden had written, and AcceptIntegrity takes the files as they were found.
	RepairIntegrity Request[None, Integrity] = "integrity.repair"
	AcceptIntegrity Request[None, Integrity] = "integrity.accept"
)

// Integrity is the result of comparing Aromba's own files with what they should be.
type Integrity struct {
	Findings []Finding `json:"findings"`
	// Release is false in a private home, whose programs are not compared.
	Release bool `json:"release"`
	// Checked is set only by [LastIntegrity], once there has been a whole check.
	Checked time.Time `json:"checked,omitzero"`
}

// A Finding is one file or folder that is not as it should be.
type Finding struct {
	Path    string `json:"path"`
	Differs string `json:"differs"`
	Repair  string `json:"repair"`
}

func (f Finding) String() string { return f.Path + " " + f.Differs + ". " + f.Repair + "." }
