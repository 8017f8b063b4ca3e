// Package sdktest runs a skill's tools, commands and watchers under "go test", with no module and no Warden.
//
//	var machine sdktest.Machine
//	machine.Prints("nproc", "4\n")
//	text, err := machine.Tool("cores", `{}`, nil)
//
// A [Machine] only plays back canned replies. It applies no filter, redaction or permission, so
// check what the skill asked for in [Machine.Requests]. To fix the clock, use testing/synctest.
package sdktest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aromba/sdk"
	"aromba/sdk/abi"
)

// A Machine stands in for the server. The zero Machine is empty: a program or path that has no
// canned reply is [sdk.ErrMissing].
//
// A reply is canned for a path, an address, the name of a script or asset, or a command's first
// words. If several fit, the last wins.
type Machine struct {
	// Settings are all that the skill is given. The manifest is not read, so set its defaults too.
	Settings map[string][]string
	// UTCOffset is the time zone, in seconds east of UTC.
	UTCOffset int
	// Alerting has the subjects for which a watcher's [sdk.Server.Alerting] is true.
	Alerting []string
	// Requests holds what the skill has asked for, oldest first.
	Requests []Request
	// State is what the skill has kept, as JSON. It is carried from call to call.
	State map[string]json.RawMessage

	// These are from the latest call, and empty if it failed.
	Alerts    []sdk.Alert
	Metrics   []sdk.Metric
	Proposals []sdk.Proposal

	replies []canned
}

// A Request is one thing that the skill asked of its [sdk.Server].
type Request struct {
	// Name is one of the requests of package abi, such as [abi.RunRequest].
	Name string
	// Subject is the path, address or name, or the command's words with spaces between.
	Subject string
	Filter  sdk.Filter
	// Arguments is all that was sent.
	Arguments json.RawMessage
}

type canned struct {
	request, subject string
	data             any
	text             string
	failure          *abi.Error
}

func (c canned) fits(request Request) bool {
	return (c.failure != nil || c.request == request.Name) &&
		(c.subject == request.Subject || request.Name == abi.RunRequest && strings.HasPrefix(request.Subject, c.subject+" "))
}

// Reply cans any reply: the data that package abi gives for the request, and its text.
func (m *Machine) Reply(request, subject string, data any, text string) {
	m.replies = append(m.replies, canned{request: request, subject: subject, data: data, text: text})
}

// Prints makes a command succeed with this output.
func (m *Machine) Prints(command, output string) {
	m.Reply(abi.RunRequest, command, abi.Exit{Excerpt: excerpt(output)}, output)
}

// Exits makes a command end with this status and standard error.
func (m *Machine) Exits(command string, status int, stderr string) {
	m.Reply(abi.RunRequest, command, abi.Exit{Status: status, Stderr: stderr}, "")
}

// File makes a text file that can be read and described.
func (m *Machine) File(path, text string) {
	m.Reply(abi.StatRequest, path, sdk.Entry{Name: path, Kind: "file", Bytes: int64(len(text))}, "")
	m.Reply(abi.ReadRequest, path, excerpt(text), text)
}

// Folder makes a folder that can be listed and described.
func (m *Machine) Folder(path string, entries ...sdk.Entry) {
	m.Reply(abi.StatRequest, path, sdk.Entry{Name: path, Kind: "folder"}, "")
	m.Reply(abi.ListRequest, path, sdk.Listing{Entries: entries}, "")
}

// Tree makes a path measure as this tree.
func (m *Machine) Tree(path string, tree sdk.Tree) {
	tree.Path = path
	m.Reply(abi.MeasureRequest, path, tree, "")
}

// Filesystems makes these the ones that are mounted.
func (m *Machine) Filesystems(filesystems ...sdk.Filesystem) {
	m.Reply(abi.FilesystemsRequest, "", sdk.Disks{Filesystems: filesystems}, "")
}

// OpenFiles makes these the ones that are open under a path or, if that is empty, anywhere.
func (m *Machine) OpenFiles(path string, files ...sdk.OpenFile) {
	m.Reply(abi.OpenRequest, path, sdk.OpenFiles{Files: files}, "")
}

// Log makes any scan of a path find these groups.
func (m *Machine) Log(path string, groups ...sdk.Group) {
	tally := sdk.Tally{Groups: groups}
	for _, group := range groups {
		tally.Lines += group.Count
	}
	m.Reply(abi.ScanRequest, path, tally, "")
}

// Page makes an address answer with this status and body. For headers or a certificate, give
// [Machine.Reply] an [abi.Response].
func (m *Machine) Page(url string, status int, body string) {
	m.Reply(abi.FetchRequest, url, abi.Response{Status: status, URL: url}, body)
}

// Sites makes the machine serve these.
func (m *Machine) Sites(sites sdk.Sites) { m.Reply(abi.SitesRequest, "", sites, "") }

// History makes these what Aromba has done, in any period.
func (m *Machine) History(deeds ...sdk.Deed) {
	m.Reply(abi.HistoryRequest, "", sdk.History{Deeds: deeds}, "")
}

// Apps makes these the hosted apps, each with the same log.
func (m *Machine) Apps(log string, apps ...sdk.App) {
	m.Reply(abi.AppsRequest, "", abi.Apps{Apps: apps}, "")
	for _, app := range apps {
		m.Reply(abi.AppsRequest, app.Name, abi.Apps{Apps: []sdk.App{app}}, log)
	}
}

// Script makes one of the skill's scripts succeed with this output. The real one is not run.
func (m *Machine) Script(name, output string) {
	m.Reply(abi.ScriptRequest, name, abi.Exit{Excerpt: excerpt(output)}, output)
}

// Asset makes one of the skill's assets hold this text.
func (m *Machine) Asset(name, text string) {
	m.Reply(abi.AssetRequest, name, excerpt(text), text)
}

// Fails answers every request about a subject with an error, such as [sdk.ErrRefused].
func (m *Machine) Fails(subject string, kind abi.ErrorKind, message string) {
	m.replies = append(m.replies, canned{subject: subject, failure: &abi.Error{Kind: kind, Message: message}})
}

// Tool calls a tool with its input as JSON, and returns the answer's text.
// Unless result is nil, the answer's data is decoded into it.
func (m *Machine) Tool(name, input string, result any) (string, error) {
	return m.answer(abi.Call{Tool: name, Input: json.RawMessage(input)}, result)
}

// Chat runs a command as the owner would type it, such as "/disk /var", and returns the answer.
func (m *Machine) Chat(message string) (string, error) {
	name, rest, _ := strings.Cut(strings.TrimPrefix(message, "/"), " ")
	return m.answer(abi.Call{Command: name, Words: strings.Fields(rest)}, nil)
}

// Watch runs a watcher once. See what it reported in [Machine.Alerts] and [Machine.Metrics].
func (m *Machine) Watch(name string) error {
	_, err := m.answer(abi.Call{Watcher: name, Alerting: m.Alerting}, nil)
	return err
}

func (m *Machine) answer(call abi.Call, result any) (string, error) {
	call.Settings, call.State, call.UTCOffset = m.Settings, m.State, m.UTCOffset
	reply := sdk.Answer(m.host, call)
	m.Alerts, m.Metrics, m.Proposals = reply.Alerts, reply.Metrics, reply.Proposals
	if reply.Error != nil {
		return "", reply.Error
	}
	if m.State == nil {
		m.State = map[string]json.RawMessage{}
	}
	maps.Copy(m.State, reply.State)
	maps.DeleteFunc(m.State, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	if result == nil {
		return string(reply.Text), nil
	}
	return string(reply.Text), json.Unmarshal(reply.Data, result)
}

func (m *Machine) host(name string, arguments []byte) (abi.Reply, error) {
	var asked struct {
		abi.Run
		Path, URL, Name string
	}
	if err := json.Unmarshal(arguments, &asked); err != nil {
		return abi.Reply{}, err
	}
	request := Request{name, asked.Path + asked.URL + asked.Name + strings.Join(asked.Command, " "), asked.Filter, arguments}
	m.Requests = append(m.Requests, request)
	for _, reply := range slices.Backward(m.replies) {
		if reply.fits(request) {
			data, err := json.Marshal(reply.data)
			return abi.Reply{Error: reply.failure, Data: data, Text: []byte(reply.text)}, err
		}
	}
	message := fmt.Sprintf("the test's machine has no reply to %s %q", name, request.Subject)
	return abi.Reply{Error: &abi.Error{Kind: abi.Missing, Message: message}}, nil
}

func excerpt(text string) abi.Excerpt {
	return abi.Excerpt{Lines: len(slices.Collect(strings.Lines(text)))}
}
