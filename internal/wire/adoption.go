package wire

// Adoption is for the terminal alone.
const (
	PlanAdoption Request[AdoptionWish, AdoptionPlan] = "app.adopt.plan"
	AdoptApp     Request[AdoptionWish, AppStep]      = "app.adopt"
	UndoAdoption Request[AppName, AppStep]           = "app.adopt.undo"
)

// An AdoptionWish names the app to be. A unit or a site that it leaves out is looked for.
type AdoptionWish struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
	Site string `json:"site,omitempty"`
	// SiteOnly leaves whatever the site leads to as it is.
	SiteOnly bool `json:"site_only,omitempty"`
	// Digest is that of the plan that the owner saw.
	Digest string `json:"digest,omitempty"`
}

// An AdoptionPlan is what adopting would make and do.
type AdoptionPlan struct {
	Digest   string   `json:"digest"`
	Manifest string   `json:"manifest"`
	Effects  []string `json:"effects"`
	// RootAllow and LegacyAllow are the lines that those files still lack.
	RootAllow   string `json:"root_allow,omitempty"`
	LegacyAllow string `json:"legacy_allow,omitempty"`
}
