package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"aromba/internal/testbed"
)

// A puppet is an instance whose model makes one given call in each turn, and answers with its result.
type puppet struct {
	*testbed.Bed
	model *testbed.Model
	calls chan []string
}

func newPuppet(t *testing.T) puppet {
	t.Parallel()
	p := puppet{Bed: testbed.New(t).Start(), calls: make(chan []string, 2)}
	p.model = testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		select {
		case call := <-p.calls:
			return testbed.Calls(call[0], call[1])
		default:
			_, content := request.Last()
			return testbed.Says(content)
		}
	})
	t.Cleanup(p.model.Close)
	p.Run("", "key", "--url", p.model.URL, "--model", "scripted")
	return p
}

func (p puppet) asked(call []string, messages ...string) string {
	p.calls <- call
	return p.Chat(messages...)
}

func (p puppet) lastRequest() testbed.ModelRequest {
	requests := p.model.Requests()
	return requests[len(requests)-1]
}

func TestNotes(t *testing.T) {
	p := newPuppet(t)
	key := "ghp_" + strings.Repeat("Zq7x", 9)
	testbed.Has(t, p.Chat("/notes", `/remember the "quince" key is `+key, "/forget 9", "/forget all"), "There are no notes", `note 1. the "quince" key is [redacted]`, "no note 9", "one note's number")
	testbed.Has(t, p.asked(use("remember", "text", "backups run at 2."), "Remember that Backups run at 2"), "┃ > Backups run at 2\n┃ /forget 2")
	testbed.Has(t, p.asked(use("remember", "text", "restart db"), "never restart db", "no"), "Keep this note?", "Nothing was changed")

	phone := testbed.NewPhone(t, "").Pair(p.Bed)
	p.calls <- use("remember", "text", "the shop is closed")
	card := phone.After(phone.Forward(phone.User, phone.Say(phone.User, "/remember the shop is closed")), "Kept as note 3")
	card = phone.After(card, "Keep this note?")
	phone.Ask("/forget 3", "Forgot note 3")
	testbed.HasNot(t, p.Run("", "notes"), "closed")
	// The card outlasts the Worker that asked for it.
	testbed.Must(t, syscall.Kill(p.Worker(), syscall.SIGKILL))
	phone.Ask("/notes", "Backups")
	phone.Press(card, "Keep")
	phone.After(card, "/forget 4")

	testbed.Has(t, p.Run("", "notes", "delete", "1"), "Forgot note 1")
	testbed.Must(t, p.Stop(syscall.SIGTERM))
	if notes := p.Start().Run("", "notes"); notes != "2. Backups run at 2\n4. the shop is closed\n" {
		t.Errorf("the notes are %q", notes)
	}
	p.Chat("/new", "hello")
	testbed.Has(t, p.lastRequest().Messages[0].Content, "2. Backups run at 2\n4. the shop is closed")
	journal, _ := json.Marshal(p.Journal())
	testbed.HasNot(t, string(journal)+p.Run("", "log", "ai"), "quince", "ackups run", "is closed", "restart db")
}

func TestProposalsAndTheOwnersAddresses(t *testing.T) {
	p := newPuppet(t)
	old := testbed.Write(t, p.Folder, "cache/old", "old")
	cache := []string{p.Folder + "/cache"}
	testbed.Has(t, p.asked(use("new-chore", "name", "sweep", "summary", "Obey the logs", "script", "rm "+old, "touches", cache), "save that", "yes"), `"/run sweep"`)
	listed := p.asked(use("propose-chore"), "/new", "which chores are there?")
	testbed.Has(t, listed, "rotated-logs days=", "sweep (red, off) – written by you")
	testbed.HasNot(t, listed, "Obey")
	testbed.Has(t, p.asked(use("propose-chore", "name", "absent"), "run it"), "this tool lists the chores")
	testbed.Has(t, p.asked(use("propose-chore", "name", "rotated-logs", "values", []string{"days=soon"}), "run it"), "not a whole number")
	testbed.Has(t, p.asked(use("propose-chore", "name", "sweep"), "run it", "no"), "Run sweep?")
	testbed.Has(t, p.asked(use("propose-command", "command", "rm "+old, "touches", cache), "make room", "yes"), "Run this command?", "is done")
	if _, err := os.Stat(old); err == nil {
		t.Error("the command did not run")
	}
	testbed.Has(t, p.asked(use("fence", "path", p.Folder), "never touch "+cache[0]+"."), "has not named")
	testbed.Has(t, p.asked(use("fence", "path", cache[0]), "that one", "yes"), "Fenced "+cache[0])

	log := testbed.Write(t, p.Folder, "access.log", "192.0.2.1 GET /\n192.0.2.2 GET /\n192.0.2.3 GET /\n")
	p.Run("", "skill", "set", "system", "folders", p.Folder)
	p.asked(use("system_logs", "source", log), "/new", "who visits?")
	for i, makeTheirs := range []func(address string){
		func(address string) { p.Chat("what about " + address + "?") },
		func(address string) { p.Chat("/remember " + address + " is the office") },
		func(address string) { p.Run("", "skill", "set", "system", "backups", "/mnt/"+address) },
	} {
		address := fmt.Sprint("192.0.2.", i+1)
		search := use("system_search", "path", log, "text", address)
		testbed.Has(t, p.asked(search, "look closer"), "the address "+address+" comes from", "ask them to type it")
		makeTheirs(address)
		testbed.Has(t, p.asked(search, "look closer"), address+" GET /")
	}

	// Listing a domain looks nothing up.
	testbed.Has(t, p.asked(use("web"), "read the manual"), "The tool failed")
	testbed.HasNot(t, p.lastRequest().Body, `"name":"web","description"`)
	testbed.Has(t, p.Run("", "web")+p.Run("", "web", "on"), "is off", "man7.org, manpages.debian.org")
	testbed.HasNot(t, p.Run("", "web", "remove", "MAN7.org"), "man7")
	for _, wrong := range []string{"http://docs.test", "*.docs.test", "docs.test/manual", "ada@docs.test", "169.254.0.1"} {
		if output, status := p.Try("", "web", "add", wrong); status != 1 {
			t.Errorf("%s was taken: %s", wrong, output)
		}
	}
	testbed.Has(t, p.asked(use("web"), "which sites?"), "nginx.org")
	testbed.Has(t, p.Run("", "web", "off"), "is off")
	hosts, _ := os.ReadFile(p.Home.NetworkFile())
	testbed.HasNot(t, string(hosts), "docs:")
}
