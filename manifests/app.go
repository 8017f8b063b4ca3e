package manifests

import "strings"

// An App is an app.toml: what to run, and where to serve it. One with neither a folder nor a
// source is a router, whose routes lead to other apps.
type App struct {
	Name    string   `toml:"name"`
	Workdir string   `toml:"workdir,omitempty"`
	Domains []string `toml:"domains,omitempty"`
	// User is app-NAME once parsed, unless another is named.
	User string `toml:"user,omitempty"`

	// Source is a git address or folder. Each deploy checks it out into a release folder, and runs Build there.
	Source string `toml:"source,omitempty"`
	Build  string `toml:"build,omitempty"`

	// These three are short for one process named web. Parsing moves them into Processes.
	Command string `toml:"command,omitempty"`
	Port    int    `toml:"port,omitempty"`
	Health  string `toml:"health,omitempty"`

	EnvFile   string             `toml:"env_file,omitempty"`
	Env       map[string]string  `toml:"env,omitempty"`
	Processes map[string]Process `toml:"processes,omitempty"`
	Routes    []Route            `toml:"routes,omitempty"`
	Proxy     Proxy              `toml:"proxy,omitempty"`
	Sandbox   Sandbox            `toml:"sandbox,omitempty"`

	// Text is the manifest as it was written.
	Text string `toml:"-"`
}

// A Process is one program of an app.
type Process struct {
	// Command is a line of shell.
	Command string `toml:"command"`
	// Port is for a program that cannot take its port from $PORT.
	Port int `toml:"port,omitempty"`
	// Health is a path that must answer with success before the process gets any traffic.
	Health string `toml:"health,omitempty"`
}

// A Route serves all at and under a path.
type Route struct {
	Path string `toml:"path"`
	// To names a process or, in a router, an app.
	To string `toml:"to,omitempty"`
	// Static is a folder within the app's own. Parsing makes it relative and clean.
	Static      string `toml:"static,omitempty"`
	SPAFallback bool   `toml:"spa_fallback,omitempty"`
	WebSocket   bool   `toml:"websocket,omitempty"`
	MaxBody     *Size  `toml:"max_body,omitempty"`
}

// A Proxy holds nginx's own syntax, for the app's server block and for beside it.
type Proxy struct {
	RawServer string `toml:"raw_server,multiline,omitempty"`
	RawHTTP   string `toml:"raw_http,multiline,omitempty"`
}

// A Sandbox says what an app's processes see and may use.
type Sandbox struct {
	Level   string   `toml:"level,omitempty"`
	RWPaths []string `toml:"rw_paths,omitempty"`
	ROPaths []string `toml:"ro_paths,omitempty"`
	Memory  *Size    `toml:"memory,omitempty"`
	// CPU is in cores.
	CPU float64 `toml:"cpu,omitempty"`
}

// The levels of a sandbox.
const (
	NoSandbox = "none"
	Standard  = "standard"
	Strict    = "strict"
)

const (
	// Web is the process that an app's one command becomes.
	Web = "web"
	// Dashboard is the name of the app that publishes the dashboard. No manifest may have it.
	Dashboard = "dashboard"
)

// AppUser returns the name of an app's own user.
func AppUser(app string) string { return "app-" + app }

// HasOwnUser is false for an app that runs as root, or as another user of the machine.
func (a App) HasOwnUser() bool { return a.User == AppUser(a.Name) }

// IsRouter reports whether the routes lead to other apps.
func (a App) IsRouter() bool { return a.Workdir == "" && a.Source == "" && len(a.Processes) == 0 }

// Listens reports whether a process is expected to answer on its port. One that is not only has to stay up.
func (a App) Listens(process string) bool {
	for _, route := range a.Routes {
		if route.To == process {
			return true
		}
	}
	isProxiedTo := strings.Contains(a.Proxy.RawServer, "://"+process+";") || strings.Contains(a.Proxy.RawServer, "://"+process+"/")
	return isProxiedTo || a.Processes[process].Health != "" || a.Processes[process].Port != 0
}
