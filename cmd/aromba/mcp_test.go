package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

// An mcpClient is the official client, connected to "aromba mcp".
type mcpClient struct {
	*mcp.ClientSession
	t *testing.T
}

// names lists the tools, each of which must be marked as read-only.
func (c mcpClient) names() (names string) {
	c.t.Helper()
	for tool, err := range c.Tools(c.t.Context(), nil) {
		testbed.Must(c.t, err)
		if names += " " + tool.Name + " "; !tool.Annotations.ReadOnlyHint || tool.Description == "" || tool.InputSchema == nil {
			c.t.Errorf("%s is listed as %+v", tool.Name, tool)
		}
	}
	return names
}

// call returns the structured content of a result that is labelled, fails as expected, and has the words.
func (c mcpClient) call(name string, input any, fails bool, words ...string) any {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Arguments: input})
	testbed.Must(c.t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError != fails || !strings.HasPrefix(text, "<data-") || result.Meta["aromba/untrusted"] != true {
		c.t.Errorf("%s gave %+v: %s", name, result, text)
	}
	whole, _ := json.Marshal(result)
	testbed.Has(c.t, text, words...)
	testbed.HasNot(c.t, string(whole), "hunter2")
	return result.StructuredContent
}

func TestMCP(t *testing.T) {
	bed := testbed.New(t)
	log := testbed.Write(t, bed.Folder, "logs/app.log", "login with password=hunter2\nall is well\n")
	outside := testbed.Write(t, bed.Folder, "other.log", "outside\n")
	testbed.Must(t, testbed.AddSkill(bed.Release, "served", fmt.Sprintf("[permissions]\nreads = [%q]\n[limits]\ntime = \"5m\"", bed.Folder+"/logs"), "internal/testbed/testdata/served"))
	if output, status := bed.Try("", "mcp"); status != 1 || !strings.Contains(output, `start it with "aromba up`) {
		t.Errorf("with no instance it ended with %d: %s", status, output)
	}
	bed.Start().Run("", "skill", "set", "system", "folders", bed.Folder)
	// The client ends the session at any output that is not the protocol's.
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: bed.Command("mcp")}, nil)
	testbed.Must(t, err)
	defer func() { testbed.Must(t, session.Close()) }()
	client, at := mcpClient{session, t}, func(path string) any { return map[string]string{"path": path} }
	journaled := func(actor, action, subject, result string) (count int) {
		return len(slices.DeleteFunc(bed.Journal(), func(line wire.JournalLine) bool {
			return line.Actor != actor || line.Action != action || line.Subject != subject || result != "" && string(line.Result) != result
		}))
	}

	testbed.Has(t, client.names(), " system_disk ", " system_logs ", " served_count_words ")
	testbed.HasNot(t, client.names(), "served_watch", "system_show ")
	client.call("system_logs", map[string]string{"source": log}, false, "password=[redacted]", "all is well")
	testbed.Has(t, fmt.Sprint(client.call("served_count_words", at(log), false, `"lines":2`)), "key:[password=[redacted]]", "lines:2")
	if data := client.call("served_primes", nil, false, "[2,3]", "few are left"); data != nil {
		t.Errorf("a list was passed as structured content: %v", data)
	}

	client.call("served_count_words", at(outside), true, fmt.Sprintf("reads = [%q]", outside))
	client.call("served_count_words", map[string]int{"path": 7}, true, "does not fit")
	client.call("served_count_words", []int{1}, true, "JSON object")
	for _, name := range []string{"served_watch", "served_", "nobody_disk", "card.answer", ""} {
		client.call(name, nil, true, "there is no tool named")
	}
	if journaled("skill:served", "scan", log, "ok") != 1 || journaled("skill:served", "scan", outside, "refused") != 1 || journaled("worker", "tool", "served count_words", "ok") != 1 {
		t.Errorf("the journal is:\n%s", bed.Run("", "log"))
	}

	// The skill's own limit is longer than the wait for these calls to end.
	ctx, cancel := context.WithCancel(t.Context())
	var waiting sync.WaitGroup
	waiting.Go(func() { session.CallTool(ctx, &mcp.CallToolParams{Name: "served_wait", Arguments: at(log)}) })
	testbed.Await(t, "the call has begun", func() bool { return journaled("skill:served", "stat", log, "ok") == 1 })
	cancel()
	waiting.Wait()
	testbed.Await(t, "the call has stopped", func() bool { return journaled("worker", "tool", "served wait", "") == 1 })

	bed.Run("", "skill", "off", "served")
	testbed.HasNot(t, client.names(), "served")
	client.call("served_primes", nil, true, "is off")
	bed.Run("", "skill", "on", "served")
	testbed.Has(t, client.names(), "served_primes")

	testbed.Write(t, bed.Folder, "notes/SKILL.md", "---\nname: notes\ndescription: How to read the log\n---\nLook at the quince first.\n")
	bed.Run("4711\n4711\n", "pin")
	bed.Run("4711\n", "skill", "install", bed.Folder+"/notes", "--yes")
	testbed.Has(t, client.names(), " notes_instructions ")
	client.call("notes_instructions", nil, false, "quince")
	bed.Run("4711\n", "skill", "remove", "notes", "--yes")
	testbed.HasNot(t, client.names(), "notes")

	if output, status := bed.Try("not JSON\n", "mcp"); status != 1 || !strings.Contains(output, "must send JSON-RPC") {
		t.Errorf("it ended with %d: %.200s", status, output)
	}

	testbed.Must(t, bed.Stop(syscall.SIGTERM))
	client.call("served_primes", nil, true, "it is not running")
	bed.Start()
	client.call("served_primes", nil, false, "[2,3]")
}

// It passes cli.maxMessage, cli.maxInput and cli.maxCalls.
func TestEdgesOfMCP(t *testing.T) {
	bed := testbed.New(t)
	log := testbed.Write(t, bed.Folder, "app.log", "")
	testbed.Must(t, testbed.AddSkill(bed.Release, "served", fmt.Sprintf("[permissions]\nreads = [%q]\n[limits]\ntime = \"5m\"", bed.Folder), "internal/testbed/testdata/served"))
	bed.Start()
	edge.Try(t, 1<<20, "up to 1 MiB", func(size int) error {
		const notice = `{"jsonrpc":"2.0","method":"notifications/%s"}` + "\n"
		said, _ := bed.Try(fmt.Sprintf(notice, edge.Letters(size-len(notice)+len("%s\n"))), "mcp")
		return edge.Says(said, "broke off")
	})
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: bed.Command("mcp")}, nil)
	testbed.Must(t, err)
	defer session.Close()
	ctx, cancel := context.WithCancel(t.Context())
	call := func(tool, path string) string {
		result, _ := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: map[string]string{"path": path}})
		encoded, _ := json.Marshal(result)
		return string(encoded)
	}
	edge.Try(t, 64<<10, "64 KiB; send less", func(size int) error {
		return edge.Says(call("served_none", edge.Letters(size-len(`{"path":""}`))), "over the limit")
	})
	var waiting sync.WaitGroup
	answers := make(chan string, 17)
	for range cap(answers) {
		waiting.Go(func() { answers <- call("served_wait", log) })
	}
	testbed.Has(t, <-answers, "16 calls are running already")
	cancel()
	waiting.Wait()
}
