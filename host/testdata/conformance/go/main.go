// This module and its two neighbours, in Rust and C, do the same things.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"aromba/sdk"
	"aromba/sdk/abi"
)

type (
	none  struct{}
	words struct {
		Text string `json:"text" help:"What to say, in any script"`
	}
	place struct {
		Path string `json:"path" help:"Where"`
	}
	everything struct {
		Type   string           `json:"type" enum:"size,age"`
		Count  int64            `json:"count"`
		Ratio  float64          `json:"ratio,omitempty"`
		Loud   bool             `json:"loud,omitempty"`
		Since  time.Time        `json:"since,omitzero"`
		Places []place          `json:"places,omitempty" help:"Places, in \"order\""`
		Limits map[string]int64 `json:"limits,omitempty"`
	}
	question struct {
		Request   string `json:"request"`
		Arguments string `json:"arguments"`
	}
	memory struct {
		Runs int `json:"runs"`
	}
)

// both is an answer with data and text.
type both struct {
	data any
	text string
}

func (b both) MarshalJSON() ([]byte, error) { return json.Marshal(b.data) }
func (b both) String() string               { return b.text }

var calls int

func init() {
	sdk.Tool("say", "Says", func(_ *sdk.Server, in words) (string, error) { return in.Text, nil })
	sdk.Tool("echo", "Echoes", func(_ *sdk.Server, in everything) (everything, error) { return in, nil })
	sdk.Tool("parse", "Parses", func(_ *sdk.Server, in words) ([]json.RawMessage, error) {
		return []json.RawMessage{[]byte(in.Text)}, nil
	})
	sdk.Tool("ask", "Asks", ask)
	sdk.Tool("report", "Reports", func(server *sdk.Server, in question) (string, error) {
		effects := decode[abi.Effects](in)
		server.Metric(effects.Metrics[0])
		server.Alert(effects.Alerts[0])
		server.Propose(effects.Proposals[0])
		return "", nil
	})
	sdk.Tool("settings", "Shows settings", func(server *sdk.Server, _ none) (string, error) {
		_, offset := server.Now().Zone()
		return fmt.Sprint(server.TextSetting("name", "nobody"), " ", server.NumberSetting("days", 7), " ", offset), nil
	})
	sdk.Tool("count", "Counts", func(server *sdk.Server, _ none) (int, error) {
		var count int
		server.Recall("count", &count)
		server.Keep("count", count+1)
		server.Keep("old", nil)
		server.Recall("count", &count)
		return count, nil
	})
	sdk.Tool("fail", "Fails", func(server *sdk.Server, _ none) (string, error) {
		server.Keep("count", 1)
		watch(server, memory{})
		return "", sdk.Errorf(sdk.ErrLimit, "too \"much\"\nof it")
	})
	sdk.Tool("log", "Logs", func(_ *sdk.Server, in words) (string, error) {
		log.SetFlags(0)
		log.Println(in.Text)
		return "", nil
	})
	sdk.Tool("panic", "Panics", func(_ *sdk.Server, in words) (string, error) { return outer(in.Text), nil })
	sdk.Tool("calls", "Counts calls", func(*sdk.Server, none) (int, error) { calls++; return calls, nil })
	sdk.Tool("clock", "Tells the time", func(server *sdk.Server, _ none) (int64, error) { return server.Now().Unix(), nil })
	sdk.Tool("random", "Draws", func(*sdk.Server, none) (uint64, error) { return rand.Uint64(), nil })
	sdk.Command(sdk.Chat{Name: "say", Usage: "WORD", Summary: "Says a word", Topics: []string{"talk"}},
		func(_ *sdk.Server, words []string) (string, error) { return words[0], nil })
	sdk.Watcher("watch", "Watches", 5*time.Minute, watch)
}

func main() { sdk.Main() }

func ask(server *sdk.Server, in question) (both, error) {
	switch in.Request {
	case abi.RunRequest:
		run := decode[abi.Run](in)
		output, err := server.RunFiltered(run.Filter, run.Command...)
		return both{output, output.Text}, err
	case abi.ReadRequest:
		read := decode[abi.Read](in)
		lines, err := server.Read(read.Path, read.Filter)
		return both{lines.Excerpt, lines.Text}, err
	case abi.SearchRequest:
		return data(server.Search(decode[sdk.Search](in)))
	case abi.ListRequest:
		return data(server.List(decode[place](in).Path))
	case abi.StatRequest:
		return data(server.Stat(decode[place](in).Path))
	case abi.MeasureRequest:
		return data(server.Measure(decode[sdk.Measure](in)))
	case abi.FilesystemsRequest:
		return data(server.Filesystems())
	case abi.OpenRequest:
		return data(server.OpenFiles(decode[sdk.Open](in)))
	case abi.ScanRequest:
		return data(server.Scan(decode[sdk.Scan](in)))
	case abi.FetchRequest:
		response, err := server.Fetch(decode[sdk.Fetch](in))
		return both{response, response.Text}, err
	case abi.SitesRequest:
		return data(server.Sites())
	case abi.HistoryRequest:
		return data(server.History(decode[sdk.Period](in)))
	case abi.AppsRequest:
		apps, err := server.Apps(decode[sdk.AppQuery](in))
		return both{apps, apps.Text}, err
	case abi.ScriptRequest:
		script := decode[abi.Script](in)
		output, err := server.Script(script.Name, script.Values)
		return both{output, output.Text}, err
	default:
		asset := decode[abi.Asset](in)
		lines, err := server.Asset(asset.Name, asset.Filter)
		return both{lines, lines.Text}, err
	}
}

func data(data any, err error) (both, error) { return both{data: data}, err }

func decode[Arguments any](in question) (arguments Arguments) {
	if err := json.Unmarshal([]byte(in.Arguments), &arguments); err != nil {
		panic(err)
	}
	return arguments
}

func watch(server *sdk.Server, last memory) (memory, error) {
	tidy := sdk.Proposal{Chore: "tidy", Values: map[string]string{"days": "3"}}
	server.Metric(sdk.Metric{Name: "used", Subject: "/", Value: 0.5, Unit: "%"})
	server.Alert(sdk.Alert{Subject: "/", Text: "full", Critical: !server.Alerting("/"), Fix: &tidy})
	server.Propose(tidy)
	return memory{last.Runs + 1}, nil
}

func outer(text string) string { return inner(text) }
func inner(text string) string { panic(text) }
