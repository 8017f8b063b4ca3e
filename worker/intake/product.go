package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"aromba/internal/wire"
	"aromba/worker/await"
	"aromba/worker/model"
	"aromba/worker/store"
)

const (
	// Of one product: the jobs that are taken, and the pages that wait for the owner.
	hourly, daily = 20, 100
	maxWaiting    = 20
	// maxTries ends a job that brings the Worker down, or that the model will not take. A turn that meets an
	// outage is not counted, until the job is so old that it may be the cause.
	maxTries, longestOutage = 3, 24 * time.Hour

	// A product may hold a poll for longPoll. One that brings no new job is followed after pace.
	longPoll, pace = 25 * time.Second, 5 * time.Second
	// lull is the longest pause after trouble, and how often a lost card is replaced.
	lull = time.Minute

	// A page waits for the owner for reviewTime, and a job is known for jobLife.
	reviewTime, jobLife = 7 * 24 * time.Hour, 14 * 24 * time.Hour
)

// A product has two loops, so that an answer waits for no poll and no turn.
type product struct {
	*Intake
	link
	end     context.CancelFunc
	running sync.WaitGroup
	// news wakes the loop that answers.
	news await.Bell
	// telling keeps a "taken" from overtaking an answer.
	telling sync.Mutex

	taking, answering loop
}

func (in *Intake) start(link link) *product {
	ctx, end := context.WithCancel(in.life)
	p := &product{Intake: in, link: link, end: end, news: await.NewBell(),
		taking: loop{name: "taking"}, answering: loop{name: "answering"}}
	p.running.Go(func() { p.repeat(ctx, &p.taking, p.takeOne, nil) })
	p.running.Go(func() { p.repeat(ctx, &p.answering, p.answerAll, p.news) })
	return p
}

// repeat runs a step again after the pause that it asks for or, after a fault, one that doubles.
func (p *product) repeat(ctx context.Context, l *loop, step func(context.Context) (time.Duration, error), wake await.Bell) {
	var err error
	for retry := pace; ctx.Err() == nil; {
		var pause time.Duration
		// A freeze shows first as a fault. From then on, nothing is asked that would be refused.
		if err != nil {
			err = p.Halted(ctx)
		}
		isHeld := err != nil
		if !isHeld {
			pause, err = step(ctx)
		}
		p.note(ctx, l, err, isHeld)
		if err == nil {
			retry = pace
		} else {
			pause, retry = retry, min(2*retry, lull)
		}
		select {
		case <-time.After(pause):
		case <-wake:
		case <-ctx.Done():
		}
	}
}

func (p *product) jobsAt(ctx context.Context, stage string) ([]job, error) {
	return p.jobs(ctx, store.Job{Product: p.Name, Stage: stage}, daily)
}

// takeOne polls only when it has no job in hand and the rate allows another, so a flood stays with its product.
func (p *product) takeOne(ctx context.Context) (pause time.Duration, err error) {
	inHand, err := p.jobsAt(ctx, taken)
	if err != nil {
		return 0, err
	} else if len(inHand) > 0 {
		defer p.news.Ring()
		return 0, p.work(ctx, inHand[0])
	}
	if err := cmp.Or(p.withinRate(ctx, daily, 24*time.Hour, "a day"), p.withinRate(ctx, hourly, time.Hour, "an hour")); err != nil {
		return 0, err
	}
	began := time.Now()
	// The first poll after trouble is not held, so that its end is known at once.
	wait := longPoll
	if p.taking.trouble() != "" {
		wait = 0
	}
	offered, err := p.next(ctx, wait)
	if err != nil || offered == nil {
		return pace - time.Since(began), err
	}
	switch known, err := p.jobs(ctx, store.Job{Product: p.Name, ID: string(offered.ID)}, 1); {
	case err != nil:
		return 0, err
	case len(known) == 0:
		return 0, p.take(ctx, *offered)
	case known[0].Sum != offered.sum():
		return pace, p.tell(ctx, string(offered.ID), answer{Status: "failed", Reason: reusedID})
	default:
		return pace, p.report(ctx, known[0].row.Number, true)
	}
}

// withinRate counts on disk, so that a restart begins no new hour.
func (p *product) withinRate(ctx context.Context, most int, span time.Duration, inWords string) error {
	count, err := p.Store.CountJobs(ctx, p.Name, span)
	if err == nil && count >= most {
		return fmt.Errorf("it has had the %d jobs that %s allows, so the next ones wait", most, inWords)
	}
	return err
}

func (p *product) take(ctx context.Context, offered offer) error {
	occasions, err := p.Warden.Occasions(ctx)
	waiting, unread := p.jobsAt(ctx, written)
	if err := cmp.Or(err, unread); err != nil {
		return err
	}
	r, refusal := offered.read(slices.DeleteFunc(occasions, func(o wire.Occasion) bool { return o.Product != p.Name }), p.Redactor())
	if refusal == nil && r.Brief == "" && len(waiting) >= maxWaiting {
		refusal = errors.New(busy)
	}
	row := store.Job{Product: p.Name, ID: string(offered.ID), Taken: time.Now(), Stage: taken}
	if refusal != nil {
		row.Stage, r.Outcome, r.Reason = answered, wire.NoPage, refusal.Error()
	}
	row.Record, _ = json.Marshal(r)
	if row.Number, err = p.Store.AddJob(ctx, row); err != nil {
		return fmt.Errorf("its job cannot be saved (%w), so none is taken; check that the disk has room", err)
	} else if refusal != nil {
		defer p.news.Ring()
		return p.report(ctx, row.Number, false)
	}
	return nil
}

// work has a job's page written. A product that cannot be told that the job is taken costs no turn.
func (p *product) work(ctx context.Context, j job) error {
	if j.Tries >= maxTries || time.Since(j.row.Taken) > reviewTime {
		p.tellOfFailure(ctx, j)
		return p.fail(ctx, j, unwritten)
	}
	if !j.Told {
		if err := p.report(ctx, j.row.Number, false); errors.Is(err, errGone) {
			return cmp.Or(p.fail(ctx, j, "the product did not take the word that it was taken"), err)
		} else if err != nil {
			return err
		}
	}
	if err := p.floor.Take(ctx); err != nil {
		return err
	}
	defer p.floor.Leave()
	errand, err := p.Errand(ctx, p.Name)
	if err != nil {
		return err
	}
	j.Told, j.Tries = true, j.Tries+1
	if err := p.move(ctx, j, taken); err != nil {
		return err
	}
	if j.Page, j.Reused, err = p.write(ctx, errand, j); errors.Is(err, errNoPage) {
		return p.fail(ctx, j, unwritten)
	} else if errors.Is(err, model.ErrDown) && time.Since(j.row.Taken) < longestOutage {
		j.Tries--
		return cmp.Or(p.move(ctx, j, taken), err)
	} else if err != nil {
		return err
	}
	j.Outcome = wire.Waiting
	return p.move(ctx, j, written)
}

// report tells the product how a job stands on disk. An answer that it has had goes again only if it has asked again.
func (p *product) report(ctx context.Context, number int, askedAgain bool) error {
	p.telling.Lock()
	defer p.telling.Unlock()
	j, err := p.job(ctx, number)
	if err != nil || j.row.Stage == delivered && !askedAgain {
		return err
	}
	if err = p.tell(ctx, j.row.ID, j.answer()); j.row.Stage == answered && (err == nil || errors.Is(err, errGone)) {
		return p.move(ctx, j, delivered)
	}
	return err
}

// answerAll shows the owner the pages that are written, and sends the answers that are due. One that fails holds up no other.
func (p *product) answerAll(ctx context.Context) (pause time.Duration, err error) {
	waiting, err := p.jobsAt(ctx, written)
	if err == nil && len(waiting) > 0 {
		err = p.showOwner(ctx, waiting)
	}
	due, unread := p.jobsAt(ctx, answered)
	for _, j := range due {
		err = cmp.Or(err, p.report(ctx, j.row.Number, false))
	}
	pause = time.Hour
	if len(waiting) > 0 {
		pause = lull
	}
	return pause, cmp.Or(err, unread, p.Store.DropOldJobs(ctx, p.Name, time.Now().Add(-jobLife)))
}
