package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"aromba/internal/relay/telegram"
	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
	"aromba/worker/store"
)

func init() {
	benchmarks = append(benchmarks,
		benchmark{"turn", "ms", func() (float64, float64, error) { return onInstance(inMemory, turn) }},
		benchmark{"turn/10000-messages", "ms", func() (float64, float64, error) { return onInstance(inMemory, turnAfterLongTalk) }},
		benchmark{"turn-disk", "ms", func() (float64, float64, error) { return onInstance(onDisk, turn) }})
	benchmarks = append(benchmarks,
		together(idlePaired, benchmark{name: "idle/paired", unit: "MiB"}, benchmark{name: "idle/paired-anonymous", unit: "MiB"})...)
}

const turnAnswer = "The disk has **room**."

// diskModel calls one tool, and answers if that has worked.
func diskModel() *testbed.Model {
	return testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		if role, content := request.Last(); role == "user" {
			return testbed.Calls("system_disk", "{}")
		} else if !strings.Contains(content, "% full") {
			return testbed.Says(content)
		}
		return testbed.Says(turnAnswer)
	})
}

// A phone is one person's chat with a bot of their own.
type phone struct {
	telegram *faketelegram.Server
	owner    faketelegram.User
	chat     *faketelegram.Chat
}

func newPhone() (p phone, err error) {
	if p.telegram, err = faketelegram.Start(""); err == nil {
		p.owner = p.telegram.User("Ada")
		p.chat = p.telegram.Private(p.owner)
	}
	return p, err
}

// pair pairs a running instance by its own relay, and gives it a model.
func (p phone) pair(instance *testbed.Instance, model *testbed.Model) error {
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	_, err := instance.Pair(ctx, p.chat, p.owner, p.telegram.Token, "--telegram", "--telegram-url", p.telegram.URL)
	return errors.Join(err, instance.Command("key", "--url", model.URL).Run())
}

func (p phone) say(text, want string) error {
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	_, err := p.chat.AwaitBot(ctx, p.chat.Say(p.owner, text).ID, faketelegram.Says(want))
	return err
}

// ask times a question, from Telegram's having it until Telegram has the answer.
func (p phone) ask() (time.Duration, error) {
	time.Sleep(10 * time.Millisecond) // for what follows the last answer, as between a person's questions
	return median(1, func() error { return p.say("How is the disk?", "The disk has") })
}

// turn is timed once the history is as long as it gets. The baseline is a bot with no tool, store or
// sandbox, which sends the model the same bytes.
func turn(instance *testbed.Instance) (ours, peer float64, err error) {
	model := diskModel()
	defer model.Close()
	owners, ownersError := newPhone()
	bare, bareError := newPhone()
	if err := errors.Join(ownersError, bareError, instance.Up()); err != nil {
		return 0, 0, err
	}
	defer owners.telegram.Close()
	defer bare.telegram.Close()
	err = owners.pair(instance, model)
	time.Sleep(firstRest)
	for turns := 0; err == nil && turns < 100; turns++ {
		_, err = owners.ask()
	}
	if err != nil {
		return 0, 0, err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	requests := model.Requests()
	go bareBot(ctx, bare, model.URL, requests[len(requests)-2:])
	return inTurns(301, owners.ask, bare.ask)
}

// turnAfterLongTalk is turn with 16,000 messages in the database, of which its own turns leave over 10,000.
func turnAfterLongTalk(instance *testbed.Instance) (ours, peer float64, err error) {
	if err := errors.Join(instance.Up(), instance.Stop(syscall.SIGTERM)); err != nil {
		return 0, 0, err
	}
	database, err := store.Open(instance.Home.WorkerDatabase())
	if err != nil {
		return 0, 0, err
	}
	const step = `{"role":"assistant","content":"","tool_calls":[{"id":"c","type":"function","function":{"name":"system_disk","arguments":"{}"}}]},` +
		`{"role":"tool","content":"/ is 41% full","tool_call_id":"c"},`
	for range 1000 {
		database.AddTurn([]byte(`[{"role":"user","content":"How is the disk?"},` + strings.Repeat(step, 7) + `{"role":"assistant","content":"It has room."}]`))
		database.Save()
	}
	if err := database.Close(); err != nil {
		return 0, 0, err
	}
	return turn(instance)
}

// idlePaired sums the PSS of Warden, Worker and relay, at rest after many turns and a card, with no
// watcher on. The second figure leaves out the programs' own pages, most of which are let go at rest.
func idlePaired(instance *testbed.Instance) ([]pair, error) {
	model := diskModel()
	defer model.Close()
	owners, err := newPhone()
	if err != nil {
		return nil, err
	}
	defer owners.telegram.Close()
	if err = instance.Up(); err == nil {
		err = owners.pair(instance, model)
	}
	for turns := 0; err == nil && turns < 100; turns++ {
		_, err = owners.ask()
	}
	if err := errors.Join(err, owners.say("/fence /srv/bench", "Fence /srv/bench?"), instance.Command("skill", "off", "system").Run()); err != nil {
		return nil, err
	}
	time.Sleep(time.Minute)
	var all, programs float64
	for _, process := range []int{instance.Warden(), instance.Worker(), instance.Relay()} {
		kibibytes, err := strconv.Atoi(testbed.ProcessField(process, "smaps_rollup", "Pss"))
		ofFiles, filesError := strconv.Atoi(testbed.ProcessField(process, "smaps_rollup", "Pss_File"))
		if err := errors.Join(err, filesError); err != nil {
			return nil, fmt.Errorf("process %d has gone: %w", process, err)
		}
		all, programs = all+float64(kibibytes)/1024, programs+float64(ofFiles)/1024
	}
	return []pair{{all}, {all - programs}}, nil
}

func bareBot(ctx context.Context, p phone, model string, requests []testbed.ModelRequest) {
	client, err := telegram.NewClient(p.telegram.URL, p.telegram.Token, nil)
	for offset := int64(0); err == nil; {
		var updates []telegram.Update
		updates, err = client.GetUpdates(ctx, offset, time.Minute)
		for _, update := range updates {
			for _, request := range requests {
				if response, err := http.Post(model+"/v1/chat/completions", "application/json", strings.NewReader(request.Body)); err == nil {
					io.Copy(io.Discard, response.Body)
					response.Body.Close()
				}
			}
			offset = update.ID + 1
			_, err = client.SendMessage(ctx, telegram.Place{Chat: update.Chat}, telegram.Message{Formatted: telegram.Plain(turnAnswer)})
		}
	}
}
