package warden

import (
	"cmp"
	"time"

	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/reports"
)

func (w *Warden) reports() reports.Folder { return reports.Folder(w.home.RunReports()) }

// keepReport does without on a full disk, where the journal still has the run's line.
func (c *call) keepReport(job chore.Job, line wire.JournalLine, result wire.Card) {
	report := wire.RunReport{Report: *result.Report, What: job.String(), Actor: line.Actor, Ended: time.Now().UTC()}
	if job.Origin != chore.OneOff {
		report.Chore = job.Name
	}
	if result.Failed {
		report.Fault = cmp.Or(line.Reason, "an action that it asked for was refused or failed")
	}
	c.shorten(400, &report.What, &report.Fault)
	c.reports().Keep(report)
}

func (c *call) showRun(ask wire.RunNumber) (wire.RunReport, error) {
	report, found := c.reports().Find(ask.Run)
	if !found {
		return report, wire.Errorf(wire.Missing, "the changes of run %d are not kept, only those of the newest %d; the journal has its result", ask.Run, reports.Kept)
	}
	return report, nil
}

func (c *call) lastRuns(wire.None) ([]wire.RunReport, error) { return c.reports().Last(), nil }
