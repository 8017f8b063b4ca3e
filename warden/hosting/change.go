package hosting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"aromba/warden/apps"
)

// change is the one transaction: it makes next the current version, or leaves the machine as it was.
// At every moment, also if the machine goes down, nginx's files are valid and lead to a version that is enabled.
func (w *work) change(next apps.Version, restart bool) error {
	done, err := w.await(w.turn)
	if err != nil {
		return err
	}
	defer done()
	// It is checked in its turn, so that no other app takes its domain or folder meanwhile. Taking away needs no check.
	if !next.Stopped {
		if err := w.check(w.Job, next); err != nil {
			return err
		}
	}
	run, err := w.prepareRun(&next, restart)
	if err != nil {
		return err
	}
	sites, err := w.changedSites(w.name, next)
	if err != nil {
		return err
	}
	wasUnsettled := w.Unsettled
	w.Unsettled = true
	if next.Number != w.Current.Number {
		next.Time = time.Now()
	}
	if err := w.save(); err != nil {
		return err
	}

	if err = w.switchTo(next, run, sites, wasUnsettled); err == nil {
		w.succeed(next)
		err = w.save()
	}
	unsettled := w.settle(false)
	switch {
	case err == nil && unsettled != nil:
		w.note("What the version before left could not be cleared away: %v.", unsettled)
	case unsettled != nil:
		return fmt.Errorf("%w\n\nPutting back what was there failed too: %w", err, unsettled)
	case err != nil && w.Current.Number != 0 && !w.Current.Stopped && !errors.Is(err, errNginxDown):
		return followedBy(err, "Version %d of %s is still being served.", w.Current.Number, w.name)
	}
	return err
}

// followedBy adds a paragraph to an error, which is no part of its [Cause].
func followedBy(err error, format string, values ...any) error {
	return fmt.Errorf("%w\n\n%s", err, fmt.Sprintf(format, values...))
}

// switchTo starts a run, and gives it the traffic once it is healthy.
func (w *work) switchTo(next apps.Version, run run, sites []site, mustReload bool) error {
	// nginx judges the new files while the processes start.
	judged := make(chan error, 1)
	go func() { judged <- w.stage(sites) }()
	beside := slices.DeleteFunc(slices.Clone(run.units), func(unit apps.Unit) bool { return isExclusive(next, unit.Process) })
	alone := slices.DeleteFunc(slices.Clone(run.units), func(unit apps.Unit) bool { return !isExclusive(next, unit.Process) })
	err := w.install(next, run)
	if err == nil {
		err = w.start(next, beside)
	}
	if err := cmp.Or(err, <-judged, checkFolders(next)); err != nil {
		return err
	}

	if len(alone) > 0 {
		if err := w.makeWay(next, &sites); err != nil {
			return err
		}
		if err := w.start(next, alone); err != nil {
			return err
		}
	}
	if areOriginals(next) {
		if err := w.swapUnit(next, namesOf(w.currentUnits())); err != nil {
			return err
		}
	}
	if err := enable(run.units); err != nil {
		return err
	}
	if err := w.publish(sites, mustReload); err != nil {
		return err
	}
	return w.probe(next)
}

// isExclusive reports whether a process cannot run beside its older self: it has a fixed port, or
// works from a queue and has no traffic to hand over.
func isExclusive(v apps.Version, process string) bool {
	return v.App.Processes[process].Port != 0 || !v.App.Listens(process)
}

// makeWay stops the current version's exclusive processes. Where nginx leads to the very port that
// an untried process is about to take, the site says that the app is away until that is healthy.
func (w *work) makeWay(next apps.Version, sites *[]site) (err error) {
	var leaving []string
	isLedTo := false
	for process, port := range w.Current.Ports {
		isTaken := slices.Contains(fixedPorts(next), port)
		if !w.Current.Stopped && (isTaken || !w.Current.App.Listens(process)) {
			leaving, isLedTo = append(leaving, w.Current.Unit(process)), isLedTo || isTaken
		}
	}
	if areOriginals(w.Current) {
		leaving = []string{w.Current.Kept.Unit}
	}
	if isLedTo {
		away := w.Current
		away.Stopped = true
		if err := w.serve(away, false); err != nil {
			return err
		}
		w.drain(w.Current.Ports)
		if *sites, err = w.changedSites(w.name, next); err == nil {
			err = w.stage(*sites)
		}
	}
	return cmp.Or(err, stop(w, leaving))
}

// settle makes the machine match the record, from wherever a change has stopped.
func (w *work) settle(mustReload bool) error {
	// It must end even if whoever asked has gone.
	job := w.Job
	defer func() { w.Job = job }()
	w.Context = context.WithoutCancel(job)

	strays, err := w.strayUnits()
	if err != nil {
		return err
	}
	revived := errors.Join(w.swapUnit(w.Current, strays), w.revive(strays))
	if err := w.serve(w.Current, mustReload); err != nil {
		// The strays may be all that nginx can reach.
		return errors.Join(revived, err)
	}
	if len(strays) > 0 {
		w.step("Letting the last requests end")
		w.drain(portsOf(slices.DeleteFunc(slices.Clone(strays), func(unit string) bool { return !isUp(unit) })))
	}
	if err := errors.Join(revived, removeUnits(w, strays), w.sweep()); err != nil {
		return err
	}
	w.Unsettled = false
	return w.forgetAdoption()
}
