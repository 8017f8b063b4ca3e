// Package toolbox calls skills. It runs a module in the host, or has the Warden run a script, and
// passes each request to the Warden under the skill's name. It keeps what a call leaves behind.
package toolbox

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"aromba/host"
	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/worker/store"
)

// idleTime is how long an unused module stays loaded.
const idleTime = 30 * time.Second

// A Toolbox is safe for concurrent use.
type Toolbox struct {
	warden  *wire.Client
	host    *host.Host
	running *running
	states  *states
	secrets Secrets
	// now is the time in the owner's zone.
	now func() time.Time
	// used has when the owner last used each skill, and proposed when each watcher last proposed a chore.
	used, proposed sync.Map
	// installing is set once a candidate has been compiled.
	installing atomic.Bool

	// These last until an idle spell: the resolved schemas by their text, each skill that was found, and the latest list of skills.
	schemas    sync.Map
	found      sync.Map
	catalogue  atomic.Pointer[wire.Catalogue]
	forgetting *time.Timer
}

// Secrets are the Worker's own, which the Warden cannot recognize by itself.
type Secrets interface {
	Redactor() *redact.Redactor
	Fingerprint() *redact.Fingerprint
}

// Open returns a toolbox, after telling the Warden of any skill that the last Worker went down in.
func Open(ctx context.Context, home layout.Home, warden *wire.Client, store *store.Store, secrets Secrets, now func() time.Time) (*Toolbox, error) {
	running, suspects := openRunning(home.RunningSkills())
	for _, suspect := range suspects {
		if _, err := wire.BlameSkill.Send(ctx, warden, wire.SkillName{Skill: suspect}); errors.Is(err, wire.ErrDown) {
			return nil, err
		}
	}
	host, err := host.New(home.ModuleCache(), idleTime)
	if err != nil {
		return nil, err
	}
	states, err := openStates(ctx, store)
	if err != nil {
		return nil, err
	}
	t := &Toolbox{warden: warden, host: host, running: running, states: states, secrets: secrets, now: now}
	t.forgetting = time.AfterFunc(idleTime, t.forget)
	return t, nil
}

// Close marks the Worker's end as orderly, so that no skill is blamed for it.
func (t *Toolbox) Close() { t.running.close() }

// Skills returns the installed skills as they stand now. Callers share the list, and must not change it.
func (t *Toolbox) Skills(ctx context.Context) ([]wire.Skill, error) {
	known := cmp.Or(t.catalogue.Load(), &wire.Catalogue{})
	latest, err := wire.SkillsSince.Send(ctx, t.warden, known.Edition)
	if err != nil {
		return nil, err
	}
	t.forgetting.Reset(idleTime)
	if latest.Edition == known.Edition {
		return known.Skills, nil
	}
	t.catalogue.Store(&latest)
	return latest.Skills, nil
}

// Halted is an error from Freeze on. A Warden that does not answer is for the watchers to report.
func (t *Toolbox) Halted(ctx context.Context) error {
	if step, _ := wire.LadderStep.Send(ctx, t.warden, wire.None{}); step >= wire.Freeze {
		return wire.Errorf(wire.Refused, "%s", step.Holds())
	}
	return nil
}

// Edition is that of the latest list of skills, if that is still kept. It changes with all of the Warden's state.
func (t *Toolbox) Edition() wire.Edition {
	return cmp.Or(t.catalogue.Load(), &wire.Catalogue{}).Edition
}

// forget drops what was kept only for speed.
func (t *Toolbox) forget() {
	t.catalogue.Store(nil)
	t.schemas.Clear()
	t.found.Clear()
}

// OursFirst yields the skills of the release, and then the others.
func OursFirst(skills []wire.Skill) iter.Seq[*wire.Skill] {
	return func(yield func(*wire.Skill) bool) {
		for _, ours := range []bool{true, false} {
			for i := range skills {
				if skills[i].Ours == ours && !yield(&skills[i]) {
					return
				}
			}
		}
	}
}

// Load gets a skill ready for a call that may come. If that fails, the call will say why.
func (t *Toolbox) Load(ctx context.Context, skill wire.Skill) {
	if skill.Digest != "" {
		t.used.Store(skill.Name, time.Now())
		defer t.running.begin(skill.Name)()
		t.host.Load(ctx, t.moduleOf(skill), limitsOf(skill))
	}
}

func (t *Toolbox) moduleOf(skill wire.Skill) host.Module {
	return host.Module{Name: skill.Name, Digest: skill.Digest, Draft: skill.Draft, Bytes: func(ctx context.Context) ([]byte, error) {
		_, module, err := wire.Module.SendForText(ctx, t.warden, wire.SkillName{Skill: skill.Name})
		return module, err
	}}
}

func limitsOf(skill wire.Skill) host.Limits {
	return host.Limits{Time: skill.Time, Memory: skill.Memory}
}
