package chore

import (
	"context"
	"io"

	"aromba/cage"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/programs"
)

// RunTool runs a script tool, and returns what it printed. Whatever its job says, it can write only
// in its scratch folder, and has no network. The error is for a script that did not start.
func (r Runner) RunTool(ctx context.Context, job Job, hidden *redact.Fingerprint) (exit wire.Exit, text []byte, outcome Outcome, err error) {
	ctx, enough := context.WithCancel(ctx)
	defer enough()
	output := listen(func(source io.Reader) {
		sieve, _ := excerpt.NewSieve(wire.Filter{}, r.Redactor)
		sieve.Hidden = hidden
		lines, _ := sieve.Stream(context.Background(), source)
		exit.Excerpt, text = lines.Excerpt, lines.Text
		if lines.More {
			enough()
		}
	})
	complaints := listen(func(source io.Reader) {
		exit.Stderr = string(hidden.Hide([]byte(programs.FirstLines(context.Background(), source, r.Redactor))))
	})
	outcome, err = r.cage(ctx, job, func(c *cage.Cage) {
		c.Output, c.Errors = output, complaints
		c.Touches, c.Network, c.Proxy = nil, false, nil
	})
	// A script that was killed may have printed half a secret, which is not recognized. After an
	// error, redaction withholds what is unfinished.
	status, ending := outcome.Status, io.EOF
	if outcome.Stopped != "" {
		status, ending = 0, io.ErrUnexpectedEOF
	}
	output.end(ending)
	complaints.end(ending)
	exit.Status, exit.Partial = status, outcome.Stopped != "" && !exit.More
	return exit, text, outcome, err
}
