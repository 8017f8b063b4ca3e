package chore

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/policy"
	"aromba/warden/undo"
)

const (
	rehearsalTime = 2 * time.Minute
	// A rehearsal goes on past the cap, up to these, so as to say what cap the run would need.
	rehearsalFiles = 200_000
	rehearsalBytes = 1 << 50

	shownLines = 8
	maxActions = 32
)

// A Runner runs jobs under the fences of one moment.
type Runner struct {
	Release  layout.Release
	Fences   []string
	Redactor *redact.Redactor
	// Answers are the outputs of the job's asks, in order.
	Answers [][]byte
	// Progress is told each second how the run is going.
	Progress func(string)
}

// An Outcome is all that is known of a run or a rehearsal.
type Outcome struct {
	cage.Report
	Took time.Duration
	// Touches are the paths that it could change, and Skipped says why any other was left out.
	Touches, Skipped, Hidden []string
	// Output is the end of what it printed, and Asked its lines that began "do=".
	Output, Asked []string
}

// Clean reports whether the script ran to its end and succeeded.
func (o Outcome) Clean() bool { return o.Status == 0 && o.Stopped == "" }

// Rehearse runs the job on a throwaway overlay, with no network.
func (r Runner) Rehearse(ctx context.Context, job Job) (Outcome, error) {
	return r.run(ctx, job, func(c *cage.Cage) {
		c.Rehearsal, c.Network = true, false
		c.Limits = cage.Limits{Time: min(job.Timeout, rehearsalTime), Files: max(job.MaxFiles, rehearsalFiles), Bytes: rehearsalBytes}
	})
}

// Run runs the job for real. Without a keeper, nothing is saved.
func (r Runner) Run(ctx context.Context, job Job, keeper *undo.Keeper) (Outcome, error) {
	return r.run(ctx, job, func(c *cage.Cage) {
		if tick := c.Tick; keeper != nil {
			c.Keeper, c.Tick = keeper, func(files int) {
				keeper.Tick()
				tick(files)
			}
		}
	})
}

func (r Runner) run(ctx context.Context, job Job, adapt func(*cage.Cage)) (Outcome, error) {
	// Aromba's own programs are out of a chore's reach wherever they lie.
	fences := append(slices.Clone(r.Fences), string(r.Release))
	rules := policy.New(fences)
	site := openSite(job, rules)
	defer site.close()
	output, input := io.Pipe()
	outcome, started := Outcome{Touches: paths(site.touches), Skipped: site.skipped}, time.Now()
	var latest atomic.Value
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		r.listen(output, &outcome, &latest)
	}()

	c := cage.Cage{Shim: r.Release.Shim(), Command: []string{job.Shell, cage.FilesFolder + "/" + job.Name},
		Environment: environment(job), Files: map[string][]byte{job.Name: job.Script}, Output: input,
		Touches: site.touches, Reads: site.reads, Veiled: veiled(), Protected: rules.Protected, Network: job.HasNetwork(),
		Hidden: func() ([]string, error) { return site.search(ctx, fences) },
		Limits: cage.Limits{Time: job.Timeout, Files: job.MaxFiles, Bytes: job.MaxBytes},
		Tick: func(files int) {
			said, _ := latest.Load().(string)
			r.Progress(fmt.Sprintf("%s, %s so far%s", time.Since(started).Round(time.Second), count(files, "file"), said))
		}}
	for i, answer := range r.Answers {
		c.Files[fmt.Sprintf(".asks/%d", i+1)] = answer
	}
	adapt(&c)
	report, err := c.Run(ctx)
	input.Close()
	<-heard
	outcome.Report, outcome.Hidden, outcome.Took = report, site.hidden, time.Since(started)
	return outcome, err
}

// environment gives each parameter as a variable, so that no value is ever read as shell.
func environment(job Job) []string {
	variables := []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/sbin:/usr/local/bin", "AROMBA_ASKS=" + cage.FilesFolder + "/.asks",
		// Or Python would write beside the modules that it loads, which is a violation.
		"PYTHONDONTWRITEBYTECODE=1"}
	for name, value := range job.Values {
		variables = append(variables, "AROMBA_"+strings.ToUpper(name)+"="+value)
	}
	return variables
}

// listen keeps the actions that the script asks for, and the last of its other lines.
func (r Runner) listen(output io.Reader, outcome *Outcome, latest *atomic.Value) {
	everything, _ := excerpt.NewSieve(wire.Filter{}, r.Redactor)
	everything.Each(context.Background(), output, func(_ int, line []byte) bool {
		if action, ok := bytes.CutPrefix(line, []byte("do=")); ok && len(outcome.Asked) < maxActions {
			outcome.Asked = append(outcome.Asked, string(action))
		} else if len(bytes.TrimSpace(line)) > 0 {
			text := cut(string(line), 200)
			outcome.Output = append(outcome.Output[max(0, len(outcome.Output)+1-shownLines):], text)
			latest.Store(`: "` + text + `"`)
		}
		return true
	})
	io.Copy(io.Discard, output)
}
