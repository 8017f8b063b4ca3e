package doctor

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"aromba/internal/versions"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/integrity"
	"aromba/warden/journal"
)

// integrity does not ask the Warden, whose own check would go to Cut.
func (p *Patient) integrity(ctx context.Context) (faults findings) {
	saved, err := p.state()
	if err != nil {
		return skipped(noState)
	}
	changed, err := p.Changed(ctx, saved)
	for _, path := range []string{p.Home.WardenState(), p.Home.NetworkFile(), p.Home.PolicyFile()} {
		if edited, _ := integrity.Stands(path); edited || slices.Contains(changed, path) {
			faults = append(faults, wrong(p.shown(path)+" was edited or removed outside Aromba.", p.whileRunning("aromba integrity repair")...)...)
		}
	}
	if slices.Contains(changed, string(p.Release)) {
		faults = append(faults, wrong(`The release is not what was installed. If it is your own build and you changed it, "aromba integrity accept" takes it as it is.`, freshInstall)...)
	}
	if previous := string(p.Home.Release(versions.Previous(p.Home))); slices.Contains(changed, previous) {
		faults = append(faults, wrong("The release that is kept for a rollback is not what was installed.", p.setAside(p.present(previous)))...)
	}
	for _, name := range slices.Sorted(maps.Keys(saved.Skills)) {
		isChanged := func(folder string) bool { return slices.Contains(changed, filepath.Join(p.Home.Skills(), folder)) }
		if skill := saved.Skills[name]; manifests.CheckSkillName(name) == nil && (isChanged(skill.Installed.Folder) || isChanged(skill.Previous.Folder)) {
			faults = append(faults, wrong("The skill "+name+" is not as it was installed. Remove it, and install it again.", p.whileRunning("aromba skill remove --yes "+name)...)...)
		}
	}
	if err != nil && len(faults) == 0 {
		return wrong("Some of Aromba's files cannot be read. This names them.", p.whileRunning("aromba integrity")...)
	}
	return or(faults, sound("Nothing was changed behind Aromba's back."))
}

func (p *Patient) journal(context.Context) findings {
	verdict, err := journal.Examine(p.Home.Journal(), p.Home.JournalAnchor())
	if err == nil && len(verdict.Faults) == 0 {
		return sound("Its %d lines form one chain.", verdict.Lines)
	}
	return wrong(`Its chain is broken, or cannot be read. "aromba log verify" says where. It cannot be mended, so find out who changed it, and begin a new one.`,
		p.whileStopped(p.setAside(p.present(p.Home.Journal(), p.Home.JournalAnchor())))...)
}

// ladder leaves out why, which may name a decoy.
func (p *Patient) ladder(context.Context) findings {
	saved, err := p.state()
	if err != nil {
		return skipped(noState)
	}
	step := saved.Ladder.Step
	if status, err := p.status(); err == nil { // on a full disk, a step is in memory only
		step = status.Ladder.Step
	}
	text := fmt.Sprintf(`Aromba stands at %s. "aromba status" says why.`, step)
	switch {
	case step == wire.Calm:
		return sound("No safety step has been taken.")
	case step < wire.Disarm:
		return wrong(text, p.whileRunning("aromba resume")...)
	case p.installed():
		return wrong("Aromba was disarmed.", reinstall+" --resume")
	}
	return wrong("Aromba was disarmed.", "aromba resume", p.start())
}

func (p *Patient) scan(context.Context) findings {
	const day, overdue = 24 * time.Hour, 8
	saved, err := p.state()
	if err != nil {
		return skipped(noState)
	}
	switch days := int(time.Since(saved.Survey.At) / day); {
	case !saved.Survey.Done():
		return note("The first scan has not ended, and until then no chore changes anything.", p.whileRunning("aromba scan")...)
	case days >= overdue && p.isTry():
		return note(fmt.Sprintf("The last was %d days ago.", days), "aromba scan")
	case days >= overdue:
		return wrong(fmt.Sprintf("The last was %d days ago, so new data may be unfenced.", days), p.whileRunning("aromba scan")...)
	}
	return sound("It is not overdue. Fences: %d.", len(saved.Fences))
}

func (p *Patient) decoys(context.Context) findings {
	if !isRoot() {
		return nil
	}
	saved, err := p.state()
	if err != nil {
		return skipped(noState)
	}
	standing := 0
	for _, decoy := range saved.Decoys.Files {
		// A handle that cannot read is no opening.
		if handle := decoy.Open(); handle != nil {
			standing++
			handle.Close()
		}
	}
	status, err := p.status()
	switch planted := len(saved.Decoys.Files); {
	case standing < planted || planted == 0:
		text := fmt.Sprintf("%d of %d decoys still stand.", standing, planted)
		if p.installed() {
			return note(text, reinstall)
		}
		return note(text + " A private home plants them only once.")
	case err != nil:
		return skipped(noWarden)
	case status.DecoysFault != "":
		return wrong(`They are not watched for who opens them. "aromba status" says why.`, p.restart()...)
	}
	return sound("All %d stand, and are watched.", standing)
}
