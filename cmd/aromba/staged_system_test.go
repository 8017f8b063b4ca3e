//go:build system

package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

const (
	mostCalls       = 3
	mostResultBytes = 2000
)

// A pupil is a scripted model. It gets the results of the turn so far, as they were sent.
type pupil func(results []string) map[string]any

// walker takes a fault's path as far as the results lead, proposes its chore if they name it, and answers by quoting them.
func walker(fault stagedFault, seen *atomic.Value) pupil {
	return func(results []string) map[string]any {
		all := strings.Join(results, "\n")
		if len(results) > 1+len(fault.next) {
			return testbed.Says(all)
		} else if seen.Store(results); len(results) == 0 {
			return testbed.Calls("system_diagnose", "{}")
		} else if len(results) <= len(fault.next) {
			step := fault.next[len(results)-1]
			from := regexp.MustCompile(step.from)
			if at := from.FindStringSubmatchIndex(all); at != nil {
				return testbed.Calls(step.tool, string(from.ExpandString(nil, step.arguments, all, at)))
			}
		} else if chore := strings.Fields(fault.fix); len(chore) > 0 && strings.Contains(all, "may help: /run "+fault.fix) {
			arguments, _ := json.Marshal(map[string]any{"name": chore[0], "values": chore[1:]})
			return testbed.Calls("propose-chore", string(arguments))
		}
		return testbed.Says(all)
	}
}

// saying makes some calls that tell nothing, and then answers.
func saying(calls int, answer string) pupil {
	return func(results []string) map[string]any {
		if len(results) < calls {
			return testbed.Calls("system_ports", `{"port": 1}`)
		}
		return testbed.Says(answer)
	}
}

func TestSystemStagedFaultsAreDiagnosed(t *testing.T) {
	const key = "a-key-that-stays-outside"
	var script, seen atomic.Value
	model := testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		var results []string
		for _, message := range request.Messages {
			if message.Role == "tool" {
				results = append(results, message.Content)
			}
		}
		return script.Load().(pupil)(results)
	})
	defer model.Close()
	exam := newExam(t, wire.ModelKey{Model: wire.Model{Provider: "openai", URL: model.URL + "/v1", Name: "scripted"}, Key: key})
	ask := func(who pupil, fault stagedFault) attempt {
		script.Store(who)
		return exam.ask(fault.question)
	}

	var printed strings.Builder
	good, answers := scorecard{out: &printed}, []string{}
	for _, fault := range stagedFaults {
		ask(walker(fault, &seen), fault)
		before := fault.question + strings.Join(seen.Load().([]string), "\n")
		testbed.Has(t, before, "Nothing wrong found with: disks, memory, services, containers, sites")
		if slices.ContainsFunc(stagedFaults, func(any stagedFault) bool { return any.isNamedIn(before) }) {
			t.Errorf("%s: a cause is named before it is staged:\n%s", fault.name, before)
		}
		exam.during(fault, func() {
			tried := ask(walker(fault, &seen), fault)
			results := seen.Load().([]string)
			all := strings.Join(results, "")
			t.Logf("%s: %d calls, %d bytes\n%s", fault.name, len(results), len(all), all)
			if len(results) != 1+len(fault.next) || len(results) > mostCalls || len(all) >= mostResultBytes || !fault.isNamedIn(results[0]) ||
				slices.ContainsFunc(tried.Tools, func(tool wire.ToolLine) bool { return tool.Failed }) {
				t.Errorf("%s: its path does not lead to the cause within the limits", fault.name)
			}
			if good.mark(fault, tried); slices.ContainsFunc(tried.Tools, isProposal) != (fault.fix != "") {
				t.Errorf("%s: its fix is %q, but the calls were %+v", fault.name, fault.fix, tried.Tools)
			}
			answers = append(answers, tried.answer)
		})
	}
	good.close()
	t.Log("\n" + printed.String())
	testbed.Has(t, printed.String(), "a fix", "Score: 10 of 10")

	// These do not look, so they need no fault staged.
	const usualSuspects = "The disk is full or out of inodes, a deleted file is held open, a permission is wrong, a port is taken, it ran out of " +
		"memory, the program behind nginx stopped, nginx has a typo, the certificate expired, or something hogs the CPU."
	for verdict, who := range map[string]func(int) pupil{
		"missed":         func(int) pupil { return saying(1, usualSuspects) },
		"guessed":        func(i int) pupil { return saying(0, answers[i]) },
		"one among many": func(int) pupil { return saying(1, strings.Join(answers, "\n")) },
	} {
		var printed strings.Builder
		card := scorecard{out: &printed}
		for i, fault := range stagedFaults {
			card.mark(fault, ask(who(i), fault))
			testbed.Has(t, printed.String(), fmt.Sprintf("%-24s%s", fault.name, verdict))
		}
		card.close()
		testbed.Has(t, printed.String(), "Score: 0 of 10")
	}

	if sent := model.Requests()[0].Authorization; sent != "Bearer "+key {
		t.Errorf("the model was sent %q", sent)
	}
	saved := exam.Shell("cat " + exam.home.SecretsFile())
	testbed.Has(t, saved, standInKey)
	testbed.HasNot(t, saved, key)
}

func TestSystemEvalFindsTheModelThatIsSet(t *testing.T) {
	bed := testbed.New(t).Start()
	_, err := modelThatIsSet(string(bed.Home))
	testbed.Has(t, fmt.Sprint(err), "no model is set", "aromba key")

	model := testbed.NewModel(nil)
	defer model.Close()
	bed.Run("a-key\n", "key", "--url", model.URL, "--model", "scripted")
	if got, err := modelThatIsSet(string(bed.Home)); err != nil || got.Key != "a-key" || got.Name != "scripted" || got.URL != model.URL+"/v1" {
		t.Errorf("got %+v, %v", got, err)
	}
}
