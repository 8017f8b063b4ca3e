package wire

import "time"

// What the Worker asks the Warden for the sake of the watchers.
const (
	// Zone is asked again whenever the Worker gets [SetRelay], which must follow each change of it.
	Zone           Request[None, TimeZone] = "zone"
	ProposeZone    Request[TimeZone, Step] = "zone.propose"
	ProposeSetting Request[Setting, Step]  = "skill.set.propose"
)

// What the Worker is asked about its watchers.
const (
	Digest Request[Since, AlertDigest] = "alerts.digest"
	// NextAlerts waits until something is told after the notice of this number. With a negative
	// number it answers at once, with only the latest number and what has waited for a terminal.
	NextAlerts Request[Notices, Notices] = "alerts.next"
)

// A TimeZone is the owner's, by its IANA name. It is empty for the server's own.
type TimeZone struct {
	Name string `json:"name,omitempty"`
}

type Since struct {
	Time time.Time `json:"time,omitzero"`
}

// An AlertDigest is the Worker's own word on its watchers, which the Warden cannot check.
type AlertDigest struct {
	// Open has the critical ones first.
	Open []OpenAlert `json:"open"`
	// Raised and Recovered count from the time that was asked for, up to a week back. What is told once counts as raised.
	Raised    int `json:"raised"`
	Recovered int `json:"recovered"`
	// Watchers counts those that are on, and Stalled names each whose last run failed or is long overdue.
	Watchers int      `json:"watchers"`
	Stalled  []string `json:"stalled,omitempty"`
	// LastRun is when a watcher last ran well. It is zero if none ever has.
	LastRun time.Time `json:"last_run,omitzero"`
	// Cost is what models have cost from the time that was asked for, up to a week back.
	Cost Dollars `json:"cost,omitempty"`
}

// An OpenAlert is something that is wrong now.
type OpenAlert struct {
	Number  int64  `json:"number"`
	Skill   string `json:"skill"`
	Watcher string `json:"watcher"`
	Subject string `json:"subject,omitempty"`
	// Text is one short line. A stranger's begins with its skill's name.
	Text     string    `json:"text"`
	Critical bool      `json:"critical,omitempty"`
	Since    time.Time `json:"since"`
	Muted    bool      `json:"muted,omitempty"`
	Snoozed  time.Time `json:"snoozed_until,omitzero"`
}

// Notices are messages about alerts, as a terminal shows them. Number is that of the last.
type Notices struct {
	Number int64    `json:"number"`
	Texts  []string `json:"texts,omitempty"`
}
