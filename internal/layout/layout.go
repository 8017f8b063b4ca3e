// Package layout names every file and folder of Aromba's own, once.
package layout

import (
	"os"
	"path/filepath"
)

// A Home is the folder under which an instance keeps everything.
type Home string

// Installed is the home of an install. Any other home is a private instance.
const Installed Home = "/"

// An install's systemd units. Only the Warden's is enabled: it starts and stops the others.
const (
	WardenUnit = "aromba-warden.service"
	WorkerUnit = "aromba-worker.service"
	RelayUnit  = "aromba-relay.service"
)

// UnitFolder is where they are.
const UnitFolder = "/etc/systemd/system"

// An install's users, each with a group of the same name.
const (
	WorkerUser    = "aromba"
	RelayUser     = "aromba-relay"
	DashboardUser = "aromba-dashboard"
)

// TryHome returns the lasting private home that "aromba try" uses unless told another.
func TryHome() (Home, error) {
	if os.Geteuid() == 0 {
		return TryHomeOf("", true), nil
	}
	folder, err := os.UserHomeDir()
	return TryHomeOf(folder, false), err
}

// TryHomeOf is [TryHome] for the user whose home folder is given.
func TryHomeOf(folder string, isRoot bool) Home {
	if isRoot {
		// Not under /root, which the Worker's user cannot enter where there are no namespaces.
		return "/var/lib/aromba-try"
	}
	return Home(filepath.Join(folder, ".local/state/aromba"))
}

func (h Home) join(path string) string { return filepath.Join(string(h), path) }

func (h Home) Config() string     { return h.join("etc/aromba") }
func (h Home) PolicyFile() string { return h.join("etc/aromba/policy.toml") }

func (h Home) WardenConfig() string { return h.join("etc/aromba/warden") }
func (h Home) NetworkFile() string  { return h.join("etc/aromba/warden/network.toml") }
func (h Home) Mine() string         { return h.join("etc/aromba/warden/mine") }

func (h Home) WorkerConfig() string { return h.join("etc/aromba/worker") }
func (h Home) SecretsFile() string  { return h.join("etc/aromba/worker/secrets.toml") }
func (h Home) IntakeFile() string   { return h.join("etc/aromba/worker/intake.toml") }
func (h Home) RelayFile() string    { return h.join("etc/aromba/worker/relay.toml") }

// CalendarsFile has the calendars' private addresses.
func (h Home) CalendarsFile() string { return h.join("etc/aromba/worker/calendars.toml") }

func (h Home) Data() string    { return h.join("var/lib/aromba") }
func (h Home) Journal() string { return h.join("var/lib/aromba/journal") }

func (h Home) WardenData() string    { return h.join("var/lib/aromba/warden") }
func (h Home) WardenLock() string    { return h.join("var/lib/aromba/warden/lock") }
func (h Home) WardenState() string   { return h.join("var/lib/aromba/warden/state.json") }
func (h Home) Unsent() string        { return h.join("var/lib/aromba/warden/unsent.json") }
func (h Home) Owing() string         { return h.join("var/lib/aromba/warden/owing") }
func (h Home) JournalAnchor() string { return h.join("var/lib/aromba/warden/journal-anchor") }
func (h Home) Reserve() string       { return h.join("var/lib/aromba/warden/reserve") }
func (h Home) Assets() string        { return h.join("var/lib/aromba/warden/assets") }
func (h Home) Skills() string        { return h.join("var/lib/aromba/warden/skills") }
func (h Home) RunReports() string    { return h.join("var/lib/aromba/warden/reports") }
func (h Home) Undo() string          { return h.join("var/lib/aromba/warden/undo") }

// VaultName is the folder for saved originals at the top of any filesystem but the home's.
const VaultName = ".aromba-undo"

func (h Home) WorkerData() string     { return h.join("var/lib/aromba/worker") }
func (h Home) WorkerDatabase() string { return h.join("var/lib/aromba/worker/state.db") }
func (h Home) ModuleCache() string    { return h.join("var/lib/aromba/worker/modules") }
func (h Home) RunningSkills() string  { return h.join("var/lib/aromba/worker/running") }

func (h Home) RelayConfig() string   { return h.join("etc/aromba/relay") }
func (h Home) BotFile() string       { return h.join("etc/aromba/relay/bot.toml") }
func (h Home) JoinKeyFile() string   { return h.join("etc/aromba/relay/join-key.sha256") }
func (h Home) RelayData() string     { return h.join("var/lib/aromba/relay") }
func (h Home) RelayDatabase() string { return h.join("var/lib/aromba/relay/relay.db") }

func (h Home) DashboardData() string    { return h.join("var/lib/aromba/dashboard") }
func (h Home) DashboardHistory() string { return h.join("var/lib/aromba/dashboard/history.jsonl") }

func (h Home) Sockets() string { return h.join("run/aromba") }

// The Warden listens on a socket for each kind of caller.
func (h Home) WardenForRoot() string      { return h.join("run/aromba/warden-root.sock") }
func (h Home) WardenForWorker() string    { return h.join("run/aromba/warden-worker.sock") }
func (h Home) WardenForDashboard() string { return h.join("run/aromba/warden-dashboard.sock") }

// WorkerForRoot is the Worker's own socket.
func (h Home) WorkerForRoot() string { return h.join("run/aromba/worker.sock") }

// Tether is where a unit's process reaches the Warden as it starts, and UnitRoot the folder that it has for a root.
func (h Home) Tether(unit string) string   { return h.join("run/aromba/units/" + unit + ".sock") }
func (h Home) UnitRoot(unit string) string { return h.join("run/aromba/units/" + unit) }

// The relay on this machine has a socket for the terminal, and one for the links.
func (h Home) RelayForRoot() string  { return h.join("run/aromba/relay-root.sock") }
func (h Home) RelayForLinks() string { return h.join("run/aromba/relay.sock") }

// The files of a built skill.
const (
	SkillManifest     = "skill.toml"
	SkillModule       = "skill.wasm"
	SkillOffer        = "tools.json"
	SkillChores       = "chores"
	SkillScripts      = "scripts"
	SkillInstructions = "instructions.md"
	// SkillSigner is the author's public key, in a package.
	SkillSigner = "minisign.pub"
	// Installing adds these.
	SkillAssets = "assets"
	SkillSums   = "SHA256SUMS"
)

// PublicData is all that the Worker sees of the machine: whom to trust for TLS, and the time zone.
var PublicData = []string{Authorities, LocalTime, TimeZones}

// NameData is what a program with the network needs to look names up.
var NameData = []string{"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"}

const (
	Authorities = "/etc/ssl/certs/ca-certificates.crt"
	LocalTime   = "/etc/localtime"
	TimeZones   = "/usr/share/zoneinfo"
)
