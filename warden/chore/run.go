package chore

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"aromba/cage"
	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/decoys"
	"aromba/warden/excerpt"
	"aromba/warden/files"
	"aromba/warden/gate"
	"aromba/warden/inuse"
	"aromba/warden/policy"
	"aromba/warden/trail"
	"aromba/warden/undo"
)

// Only tests change it.
var rehearsalTime = 2 * time.Minute

const (
	// A rehearsal goes on past the cap, up to these, so as to say what cap the run would need.
	rehearsalFiles = 200_000
	rehearsalBytes = 1 << 50

	shownLines = 8
	// A run that asks for more than MaxActions gets none.
	MaxActions = 32
)

// A Runner runs jobs under the fences of one moment.
type Runner struct {
	Release layout.Release
	// Fences are the paths that are known to be closed, and Trail recognizes any other.
	Fences   []string
	Trail    *trail.Trail
	Decoys   decoys.Set
	Redactor *redact.Redactor
	// Bare is set where no cage can be made.
	Bare bool
	// Answers are the outputs of the job's asks, in order.
	Answers [][]byte
	// Progress is told each second how the run is going.
	Progress func(string)
	// files appear in the cage beside the script.
	files map[string][]byte
}

// An Outcome is all that is known of a run or a rehearsal.
type Outcome struct {
	cage.Report
	// Touches are the paths that it could change, and Skipped says why any other was left out.
	Touches, Skipped, Hidden []string
	// Output is the end of what it printed, and Asked its lines that began "do=".
	Output, Asked []string
	// Visits are the hosts that it asked its proxy for.
	Visits []gate.Visit
}

// Clean reports whether the script ran to its end and succeeded.
func (o Outcome) Clean() bool { return o.Status == 0 && o.Stopped == "" }

// Idle reports whether it changed no file and asked for no action.
func (o Outcome) Idle() bool { return o.Changes.Files == 0 && len(o.Asked) == 0 }

// Rehearse runs the job on a throwaway overlay, with no network.
func (r Runner) Rehearse(ctx context.Context, job Job) (Outcome, error) {
	return r.run(ctx, job, func(c *cage.Cage) {
		c.Rehearsal, c.Network, c.Proxy = true, false, nil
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

// run keeps the actions that the script asks for, and the last of its other lines.
func (r Runner) run(ctx context.Context, job Job, adapt func(*cage.Cage)) (Outcome, error) {
	var asked, last []string
	var latest atomic.Value
	output := listen(func(source io.Reader) {
		everything, _ := excerpt.NewSieve(wire.Filter{}, r.Redactor)
		everything.Each(context.Background(), source, func(_ int, line []byte) bool {
			if action, ok := bytes.CutPrefix(line, []byte("do=")); ok && len(asked) <= MaxActions {
				asked = append(asked, string(action))
			} else if len(bytes.TrimSpace(line)) > 0 {
				text := cut(string(line), 200)
				last = append(last[max(0, len(last)+1-shownLines):], text)
				latest.Store(`: "` + text + `"`)
			}
			return true
		})
	})
	started := time.Now()
	outcome, err := r.cage(ctx, job, func(c *cage.Cage) {
		c.Output, c.Tick = output, func(files int) {
			said, _ := latest.Load().(string)
			r.Progress(fmt.Sprintf("%s, %s so far%s", time.Since(started).Round(time.Second), wire.Count(files, "file"), said))
		}
		adapt(c)
	})
	output.end(io.EOF)
	outcome.Output, outcome.Asked = last, asked
	return outcome, err
}

// cage runs a job in the cage that its header describes, once adapt has had the last word on it.
func (r Runner) cage(ctx context.Context, job Job, adapt func(*cage.Cage)) (Outcome, error) {
	if len(job.Paths()) > maxPaths {
		return Outcome{}, fmt.Errorf("it would work in over %d folders, more than a cage can have; clean up over SSH", maxPaths)
	}
	// Aromba's own programs are out of a chore's reach wherever they lie.
	fences := append(slices.Clone(r.Fences), string(r.Release))
	rules := policy.New(fences)
	site := openSite(job, files.View{Policy: rules, Trail: r.Trail.Look(), Grant: files.Anywhere, Decoys: r.Decoys})
	defer site.close()
	outcome := Outcome{Touches: paths(site.touches), Skipped: site.skipped}
	c := cage.Cage{Shim: r.Release.Shim(), Files: map[string][]byte{job.Name: job.Script},
		Touches: site.touches, Reads: site.reads, Veiled: Veiled(), Protected: withAdoptedSites(rules.Protected),
		Hidden: func() ([]string, error) { return site.search(ctx, fences) },
		Limits: cage.Limits{Time: job.Timeout, Files: job.MaxFiles, Bytes: job.MaxBytes}}
	maps.Copy(c.Files, r.files)
	for i, answer := range r.Answers {
		c.Files[fmt.Sprintf("%s/%d", asksFolder, i+1)] = answer
	}
	if job.Assets != "" {
		assets, err := openAssets(job.Assets)
		if err != nil {
			return outcome, fmt.Errorf("the %s skill's assets cannot be opened (%w); install it again", job.Skill, err)
		}
		defer assets.Close()
		c.Reads = append(slices.Clone(c.Reads), assets)
	}
	if c.Network = job.HasNetwork() && len(job.Hosts) == 0; job.HasNetwork() && !c.Network {
		c.Proxy = func(ctx context.Context, listener net.Listener) {
			outcome.Visits = gate.Pass{Hosts: job.Hosts}.Proxy(ctx, listener)
		}
	}
	if job.IsCleanup() {
		var probe inuse.Probe
		c.InUse = func(handle int) bool { return probe.InUse(ctx, handle) }
	}
	adapt(&c)
	files := cage.FilesFolder
	if r.Bare {
		folder, err := site.strip(ctx, &c, job, fences)
		defer os.RemoveAll(folder)
		files = folder
		if err != nil {
			return outcome, err
		}
	}
	c.Command, c.Environment = []string{job.Shell, files + "/" + job.Name}, environment(job, files, c.Proxy != nil)
	report, err := c.Run(ctx)
	// That Undo's own folder is hidden is no news, and that a decoy is must be none.
	outcome.Report, outcome.Hidden = report, slices.DeleteFunc(site.hidden, func(path string) bool {
		return filepath.Base(path) == layout.VaultName || r.Decoys.HidesPath(path)
	})
	return outcome, err
}

// A listener hands what a cage prints to a function, as it comes.
type listener struct {
	*io.PipeWriter
	heard chan struct{}
}

func listen(read func(io.Reader)) listener {
	source, input := io.Pipe()
	l := listener{input, make(chan struct{})}
	go func() {
		defer close(l.heard)
		read(source)
		io.Copy(io.Discard, source)
	}()
	return l
}

// end gives the function its last error, and waits for it.
func (l listener) end(err error) {
	l.CloseWithError(err)
	<-l.heard
}
