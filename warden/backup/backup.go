// Package backup moves what an owner has set up from one home to another, as a tar.gz.
//
//   - travel.go: what of the Warden's state goes along, and what a new server must do again
//   - pack.go: taking it from a home that may be running
//   - apps.go: the manifests and records of hosted apps, which are added and replace nothing
//   - read.go: what an archive may hold
//   - stage.go and swap.go: putting it in place, all or nothing
//   - kept.go: what that replaces
//
// The Worker and the relay may have been taken over. So their files are only copied, never parsed
// or reached through a link, and root fills new folders for them before it gives those away.
package backup

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/gate"
	"aromba/warden/state"
)

const (
	format = 1
	// headName is an archive's first entry. The others are named by their paths in a home.
	headName = "backup.json"

	maxHead     = 16 << 20
	maxDatabase = 256 << 20
	maxSecrets  = 1 << 20
	maxBytes    = 16 << 30
	maxEntries  = 50_000
)

var errTooLarge = fmt.Errorf("the backup is over the limit of %d GiB, or of %d files", maxBytes>>30, maxEntries)

// A head is all that the Warden keeps in sealed files.
type head struct {
	Format  int         `json:"format"`
	Version string      `json:"version"`
	Made    time.Time   `json:"made"`
	State   state.State `json:"state"`
	Hosts   gate.List   `json:"hosts"`
}

// top is the home whose paths name an archive's entries.
const top layout.Home = ""

// workersFiles and relaysFiles are those that travel, with the most that each may hold.
var (
	workersFiles = map[string]int64{top.SecretsFile(): maxSecrets, top.CalendarsFile(): maxSecrets, top.IntakeFile(): maxSecrets, top.WorkerDatabase(): maxDatabase, top.WorkerDatabase() + "-wal": maxDatabase}
	relaysFiles  = map[string]int64{top.BotFile(): maxSecrets, top.JoinKeyFile(): maxSecrets, top.RelayDatabase(): maxDatabase, top.RelayDatabase() + "-wal": maxDatabase}
)

func in(home layout.Home, name string) string { return filepath.Join(string(home), name) }

func isChore(name string) bool {
	return filepath.Dir(name) == top.Mine() && strings.HasSuffix(name, ".sh")
}

// copies returns every version of a skill that the state keeps, by its folder's name in an archive.
func (h head) copies() map[string]state.Copy {
	copies := map[string]state.Copy{}
	for _, skill := range h.State.Skills {
		for _, kept := range []state.Copy{skill.Installed, skill.Previous} {
			if kept.Folder != "" {
				copies[top.Skills()+"/"+kept.Folder] = kept
			}
		}
	}
	return copies
}

func (h head) describe(names []string) wire.Backup {
	s := h.State
	described := wire.Backup{Version: h.Version, Made: h.Made, Fences: len(s.Fences), PIN: s.Guard.HasPIN(), Code: s.Guard.HasCode(),
		Model: h.Hosts[wire.ForModel].Address != "", Paired: s.Pairing.Exists(), Heartbeat: s.Heartbeat != "", Step: s.Ladder.Step}
	for _, name := range slices.Sorted(maps.Keys(s.Skills)) {
		if s.Skills[name].Installed.Folder != "" {
			described.Skills = append(described.Skills, name)
		}
	}
	for _, purpose := range slices.Sorted(maps.Keys(h.Hosts)) {
		described.Hosts = append(described.Hosts, h.Hosts[purpose].Address)
	}
	if described.Paired {
		described.Approvers = append([]wire.Person{s.Pairing.Owner}, s.Pairing.Approvers...)
	}
	for _, name := range names {
		if isChore(name) {
			described.Chores++
		} else if app, _ := appOf(name); app != "" && name == top.AppManifest(app) {
			described.Apps = append(described.Apps, app)
		}
	}
	slices.Sort(described.Apps)
	return described
}
