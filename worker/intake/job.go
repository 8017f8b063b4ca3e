package intake

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/worker/intake/instrument"
	"aromba/worker/store"
)

// A job only moves forward. Its answer is fixed when it becomes answered, and is sent until the product has it.
const (
	taken     = "taken"
	written   = "written"
	answered  = "answered"
	delivered = "delivered"
)

// The reasons that a product is given, beside what is wrong with an offer.
const (
	busy       = "too many pages are waiting for the owner"
	unwritten  = "no page could be written for that"
	unshowable = "the page could not be shown to the owner"
	unreviewed = "the owner did not look at the page in time"
	reusedID   = "that id belongs to another job"
)

type job struct {
	row store.Job
	record
}

type record struct {
	// Sum is the offer's, and tells a repeat from another job with the same id.
	Sum      string        `json:"sum"`
	User     string        `json:"user"`
	Request  string        `json:"request,omitempty"`
	Occasion wire.Occasion `json:"occasion,omitzero"`
	// Brief is the occasion's words, with the job's numbers in them.
	Brief string `json:"brief,omitempty"`
	// Told is set once the product knows that the job is taken.
	Told bool `json:"told,omitempty"`
	// Tries counts the turns that have begun, but for those that met an outage.
	Tries   int                   `json:"tries,omitempty"`
	Page    instrument.Instrument `json:"page,omitzero"`
	Reused  int                   `json:"reused,omitempty"`
	Outcome wire.Outcome          `json:"outcome"`
	Reason  string                `json:"reason,omitempty"`
}

func (o offer) sum() string {
	encoded, _ := json.Marshal(o)
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

// read returns what is kept of an offer. occasions are its product's.
//
// Nobody here can tell whether an occasion has really come. So a claim gets a product no words
// past the owner: a job that brings any is never automatic.
func (o offer) read(occasions []wire.Occasion, redactor *redact.Redactor) (r record, err error) {
	r = record{Sum: o.sum(), Outcome: wire.Writing}
	if o.User == "" || len(o.User) > maxID || strings.ContainsFunc(string(o.User), func(r rune) bool { return r <= ' ' || r > '~' }) {
		return r, fmt.Errorf("user must be 1 to %d printable ASCII characters, with no space", maxID)
	}
	r.User = string(o.User)
	if r.Request = o.Request; len(r.Request) <= wire.MaxAsked {
		// Redaction goes by lines, and must also see what only tidying joins.
		r.Request, _ = redactor.String(r.Request)
		r.Request, _ = redactor.String(oneLine(r.Request))
	}
	at := slices.IndexFunc(occasions, func(named wire.Occasion) bool { return named.Name == o.Occasion })
	switch {
	case len(r.Request) > wire.MaxAsked:
		r.Request = ""
		return r, fmt.Errorf("request is over %d bytes", wire.MaxAsked)
	case o.misread != nil:
		return r, o.misread
	case r.Request != "":
		return r, nil
	case at < 0:
		return r, errors.New("it has neither a request nor an occasion that the owner has named")
	}
	r.Occasion = occasions[at]
	r.Brief, err = fillIn(r.Occasion.Words, o.Numbers)
	return r, err
}

// oneLine leaves out what a model can read and the owner cannot see.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !manifests.IsLine(string(r)) || unicode.In(r, unicode.Cf, unicode.Co, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, strings.Join(strings.Fields(text), " "))
}

// fillIn puts a number in place of each {name} that the owner has written. The others are not used.
func fillIn(words string, numbers map[string]float64) (_ string, err error) {
	return wire.Blanks().ReplaceAllStringFunc(words, func(blank string) string {
		name := strings.Trim(blank, "{}")
		number, given := numbers[name]
		if !given || math.Abs(number) >= 1e15 {
			err = fmt.Errorf("that occasion needs numbers.%s, with up to 15 digits before its point", name)
		}
		return strconv.FormatFloat(math.Round(number*1e6)/1e6, 'f', -1, 64)
	}), err
}

func (j job) answer() answer {
	switch j.Outcome {
	case wire.Approved, wire.Automatic:
		return answer{Status: "done", User: j.User, Page: j.Page.Page}
	case wire.Rejected:
		return answer{Status: "rejected", User: j.User}
	case wire.NoPage:
		return answer{Status: "failed", User: j.User, Reason: j.Reason}
	}
	return answer{Status: "taken", User: j.User}
}

func (j job) shown() wire.Job {
	return wire.Job{Number: j.row.Number, Product: j.row.Product, Taken: j.row.Taken, User: j.User, Request: j.Request, Occasion: j.Occasion,
		Title: j.Page.Draft.Title, Preview: j.Page.Preview, Reused: j.Reused, Outcome: j.Outcome, Reason: j.Reason}
}

func (in *Intake) jobs(ctx context.Context, like store.Job, most int) ([]job, error) {
	rows, err := in.Store.Jobs(ctx, like, most)
	jobs := make([]job, len(rows))
	for i, row := range rows {
		jobs[i].row = row
		err = errors.Join(err, json.Unmarshal(row.Record, &jobs[i].record))
	}
	return jobs, err
}

// move saves a job at a stage. It is refused if the job has moved since it was read, so no job gets two answers.
func (in *Intake) move(ctx context.Context, j job, stage string) (err error) {
	from := j.row.Stage
	if j.row.Record, err = json.Marshal(j.record); err != nil {
		return err
	}
	j.row.Stage = stage
	moved, err := in.Store.MoveJob(ctx, j.row, from)
	if err != nil {
		return fmt.Errorf("job %d cannot be saved (%w); check that the disk has room", j.row.Number, err)
	} else if !moved {
		return errDecided(j.row.Number)
	}
	return nil
}

func errDecided(number int) error {
	return wire.Errorf(wire.Refused, `job %d is not waiting for that; "aromba intake review" says what became of it`, number)
}

func (in *Intake) fail(ctx context.Context, j job, reason string) error {
	j.Outcome, j.Reason = wire.NoPage, reason
	return in.move(ctx, j, answered)
}
