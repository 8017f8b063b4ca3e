package warden

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/state"
	"aromba/warden/survey"
)

const (
	surveyEvery = 7 * 24 * time.Hour
	// A scan that failed is tried again after surveyRetry.
	surveyRetry = time.Hour
	// surveyDelay lets the first answer go ahead of the first scan, and spares a command that is over at once.
	surveyDelay = time.Second
)

// surveyTop is where a scan begins. Only tests change it.
var surveyTop = "/"

// A surveyor runs one scan at a time, for all who want one.
type surveyor struct {
	mutex    sync.Mutex
	underway *surveying
	// failed is when the latest scan did, if it did.
	failed time.Time
}

// surveying is one scan. Its outcome may be read once done is closed.
type surveying struct {
	progress atomic.Value
	// chores and terminals count those that wait for it.
	chores, terminals atomic.Int32
	// restart, which the surveyor's mutex guards, has the search begin again. It is nil once that is over.
	restart context.CancelFunc

	done    chan struct{}
	outcome wire.Survey
	summary string
	err     error
}

// beginFirstSurvey is for a start. The clock sees to the later ones.
func (w *Warden) beginFirstSurvey(ctx context.Context) {
	if sleep(ctx, surveyDelay) && !w.current.Load().state.Survey.Done() {
		w.ownCall(ctx).surveyIfDue()
	}
}

// surveyIfDue goes by how far the last scan is from now, either way, since the clock may have been set back.
func (c *call) surveyIfDue() error {
	c.surveyor.mutex.Lock()
	defer c.surveyor.mutex.Unlock()
	now := c.current.Load().state
	if now.Ladder.Step < freeze && time.Since(now.Survey.At).Abs() >= surveyEvery && time.Since(c.surveyor.failed) >= surveyRetry {
		c.joinSurvey()
	}
	return nil
}

// awaitFirstSurvey holds back a job that can change something until the fences are up, and brings the call up to date.
func (c *call) awaitFirstSurvey(job chore.Job) error {
	if c.state.Survey.Done() || len(job.Touches)+len(job.Does) == 0 {
		return nil
	}
	defer func() { c.standing = c.current.Load() }()
	c.surveyor.mutex.Lock()
	if c.current.Load().state.Survey.Done() {
		c.surveyor.mutex.Unlock()
		return nil
	}
	s := c.joinSurvey()
	c.surveyor.mutex.Unlock()
	s.chores.Add(1)
	defer s.chores.Add(-1)
	return c.await(s, "waiting for the first scan, which fences your data: ")
}

// scanServer starts over if a scan is under way, since that may have passed what the owner wants it to see.
func (c *call) scanServer(wire.None) (wire.SurveyStep, error) {
	c.surveyor.mutex.Lock()
	for s := c.surveyor.underway; s != nil && s.restart == nil; s = c.surveyor.underway {
		c.surveyor.mutex.Unlock()
		<-s.done
		c.surveyor.mutex.Lock()
	}
	if s := c.surveyor.underway; s != nil {
		s.restart()
	}
	s := c.joinSurvey()
	s.terminals.Add(1)
	c.surveyor.mutex.Unlock()
	defer s.terminals.Add(-1)
	if err := c.await(s, ""); err != nil {
		return wire.SurveyStep{}, err
	}
	step, err := c.present(notice("%s", s.summary), nil)
	return wire.SurveyStep{Step: step, Survey: &s.outcome}, err
}

func (c *call) await(s *surveying, doing string) error {
	for tick := time.Tick(300 * time.Millisecond); ; {
		c.progress(doing + s.progress.Load().(string))
		select {
		case <-s.done:
			return s.err
		case <-c.ctx.Done():
			return wire.Errorf(wire.Failed, "the wait for the scan was interrupted; ask again")
		case <-tick:
		}
	}
}

// joinSurvey returns the scan that is under way, or begins one. Its caller holds the surveyor's mutex.
func (w *Warden) joinSurvey() *surveying {
	if w.surveyor.underway == nil {
		s := &surveying{done: make(chan struct{}), restart: func() {}}
		s.progress.Store("starting")
		w.surveyor.underway = s
		w.working.Go(func() { w.ownCall(w.life).survey(s) })
	}
	return w.surveyor.underway
}

// survey carries a scan out, and tells the owner unless they are watching it or there is nothing new.
func (c *call) survey(s *surveying) {
	before, started := c.state.Survey, time.Now()
	err := safely("the scan", func() error {
		report, err := c.lookOver(s)
		if err == nil {
			s.outcome, err = c.actOn(report, time.Since(started))
		}
		return err
	})
	c.surveyor.mutex.Lock()
	defer c.surveyor.mutex.Unlock()
	defer close(s.done)
	c.surveyor.underway = nil
	c.resting.Reset(restAfter)
	watched := s.terminals.Load() > 0
	if err != nil {
		s.err = fmt.Errorf(`the scan of this server failed, and no chore changes anything before one has ended: %w; "aromba scan" tries again`, err)
		if before.Done() {
			s.err = fmt.Errorf(`the scan of this server failed: %w; "aromba scan" tries again`, err)
		}
		if c.life.Err() == nil {
			c.recordOwn(string(wire.ScanServer), "", err)
			if !watched && c.surveyor.failed.IsZero() {
				c.tell("New data may be unfenced, since %v.", s.err)
			}
			c.surveyor.failed = time.Now()
		}
		return
	}
	c.surveyor.failed = time.Time{}
	news := s.outcome.TurnedProdOn || len(s.outcome.Gaps) > before.Gaps || slices.ContainsFunc(s.outcome.Found, func(found wire.Holding) bool { return found.New })
	switch {
	case watched:
		s.summary = survey.Summary("The scan", s.outcome)
	case !before.Done():
		c.post(notice("%s", survey.Summary("The first scan", s.outcome)))
	case news:
		c.post(notice("%s", survey.Summary("The weekly scan", s.outcome)))
	}
}

func (c *call) lookOver(s *surveying) (report survey.Report, err error) {
	for again := true; again; {
		ctx, restart := context.WithCancel(c.life)
		c.surveyor.mutex.Lock()
		s.restart = restart
		c.surveyor.mutex.Unlock()

		c.standing = c.current.Load()
		served := c.served()
		order := survey.Order{Top: surveyTop, Release: c.release, Sites: served.Listeners, AccessLogs: served.AccessLogs}
		for _, decoy := range c.state.Decoys.Files {
			order.Decoys = append(order.Decoys, decoy.Path)
		}
		report, err = survey.Run(ctx, order, func(progress string) (hurry bool) {
			s.progress.Store(progress)
			return s.chores.Load() > 0
		})

		c.surveyor.mutex.Lock()
		if again = errors.Is(ctx.Err(), context.Canceled) && c.life.Err() == nil; !again {
			s.restart = nil
		}
		c.surveyor.mutex.Unlock()
		restart()
	}
	return report, err
}

// actOn saves that the scan is done only after its fences and prod mode, so that a crash between leaves it to do.
func (c *call) actOn(report survey.Report, took time.Duration) (outcome wire.Survey, err error) {
	outcome = wire.Survey{Files: report.Files, Seconds: took.Seconds(), Found: []wire.Holding{}, Profile: report.Profile, Gaps: report.Gaps, Elsewhere: report.Elsewhere}
	c.standing = c.current.Load()
	room, wanted := survey.MaxFinds, map[string]string{}
	for _, fence := range c.state.Fenced {
		if fence.Why != "" {
			room--
		}
	}
	for _, found := range report.Found {
		if _, fenced := c.policy.Fence(found.Path); fenced || slices.Contains(c.state.Lifted, found.Path) {
			continue
		} else if len(wanted) >= room {
			outcome.Gaps = append(outcome.Gaps, fmt.Sprintf("any more data, since scans have set %d fences; remove some, and fence their parent instead", survey.MaxFinds))
			break
		}
		wanted[found.Path] = found.What
	}
	added, err := c.fenceFound(wanted)
	if err != nil {
		return outcome, err
	}
	if outcome.TurnedProdOn, err = c.noteProd(report.Reasons); err != nil {
		return outcome, err
	}
	outcome.Prod = c.prod()
	for _, found := range report.Found {
		_, found.Fenced = c.policy.Fence(found.Path)
		found.New = slices.Contains(added, found.Path)
		outcome.Found = append(outcome.Found, found)
	}
	return outcome, c.commit(string(wire.ScanServer), fmt.Sprintf("%s, %s", wire.Count(report.Files, "file"), wire.Count(len(added), "new fence")), func(s *state.State) {
		s.Survey = state.Survey{At: time.Now(), Profile: report.Profile, Gaps: len(outcome.Gaps)}
	})
}
