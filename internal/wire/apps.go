package wire

import "time"

// The Warden takes an app's name, and loads its manifest itself.
const (
	Apps        Request[None, []App]            = "apps"
	FindApp     Request[AppName, App]           = "app.find" // spares the health checks that showing it takes
	ShowApp     Request[AppName, AppDetail]     = "app.show"
	AppLogs     Request[AppLogWish, AppLog]     = "app.logs"
	PlanApp     Request[AppName, AppPlan]       = "app.plan"
	SaveApp     Request[AppChange, None]        = "app.save" // only journals that the dashboard is about to save a manifest
	ApplyApp    Request[AppChange, AppStep]     = "app.apply"
	DeployApp   Request[AppChange, AppStep]     = "app.deploy"
	RollBackApp Request[AppName, AppStep]       = "app.rollback"
	StartApp    Request[AppName, AppStep]       = "app.start"
	StopApp     Request[AppName, AppStep]       = "app.stop"
	RestartApp  Request[AppName, AppStep]       = "app.restart"
	CertifyApp  Request[AppName, AppStep]       = "app.cert"
	RemoveApp   Request[AppName, AppStep]       = "app.remove"
	AppSecret   Request[AppSecretWish, AppStep] = "app.secret"
)

// IsAppAction reports whether what is proposed as a chore is a change of an app. No chore's name has a dot.
func IsAppAction(name string) bool {
	return name == string(RestartApp) || name == string(ApplyApp) || name == string(RollBackApp)
}

// MaxApps is the most that a server hosts.
const MaxApps = 400

type AppName struct {
	Name string `json:"name"`
}

// An AppChange applies the manifest of that name.
type AppChange struct {
	Name string `json:"name"`
	// Digest, if set, is the SHA-256 in hex of the manifest that the caller saw. Any other is refused.
	Digest string `json:"digest,omitempty"`
	// Ref is the branch, tag or commit to deploy. Without one it is the source's default branch.
	Ref string `json:"ref,omitempty"`
}

// An AppSecretWish sets one variable, or removes it. A running app is restarted.
type AppSecretWish struct {
	Name   string `json:"name"`
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Remove bool   `json:"remove,omitempty"`
}

// An AppStep is progress, which only the terminal is sent, until one is Done. Others find it in [App.Doing].
type AppStep struct {
	Progress string `json:"progress,omitempty"`
	Done     bool   `json:"done,omitempty"`
	// Said is how it went, and Notes what else the owner should know, in whole sentences.
	Said  string   `json:"said,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// The states of an app, and of a process.
const (
	AppRunning  = "running"
	AppStarting = "starting"
	AppStopped  = "stopped"
	AppFailing  = "failing"
	// AppDraft has a manifest that was never applied.
	AppDraft = "not applied"
)

// An App is one that is applied, or has a manifest.
type App struct {
	Name    string   `json:"name"`
	State   string   `json:"state"`
	Domains []string `json:"domains,omitempty"`
	// Addresses are where it is served: on its own domains, and under routers.
	Addresses []string `json:"addresses,omitempty"`
	// Routed has the apps that a router leads to.
	Routed    []string     `json:"routed,omitempty"`
	Processes []AppProcess `json:"processes,omitempty"`
	User      string       `json:"user,omitempty"`
	Sandbox   string       `json:"sandbox,omitempty"`
	Version   int          `json:"version,omitempty"`
	Applied   time.Time    `json:"applied,omitzero"`
	Source    string       `json:"source,omitempty"`
	Commit    string       `json:"commit,omitempty"`
	// Certified is when its certificate ends. It is zero without one.
	Certified time.Time `json:"certified,omitzero"`
	// Edited is set if its manifest is not the one applied.
	Edited bool `json:"edited,omitempty"`
	// AtTerminal is set if it is changed only there.
	AtTerminal bool `json:"at_terminal,omitempty"`
	Adopted    bool `json:"adopted,omitempty"`
	// Doing is the step of a change that is under way.
	Doing string `json:"doing,omitempty"`
}

type AppProcess struct {
	Name  string `json:"name"`
	Unit  string `json:"unit"`
	Port  int    `json:"port,omitempty"`
	State string `json:"state"`
	// These are only in an [AppDetail]. Fault is why it last ended, or why its health check fails now.
	Since    time.Time `json:"since,omitzero"`
	Restarts int       `json:"restarts,omitempty"`
	Memory   int64     `json:"memory,omitempty"`
	Fault    string    `json:"fault,omitempty"`
}

type AppDetail struct {
	App
	// Names are those of its secrets. Nothing returns a value.
	Names []string `json:"names,omitempty"`
	// History has the newest change first.
	History []AppEvent `json:"history,omitempty"`
	// Back is the version that a rollback leads to, if any.
	Back int `json:"back,omitempty"`
	// Digest is of the manifest that is applied.
	Digest string `json:"digest,omitempty"`
}

// An AppEvent is a change that was tried.
type AppEvent struct {
	Time time.Time `json:"time"`
	By   string    `json:"by"`
	// What is such as "apply", "deploy main" or "set DATABASE_URL".
	What    string `json:"what"`
	Version int    `json:"version,omitempty"`
	Commit  string `json:"commit,omitempty"`
	// Fault is one line, and empty if all went well.
	Fault string `json:"fault,omitempty"`
}

// An AppPlan is what applying a manifest would change.
type AppPlan struct {
	Digest string `json:"digest"`
	// Edits has the lines that the manifest has lost and gained since it was applied.
	Edits string `json:"edits,omitempty"`
	// Difference is a unified diff of units and nginx files. It is empty if they stay as they are.
	Difference string `json:"difference,omitempty"`
	// Effects says in sentences what happens to the processes, and what else to know.
	Effects []string `json:"effects,omitempty"`
}

// An AppLogWish asks for an app's newest lines or, given an earlier answer's Next, for those since.
type AppLogWish struct {
	Name  string `json:"name"`
	Lines int    `json:"lines,omitempty"`
	After string `json:"after,omitempty"`
	// OwnOnly leaves out nginx's line for each request.
	OwnOnly bool `json:"own_only,omitempty"`
}

type AppLog struct {
	Lines []AppLogLine `json:"lines"`
	Next  string       `json:"next"`
}

type AppLogLine struct {
	Time time.Time `json:"time"`
	// From is a process's name, "build", "systemd", "nginx" for a request, or "nginx error".
	From string `json:"from"`
	Text string `json:"text"`
}
