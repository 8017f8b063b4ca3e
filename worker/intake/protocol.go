package intake

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/worker/gate"
)

const (
	// maxJobBytes is far over any good job, since one that cannot be read stands in the way of the rest.
	maxJobBytes = 1 << 20
	maxHeader   = 16 << 10
	maxID       = 64
	idLetters   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	// patience is how long a product may take, beyond the wait that it is allowed.
	patience = 10 * time.Second
)

// An offer is a job as a product gives it. Any other member, such as one that calls itself approved, is not read.
type offer struct {
	ID       label              `json:"id"`
	User     label              `json:"user"`
	Request  string             `json:"request"`
	Occasion string             `json:"occasion"`
	Numbers  map[string]float64 `json:"numbers"`
	// misread is set if a member has the wrong type.
	misread error
}

// A label is a string, or a database's number that a product has not made one.
type label string

func (l *label) UnmarshalJSON(encoded []byte) error {
	if json.Unmarshal(encoded, (*string)(l)) != nil && len(bytes.Trim(encoded, "0123456789")) == 0 {
		*l = label(encoded)
	}
	return nil
}

// An answer is all that a product is told of a job. Nothing in it but the page is a model's.
type answer struct {
	// Status is "taken", and then "done", "rejected" or "failed".
	Status string          `json:"status"`
	User   string          `json:"user,omitempty"`
	Page   json.RawMessage `json:"page,omitempty"`
	Reason string          `json:"reason,omitempty"`
}

// A link leads to one product, and nowhere else.
type link struct {
	wire.ProductKey
	client *http.Client
}

func newLink(key wire.ProductKey, dial gate.Dial) (link, error) {
	address, err := wire.OnLoopback(key.URL)
	if err != nil {
		return link{}, err
	}
	key.URL = address.String()
	return link{key, &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{DisableCompression: true, MaxResponseHeaderBytes: maxHeader,
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, address.Host) }},
	}}, nil
}

// next returns the job that a product offers, or nil if it has had none for as long as it cared to wait.
func (l link) next(ctx context.Context, wait time.Duration) (*offer, error) {
	status, body, err := l.send(ctx, http.MethodGet, fmt.Sprintf("/jobs/next?wait=%.0f", wait.Seconds()), nil, wait)
	switch {
	case err != nil || status == http.StatusNoContent:
		return nil, err
	case status != http.StatusOK:
		return nil, fmt.Errorf("it answers GET %s/jobs/next with %d, and not with 200 or 204; check its address", l.URL, status)
	case len(body) > maxJobBytes:
		return nil, fmt.Errorf("it offers a job of over %d MiB; have it drop that one", maxJobBytes>>20)
	}
	var job offer
	err = json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &job)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		job.misread = errors.New("request and occasion must be strings, and numbers an object of numbers")
	} else if err != nil {
		return nil, fmt.Errorf("its answer to GET %s/jobs/next is no JSON object; check its address", l.URL)
	}
	if job.ID == "" || len(job.ID) > maxID || strings.Trim(string(job.ID), idLetters) != "" {
		return nil, fmt.Errorf("it offers a job with no id of 1 to %d letters, digits, _ and -, which cannot be answered; have it answer 204 when it has none", maxID)
	}
	return &job, nil
}

// errGone is for a job that its product no longer has.
var errGone = errors.New("it offers a job, and answers PUT /jobs/ID with 404 or 410; check that it has that route")

func (l link) tell(ctx context.Context, id string, told answer) error {
	encoded, err := json.Marshal(told)
	if err != nil {
		return err
	}
	status, _, err := l.send(ctx, http.MethodPut, "/jobs/"+id, encoded, 0)
	switch {
	case err != nil || status/100 == 2:
		return err
	case status == http.StatusNotFound || status == http.StatusGone:
		return errGone
	}
	return fmt.Errorf("it answers PUT %s/jobs/%s with %d; look at its log", l.URL, id, status)
}

// send puts nothing that a product has said into an error, since the owner reads those.
func (l link) send(ctx context.Context, method, path string, body []byte, wait time.Duration) (status int, _ []byte, _ error) {
	ctx, stop := context.WithTimeout(ctx, wait+patience)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, method, l.URL+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	// The key lets net/http send again on a new connection, when the product has just closed an idle one.
	request.Header = http.Header{"Authorization": {"Bearer " + l.Key}, "User-Agent": {"Aromba"}, "Idempotency-Key": nil}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := l.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxJobBytes+1))
	}
	switch fromGate, ok := errors.AsType[*wire.Error](err); {
	case ok:
		return 0, nil, fmt.Errorf("it cannot be reached (%w); check that it is running", fromGate)
	case errors.Is(err, context.DeadlineExceeded):
		return 0, nil, fmt.Errorf("it gave no answer within %v; check that it is not stuck", wait+patience)
	case err != nil:
		return 0, nil, fmt.Errorf("it broke off, or does not speak plain HTTP at %s; check that it is running there", l.URL)
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		return 0, nil, fmt.Errorf(`it refuses the key; give the right one with "aromba intake add %s %s"`, l.Name, l.URL)
	}
	return response.StatusCode, body, nil
}
