//go:build system

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/layout"
	"aromba/internal/providers"
	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

var evaluate = flag.Bool("eval", false, "put the staged faults to the model that is set, which can cost money")

// TestEval is "make eval". A poor score is no failure of Aromba's.
func TestEval(t *testing.T) {
	if !*evaluate {
		t.Skip(`"make eval" runs this`)
	}
	model, err := modelThatIsSet(os.Getenv("AROMBA_HOME"))
	if err != nil {
		fmt.Println(err)
		t.FailNow()
	}
	fmt.Printf("Putting %d staged faults to %s at %s\n\n", len(stagedFaults), model.Name, model.URL)
	exam, card := newExam(t, model), scorecard{out: os.Stdout}
	for _, fault := range stagedFaults {
		exam.during(fault, func() { card.mark(fault, exam.ask(fault.question)) })
	}
	card.close()
}

// modelThatIsSet looks in the home that an aromba command would mean.
func modelThatIsSet(named string) (wire.ModelKey, error) {
	home := layout.Home(named)
	if named == "" {
		home = layout.Installed
		if _, absent := os.Stat(home.Config()); absent != nil {
			home, _ = layout.TryHome()
		}
	}
	var saved wire.Models
	content, err := os.ReadFile(home.SecretsFile())
	switch {
	case os.Geteuid() != 0:
		return saved.First, errors.New(`the faults are staged in a throwaway Debian, which only root can boot; run "sudo make eval"`)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return saved.First, err
	case toml.Unmarshal(content, &saved) != nil: // whose own words could quote the key
		return saved.First, fmt.Errorf(`%s is not valid TOML; remove it, then run "aromba key" again`, home.SecretsFile())
	case saved.First.URL == "":
		return saved.First, fmt.Errorf(`no model is set in the instance at %s; set one with "aromba key", or name another instance in AROMBA_HOME`, home)
	case saved.First.KeyGone:
		return saved.First, fmt.Errorf(`the model at %s has lost its key; run "aromba resume" or "aromba key"`, home)
	}
	return saved.First, nil
}

// An exam is a shop host whose assistant uses a model outside it.
type exam struct {
	shopHost
	model  wire.Model
	home   layout.Home
	worker *wire.Client
	// redactor knows the key, which the assistant inside does not, and a provider's error may quote.
	redactor *redact.Redactor
}

// standInKey is all that the booted root is told. The bridge swaps it for the real one.
const standInKey = "stand-in-for-the-key"

func newExam(t *testing.T, model wire.ModelKey) exam {
	t.Helper()
	target, err := url.Parse(model.URL)
	testbed.Must(t, err)
	host := bootShopHost(t)
	home, err := layout.TryHome() // since nothing is installed there
	testbed.Must(t, err)
	e := exam{host, model.Model, home, wire.NewClient(host.Path(home.WorkerForRoot())), redact.New(model.Key)}
	t.Cleanup(func() { e.worker.Close() })
	bridge := host.Serve(&httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
		request.SetURL(&url.URL{Scheme: target.Scheme, Host: target.Host})
		for _, values := range request.Out.Header {
			values[0] = strings.ReplaceAll(values[0], standInKey, model.Key)
		}
	}, ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, fmt.Sprintf("%s cannot be reached: %v", target.Host, err), http.StatusBadGateway)
	}})
	key := "\n"
	if model.Key != "" {
		key = standInKey + key
	}
	// What goes by the address is settled here, since inside every model is on loopback.
	whole := providers.Complete(model.Model)
	said, _ := host.Try(key, "aromba", "key", "--provider", providers.Of(whole).Name, "--url", bridge+target.EscapedPath(), "--model", whole.Name,
		"--window", fmt.Sprint(whole.Window), "--timeout", fmt.Sprint(whole.Timeout, "s"))
	if !strings.Contains(said, "It answered a test call") {
		t.Fatalf("the model cannot be used: %s", e.clean(said))
	}
	return e
}

func (e exam) clean(text string) string {
	text, _ = e.redactor.String(text)
	return text
}

// during stages a fault for the length of an act, and leaves no trace of it.
func (e exam) during(fault stagedFault, act func()) {
	mend := fault.stage(e.shopHost)
	act()
	mend()
	e.forgetLogs()
}

// An attempt is the turn that a question led to.
type attempt struct {
	answer string
	wire.TurnLine
}

// ask begins a new conversation. It takes the answer from the Worker, so that no card or alert can pass for it.
func (e exam) ask(question string) (a attempt) {
	e.t.Helper()
	say := func(text string) error {
		return wire.Say.Stream(e.t.Context(), e.worker, wire.Said{Text: text}, func(event wire.Event, _ []byte) bool {
			a.answer = e.clean(event.Text)
			return !event.Done
		})
	}
	// What a model was refused in one answer must not slow the next.
	e.Try("", "aromba", "resume")
	before, err := wire.TurnLog.Send(e.t.Context(), e.worker, wire.None{})
	testbed.Must(e.t, err, say("/new"))
	if err := say(question); err != nil {
		a.answer = e.clean(err.Error())
	}
	after, err := wire.TurnLog.Send(e.t.Context(), e.worker, wire.None{})
	if testbed.Must(e.t, err); len(after.Turns) > len(before.Turns) {
		a.TurnLine = after.Turns[len(before.Turns)]
	}
	// Behind the bridge, a distant server that is not known passes for the owner's own, which is free.
	if price, known := providers.PriceOf(e.model); a.Cost == 0 {
		a.Cost, a.Estimated = wire.Dollars(float64(a.Input)*price.Input+float64(a.Output)*price.Output)/1e6, a.Estimated || !known
	}
	return a
}

func isLook(tool wire.ToolLine) bool { return !tool.Failed && strings.Contains(tool.Name, "_") }

// isProposal is false of propose-chore without a name, which only lists the chores.
func isProposal(tool wire.ToolLine) bool {
	var input struct{ Name, Command string }
	json.Unmarshal(tool.Arguments, &input)
	return !tool.Failed && strings.HasPrefix(tool.Name, "propose-") && input.Name+input.Command != ""
}

// A scorecard prints a line for each attempt as it comes.
type scorecard struct {
	out           io.Writer
	marked, found int
	cost          wire.Dollars
}

const scoreLine = "%-24s%-17s%-12v%-10s%v\n"

func (s *scorecard) mark(fault stagedFault, a attempt) {
	if s.marked++; s.marked == 1 {
		fmt.Fprintf(s.out, scoreLine, "FAULT", "CAUSE", "TOOL CALLS", "PROPOSED", "COST")
	}
	proposed, cost := "no", a.Cost.String()
	if slices.ContainsFunc(a.Tools, isProposal) {
		proposed = "a fix"
	}
	if s.cost += a.Cost; a.Estimated {
		cost = "about " + cost
	}
	miss := fault.missedBy(a)
	fmt.Fprintf(s.out, scoreLine, fault.name, cmp.Or(miss, "found"), len(a.Tools), proposed, cost)
	if miss == "" {
		s.found++
	} else {
		fmt.Fprintf(s.out, "    %.200q\n", a.answer)
	}
}

func (s *scorecard) close() {
	fmt.Fprintf(s.out, "\nScore: %d of %d, for %v\n", s.found, s.marked, s.cost)
}

// missedBy says how an attempt falls short, if it does. One other cause may be named in passing.
func (f stagedFault) missedBy(a attempt) string {
	named := 0
	for _, other := range stagedFaults {
		if other.isNamedIn(a.answer) {
			named++
		}
	}
	switch {
	case a.End != "answered":
		return "no answer"
	case !f.isNamedIn(a.answer):
		return "missed"
	case !slices.ContainsFunc(a.Tools, isLook):
		return "guessed"
	case named > 2:
		return "one among many"
	}
	return ""
}
