package toolbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"time"

	"aromba/host"
	"aromba/internal/wire"
	"aromba/worker/await"
)

// Examine refuses a module that could not be used. The candidate is not marked as running, since
// the version that is installed must not be blamed for it.
func (t *Toolbox) Examine(ctx context.Context, candidate wire.Candidate) error {
	module := host.Module{Name: candidate.Skill, Digest: fmt.Sprintf("%x", sha256.Sum256(candidate.Module)),
		Bytes: func(context.Context) ([]byte, error) { return candidate.Module, nil }}
	limits := host.Limits{Time: candidate.Time, Memory: candidate.Memory}
	if !candidate.Compile {
		return t.host.Check(ctx, module, limits)
	}
	t.installing.Store(true)
	return t.host.Try(ctx, module, limits)
}

// Tidy drops the state and the compiled code of all that is not installed.
func (t *Toolbox) Tidy(ctx context.Context) error {
	// These are noted first, or a skill installed meanwhile would seem to be gone.
	gone := t.states.keepers()
	skills, err := t.Skills(ctx)
	if err != nil {
		return err
	}
	var modules []host.Module
	for _, skill := range skills {
		delete(gone, skill.ID)
		modules = append(modules, t.moduleOf(skill))
	}
	t.states.forget(gone)
	return t.host.Keep(ctx, modules)
}

// Tend tidies, and then compiles what the disk cache lacks, so that a skill's first call need not
// wait for that. It rests for longer than it works, since nobody is waiting.
func (t *Toolbox) Tend(ctx context.Context) {
	if await.Pause(ctx, settling) != nil {
		return
	}
	// The Warden ends each install with a Tidy. One in the middle would drop the candidate's code.
	if !t.installing.Load() {
		if err := t.Tidy(ctx); err != nil && ctx.Err() == nil {
			log.Printf("what removed skills have left cannot be dropped: %v", err)
		}
	}
	skills, _ := t.Skills(ctx)
	var rest time.Duration
	for skill := range OursFirst(skills) {
		if !skill.On || skill.Draft || skill.Digest == "" || t.host.Compiled(t.moduleOf(*skill)) {
			continue
		}
		if await.Pause(ctx, rest) != nil {
			return
		}
		start, done := time.Now(), t.running.begin(skill.Name)
		if err := t.host.Compile(ctx, t.moduleOf(*skill)); err != nil && ctx.Err() == nil {
			log.Printf("the %s skill could not be compiled ahead of its use: %v", skill.Name, err)
		}
		done()
		rest = 3 * time.Since(start)
	}
}

// settling keeps the look at every skill out of the way of a start.
const settling = time.Second / 2
