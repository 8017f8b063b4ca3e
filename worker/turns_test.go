package worker

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/store"
)

type script = func(testbed.ModelRequest) map[string]any

// A talk is an instance on probation, with a hundred more skills than the release has, and a model whose script can be changed.
type talk struct {
	*testbed.Bed
	model  *testbed.Model
	worker *wire.Client

	mutex  sync.Mutex
	script script
	seen   int
}

func newTalk(t *testing.T) *talk {
	bed := testbed.New(t)
	k := &talk{Bed: bed, worker: wire.NewClient(bed.Home.WorkerForRoot())}
	for i := range 100 {
		name := fmt.Sprint("gauge-number-", i)
		testbed.Must(t, testbed.AddSkill(bed.Release, name, "", ""),
			testbed.AddScript(bed.Release, name, "level", fmt.Sprintf("# summary: Measures the %s\n# param: unit text cm\necho 7 $AROMBA_UNIT\n",
				map[bool]string{true: "rain barrels", false: "oil tank"}[i == 77])))
	}
	testbed.Must(t, bed.SettleWithProfile())
	state, err := os.ReadFile(bed.Home.WardenState())
	testbed.Must(t, err, os.WriteFile(bed.Home.WardenState(), append([]byte(`{"probation":true,`), state[1:]...), 0o600))
	k.model = testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		k.mutex.Lock()
		script := k.script
		k.mutex.Unlock()
		return script(request)
	})
	t.Cleanup(k.model.Close)
	bed.Start().Run("", "skill", "set", "system", "folders", bed.Folder)
	k.setModel()
	return k
}

func (k *talk) setModel(flags ...string) {
	k.Run("\n", append([]string{"key", "--url", k.model.URL, "--model", "scripted"}, flags...)...)
}

// follow gives the model a script, and begins a conversation.
func (k *talk) follow(t *testing.T, script script) {
	k.mutex.Lock()
	k.script = script
	k.mutex.Unlock()
	k.say(t, "/new")
	k.requests()
}

// requests returns those that have come since it was last called.
func (k *talk) requests() []testbed.ModelRequest {
	fresh := k.model.Requests()[k.seen:]
	k.seen += len(fresh)
	return fresh
}

func (k *talk) say(t *testing.T, text string) (answer string) {
	if err := wire.Say.Stream(t.Context(), k.worker, wire.Said{Text: text}, func(event wire.Event, _ []byte) bool {
		answer = event.Text
		return !event.Done
	}); err != nil {
		t.Errorf("%q has no answer: %v", text, err)
	}
	return answer
}

func (k *talk) restart(t *testing.T) { testbed.Must(t, k.Stop(syscall.SIGTERM), k.Up()) }

// inOrder gives the messages one by one, and then repeats the tools' latest result.
func inOrder(messages ...map[string]any) script {
	return func(request testbed.ModelRequest) (next map[string]any) {
		if len(messages) == 0 {
			_, content := request.Last()
			return testbed.Says("So: " + content)
		}
		next, messages = messages[0], messages[1:]
		return next
	}
}

func roles(request testbed.ModelRequest) string {
	var initials []byte
	for _, message := range request.Messages {
		initials = append(initials, message.Role[0])
	}
	return string(initials)
}

func wantRoles(t *testing.T, requests []testbed.ModelRequest, want string) {
	t.Helper()
	var got []string
	for _, request := range requests {
		got = append(got, roles(request))
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("the requests had the roles %q; want %q", got, want)
	}
}

func TestTurns(t *testing.T) {
	k := newTalk(t)
	for _, test := range []struct {
		name string
		run  func(*talk, *testing.T)
	}{
		{"the prompt is small and steady", (*talk).prompt},
		{"a tool is found and used", (*talk).onDemand},
		{"a model that errs is told", (*talk).errs},
		{"a model that goes on and on must answer", (*talk).endless},
		{"a turn that is cut short leaves a sound history", (*talk).cutShort},
		{"a small window is enough", (*talk).smallWindow},
		{"the log has no question or answer", (*talk).log},
		{"a turn that ends the Worker is logged", (*talk).killed},
		{"the model hears why probation allows no card", (*talk).probation},
		{"the cap holds", (*talk).cap},
		{"a free model answers at the cap", (*talk).free},
		{"a safety step ends a turn", (*talk).ladder},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(k, t) })
	}
}

func (k *talk) prompt(t *testing.T) {
	prefix := func(request testbed.ModelRequest) string {
		var raw struct {
			Tools    json.RawMessage
			Messages []json.RawMessage
		}
		testbed.Must(t, json.Unmarshal([]byte(request.Body), &raw))
		return string(raw.Tools) + string(raw.Messages[0])
	}
	k.follow(t, inOrder())
	k.Run("", "web", "on")
	k.say(t, "Why is the site slow? It was fine yesterday, and I have changed nothing that I know of.")
	k.say(t, "and the turnip?")
	k.Run("", "timezone", "Pacific/Kiritimati")
	k.restart(t)
	k.say(t, "and now?")
	k.say(t, "/new")

	// This is how a turn was stored before there was a log.
	testbed.Must(t, k.Stop(syscall.SIGTERM))
	database, err := store.Open(k.Home.WorkerDatabase())
	testbed.Must(t, err)
	database.AddTurn([]byte(`[{"role":"user","content":"of old"},{"role":"assistant","content":"","tool_calls":[{"id":"c","type":"function",` +
		`"function":{"name":"system_disk","arguments":"{}"},"extra_content":{"a":1}}]},{"role":"tool","content":"9%","tool_call_id":"c"},{"role":"assistant","content":"Fine."}]`))
	testbed.Must(t, database.Close(), k.Up())
	k.say(t, "and now?")

	requests := k.requests()
	wantRoles(t, requests, "su suau suauau suatau")
	testbed.Has(t, requests[0].Body, `"system_diagnose"`, `"system_logs"`, `"system_disk"`, `"web"`, "gauge-number-0_*", testbed.Profile+`\n</data-`)
	testbed.Has(t, requests[2].Messages[5].Content, "+14:00")
	testbed.HasNot(t, requests[3].Body, "turnip")
	if size := len(requests[0].Body); size > 6800 {
		t.Errorf("the first request has %d bytes: %s", size, requests[0].Body)
	}
	for i, request := range requests[1:] {
		if prefix(request) != prefix(requests[0]) || i < 2 && request.Messages[1] != requests[0].Messages[1] {
			t.Errorf("a later request begins otherwise: %s", request.Body)
		}
	}
	k.Run("", "web", "off")
	k.say(t, "and now?")
	testbed.HasNot(t, k.requests()[0].Body, `"web"`)
}

func (k *talk) onDemand(t *testing.T) {
	k.follow(t, inOrder(testbed.Calls("findTools", `{"query":"measure a barrel"}`, "findTools", `{"query":"zzz"}`),
		testbed.Calls("useTool", `{"name":"gauge-number-77_level","arguments":"{\"unit\":\"feet\"}"}`,
			"useTool", `{"name":"gauge-number-77_level","arguments":{"unit":"hands"}}`, "gauge-number-3_level", "{}")))
	k.say(t, "how much rain?")
	requests := k.requests()
	wantRoles(t, requests, "su suatt suattattt")
	for at, want := range map[int]string{3: "untrusted>\ngauge-number-77_level: Measures the rain barrels\n{", 4: "No tool fits", 6: "7 feet", 7: "7 hands", 8: "7 cm"} {
		testbed.Has(t, requests[2].Messages[at].Content, want)
	}
	testbed.Has(t, requests[2].Messages[3].Content, `"unit"`)
	testbed.HasNot(t, fmt.Sprint(requests[2].Tools), "gauge")
}

func (k *talk) errs(t *testing.T) {
	k.follow(t, inOrder(testbed.Calls("system_read", `{"path":`, "shell", "{}", "useTool", `{"name":"system_disk","arguments":"{]"}`),
		testbed.Says(" "), testbed.Calls("system_disk", "{}")))
	testbed.Has(t, k.say(t, "disk?"), "% full")
	requests := k.requests()
	wantRoles(t, requests, "su suattt suattt suatttat")
	for at, want := range map[int]string{3: "JSON", 4: "findTools", 5: "JSON"} {
		testbed.Has(t, requests[1].Messages[at].Content, "The tool failed", want)
	}
	k.follow(t, inOrder(testbed.Says(""), testbed.Says("")))
	testbed.Has(t, k.say(t, "disk?"), "empty answer twice")
}

// readsOn calls for a file's lines for as long as it has tools, each time from so much further on.
func readsOn(path string, stride int) script {
	from := 1
	return func(request testbed.ModelRequest) map[string]any {
		if len(request.Tools) == 0 {
			return testbed.Says("At best: " + request.Messages[1].Content)
		}
		from += stride
		return testbed.Calls("system_read", fmt.Sprintf(`{"path":%q,"from":%d}`, path, from))
	}
}

func (k *talk) endless(t *testing.T) {
	path := testbed.Write(t, k.Folder, "short.txt", strings.Repeat("parsnip\n", 20))
	k.follow(t, readsOn(path, 1))
	testbed.Has(t, k.say(t, "what grows?"), "At best: what grows?", "parsnip", "no more tools", "had to stop")
	if steps := len(k.requests()); steps != 12 {
		t.Errorf("it took %d steps", steps)
	}
	k.follow(t, readsOn(path, 0))
	testbed.Has(t, k.say(t, "what grows?"), "At best", "not made again")
	requests := k.requests()
	wantRoles(t, requests, "su suat suatat suatatat su")
	testbed.HasNot(t, requests[3].Messages[7].Content, "parsnip")
}

func (k *talk) cutShort(t *testing.T) {
	thinking := make(chan struct{})
	k.follow(t, func(request testbed.ModelRequest) map[string]any {
		if role, content := request.Last(); role == "user" && content == "well?" {
			return testbed.Says("Well.")
		} else if role == "user" {
			return testbed.Calls("system_disk", "{}")
		} else if strings.Contains(request.Body, "splurge") {
			return testbed.Fails(http.StatusPaymentRequired, "")
		}
		thinking <- struct{}{}
		<-request.Gone
		return testbed.Says("Too late.")
	})
	interrupt := func(command, want string) {
		answer := make(chan string)
		go func() { answer <- k.say(t, "ponder") }()
		select {
		case <-thinking:
		case early := <-answer:
			t.Fatalf("the turn ended by itself: %s", early)
		}
		testbed.Has(t, k.say(t, command), want)
		testbed.Has(t, <-answer, "was stopped")
	}
	testbed.Has(t, k.say(t, "/stop"), "No answer is under way")
	interrupt("/new", "new conversation")
	interrupt("/stop", "Stopped")
	testbed.Has(t, k.say(t, "splurge"), "out of credit")
	k.say(t, "well?")
	wantRoles(t, k.requests(), "su suat su suat suatau suatauat suatauatau")
}

func (k *talk) smallWindow(t *testing.T) {
	defer k.setModel()
	var log strings.Builder
	for line := range 3000 {
		fmt.Fprintf(&log, "line %d of a log that says much the same all day long\n", line)
	}
	path := testbed.Write(t, k.Folder, "long.txt", log.String())
	const most = 4096 * 3 // bytes, at a pessimist's three to the token
	// The second time, the owner has named too wide a window, and the provider must say so.
	for _, window := range []string{"4096", "32768"} {
		k.setModel("--window", window)
		reads, refusals := readsOn(path, 100), 0
		k.follow(t, func(request testbed.ModelRequest) map[string]any {
			if len(request.Body) > most {
				refusals++
				return testbed.Fails(http.StatusBadRequest, "the request exceeds the available context size")
			}
			return reads(request)
		})
		testbed.Has(t, k.say(t, "what does it say?"), "At best", "line 1100 of")
		testbed.Has(t, k.say(t, "and later?"), "At best", "line 2200 of")
		if (refusals > 0) != (window != "4096") {
			t.Errorf("with a window of %s, %d requests were too long", window, refusals)
		}
		if window == "4096" {
			testbed.Has(t, k.say(t, strings.Repeat("word ", 1500)), "too long for the model's window of 4096")
		}
	}
}

// log also reads what the cases before it have left.
func (k *talk) log(t *testing.T) {
	const question = "remember that the zeppelin flies on Mondays"
	k.follow(t, inOrder(testbed.Calls("remember", `{"text":"the zeppelin flies"}`, "findTools", `{"query":"zeppelin"}`, "zeppelin_flies", `{"a":"zeppelin"}`,
		"system_logs", `{"contains":"The zeppelin flies on Mondays"}`, "system_files", `{"path":"/srv/\u001b[2J\n\u009b\u202e┃"}`), testbed.Says("The aubergine agrees.")))
	k.say(t, question)
	k.say(t, "/forget 1")
	k.follow(t, inOrder(testbed.Says("Shall I look?"), testbed.Calls("system_logs", `{"contains":"the zeppelin flies on Mondays"}`), testbed.Says("Nothing.")))
	k.say(t, question)
	k.say(t, "go ahead")
	text, encoded := k.Run("", "log", "ai"), k.Run("", "log", "ai", "--json")
	testbed.Has(t, text, "scripted  steps: 12  $0.00  (answered)", "(stopped)", "(failed)", `gauge-number-77_level {"unit":"feet"}`,
		"remember (arguments not logged)", `system_files {"path":"/srv/\u001b[2J\n`, "The week's total is $0.00.")
	testbed.HasNot(t, text, "\x1b", "\u009b", "\u202e", "┃")
	testbed.HasNot(t, text+encoded, "zeppelin", "aubergine")
	var week wire.TurnWeek
	testbed.Must(t, json.Unmarshal([]byte(encoded), &week))
	if last := week.Turns[len(week.Turns)-3]; last.Steps != 2 || len(last.Tools) != 5 || last.Input == 0 {
		t.Errorf("the last turn is logged as %+v", last)
	}
}

func (k *talk) killed(t *testing.T) {
	k.follow(t, func(request testbed.ModelRequest) map[string]any {
		if role, _ := request.Last(); role == "user" {
			return testbed.Calls("system_files", `{"path":"/srv/last-words"}`)
		}
		k.Try("", "cost") // waits for the disk
		syscall.Kill(k.Worker(), syscall.SIGKILL)
		return testbed.Says("Too late.")
	})
	k.Chat("what is there?")
	log := k.Run("", "log", "ai")
	if testbed.Has(t, log, "(unfinished)\n    system_files {\"path\":\"/srv/last-words"); strings.Count(log, "unfinished") != 1 {
		t.Errorf("a turn that has ended is still unfinished:\n%s", log)
	}
}

func (k *talk) probation(t *testing.T) {
	k.follow(t, inOrder(testbed.Calls("propose-chore", `{"name":"rotated-logs"}`)))
	testbed.Has(t, k.say(t, "fix it"), "no card was sent", "on probation", "/run apt-cache", "aromba probation end")
}

func (k *talk) cap(t *testing.T) {
	// The owner's day must not end during the test.
	k.Run("", "timezone", testbed.Noon.String())
	k.follow(t, func(request testbed.ModelRequest) map[string]any {
		reply := testbed.Calls("system_read", fmt.Sprintf(`{"path":"/etc/passwd","from":%d}`, len(request.Messages)))
		reply["usage"] = map[string]any{"prompt_tokens": 10, "completion_tokens": 10, "cost": 0.4}
		return reply
	})
	want := func(requests int, question string, parts ...string) {
		t.Helper()
		testbed.Has(t, k.Chat(question), parts...)
		if got := len(k.requests()); got != requests {
			t.Errorf("%q took %d requests; want %d", question, got, requests)
		}
	}
	want(3, "go on", "daily cap of $1.00", "/cost 3")
	k.restart(t)
	want(0, "go on", "daily cap of $1.00")
	want(0, "/cost", "$1.20 today", "cap is $1.00")
	for _, bad := range []string{"0", "-1", "NaN", "1e9", "lots"} {
		testbed.Has(t, k.say(t, "/cost "+bad), "a number of dollars")
	}
	// The Worker can only ask.
	want(0, "/cost $2,50", "┃ Let the model cost up to $2.50 a day?")
	want(0, "go on", "daily cap of $1.00")
	testbed.Has(t, k.Run("", "cost", "--cap", "1.5"), "The daily cap is $1.50.")
	want(1, "go on", "daily cap of $1.50")
	testbed.Has(t, k.Chat("/cost 5", "yes"), "The daily cap is $5.00.")

	// With room to spend, nothing but a question does: not the receipt, a start or the watchers.
	want(0, "/receipt", "The model cost $")
	k.restart(t)
	want(0, "/check", "watchers")
	testbed.Has(t, k.Run("", "cost", "--json"), `"cap": 5`, `"today": 1.6`)
}

func (k *talk) free(t *testing.T) {
	defer k.setModel()
	k.Run("", "cost", "--cap", "1")
	defer k.Run("", "cost", "--cap", "5")
	k.follow(t, inOrder())
	k.setModel("--model", "gpt-6-luna")
	k.setModel("--second", "--provider", "llama.cpp")
	testbed.Has(t, k.say(t, "hello"), "So: hello")
	testbed.Has(t, k.requests()[0].Body, `"model":"scripted"`)
	testbed.Has(t, k.Run("", "log", "ai"), "gpt-6-luna  steps: 1", "(test call)")
}

// ladder has a second model to fall back on, from the case before it.
func (k *talk) ladder(t *testing.T) {
	want := func(requests int, words string) {
		t.Helper()
		testbed.Has(t, k.say(t, "look"), words)
		if got := len(k.requests()); got != requests {
			t.Errorf("it took %d requests to say %q; want %d", got, words, requests)
		}
	}
	k.follow(t, readsOn(testbed.Write(t, k.Folder, ".ssh/config", "Host *\n"), 1))
	want(3, "stopped, since Aromba is slowed")
	// This tool does not fail, and says what it could not check.
	k.follow(t, func(testbed.ModelRequest) map[string]any {
		return testbed.Calls("system_status", "{}", "system_diagnose", "{}")
	})
	want(1, "stopped, since Aromba is slowed")
	testbed.Has(t, k.Chat("/resume", "2"), "2 of 4: Freeze")
	want(0, "Aromba is frozen")
}
