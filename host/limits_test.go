package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"aromba/sdk/abi"
)

// brief is the time limit of modules that never end.
const brief = 30 * time.Millisecond

// callHostile ends the whole test run if a module is not stopped. Nothing gentler could.
func callHostile(t *testing.T, module Module, limits Limits, call abi.Call) error {
	defer time.AfterFunc(30*time.Second, func() { panic(t.Name() + " was not stopped") }).Stop()
	_, err := shared.Call(t.Context(), module, limits, call, echo)
	return err
}

type misdeed struct {
	declarations, body string
	kind               abi.ErrorKind
	says               string
}

const growTo60MiB = `(drop (memory.grow (i32.const 959)))`

var misdeeds = map[string]misdeed{
	"loop":              {"", `(loop (br 0))`, abi.Limit, "time cap"},
	"loop by table":     {"", `(loop (br_table 0 0 (local.get $n)))`, abi.Limit, "time cap"},
	"loop with a value": {"", `(i32.const 1) (loop (param i32) (br 0))`, abi.Limit, "time cap"},
	"loop as Go writes it": {"", `(loop $next (block (block (br_table 0 1 (local.get $n)))
		(local.set $n (i32.const 1)) (br $next)) (local.set $n (i32.const 0)) (br $next))`, abi.Limit, "time cap"},
	"calls without a loop": {`(func $tree (param i32) (if (local.get 0) (then
		(call $tree (i32.sub (local.get 0) (i32.const 1))) (call $tree (i32.sub (local.get 0) (i32.const 1))))))`,
		`(call $tree (i32.const 60))`, abi.Limit, "time cap"},
	"calls before a loop": {`(func $tree (param i32) (if (local.get 0) (then
		(call $tree (i32.sub (local.get 0) (i32.const 1))) (call $tree (i32.sub (local.get 0) (i32.const 1))) (return)))
		(return) (loop))`, `(call $tree (i32.const 60))`, abi.Limit, "time cap"},
	"fill memory": {"", growTo60MiB + `(loop (memory.fill (i32.const 0) (i32.const 1) (i32.const 60000000)) (br 0))`, abi.Limit, "time cap"},
	"copy memory": {"", growTo60MiB + `(local.set $n (i32.const 60000000))
		(loop (memory.copy (i32.const 1) (i32.const 0) (local.get $n)) (br 0))`, abi.Limit, "time cap"},
	"fill a table":  {`(table 100000 funcref)`, `(loop (table.fill 0 (i32.const 0) (ref.null func) (i32.const 100000)) (br 0))`, abi.Limit, "time cap"},
	"draw randomly": {"", growTo60MiB + `(loop (drop (call $random (i32.const 0) (i32.const 60000000))) (br 0))`, abi.Limit, "time cap"},
	"sleep": {"", `(i64.store (i32.const 1024) (i64.const -1))
		(drop (call $poll (i32.const 1000) (i32.const 2000) (i32.const 1) (i32.const 3000)))`, abi.Limit, "time cap"},

	"recurse":            {`(func $deeper (call $deeper))`, `(call $deeper)`, abi.Limit, "stack cap of 16 MiB"},
	"recurse in a loop":  {`(func $deeper (loop (call $deeper)))`, `(call $deeper)`, abi.Limit, "stack cap"},
	"recurse by a table": {`(table funcref (elem $deeper)) (func $deeper (call_indirect (i32.const 0)))`, `(call $deeper)`, abi.Limit, "stack cap"},
	"recurse a little with huge locals": {`(func $deeper (param i32) (local ` + strings.Repeat("v128 ", 9000) + `)
		(if (local.get 0) (then (call $deeper (i32.sub (local.get 0) (i32.const 1))))))`, `(call $deeper (i32.const 200))`, abi.Limit, "stack cap"},
	// Half of the fuel goes first, so that it does not run out along with the stack.
	"recurse a little in a loop": {`(func $deeper (param i32) (local ` + strings.Repeat("v128 ", 9000) + `)
		(loop (if (local.get 0) (then (call $deeper (i32.sub (local.get 0) (i32.const 1)))))))`,
		growTo60MiB + `(memory.fill (i32.const 100) (i32.const 0) (i32.const 0x2000000)) (call $deeper (i32.const 130))`, abi.Limit, "stack cap"},

	"grow memory":          {"", `(loop (drop (memory.grow (i32.const 16))) (br 0))`, abi.Limit, `memory cap of 64 MiB; if it needs more, put memory = "128MiB" under [limits]`},
	"grow memory at once":  {"", `(drop (memory.grow (i32.const 1024)))`, abi.Limit, "memory cap"},
	"grow a table":         {`(table 1 funcref)`, `(loop (drop (table.grow 0 (ref.null func) (i32.const 1000))) (br 0))`, abi.Limit, "table cap of 100000"},
	"grow a table at once": {`(table 1 externref)`, `(drop (table.grow 0 (ref.null extern) (i32.const -1)))`, abi.Limit, "table cap"},
	"flood the log": {"", `(i32.store (i32.const 104) (i32.const 60000))
		(loop (drop (call $write (i32.const 2) (i32.const 100) (i32.const 1) (i32.const 200))) (br 0))`, abi.Limit, "log cap of 256 KiB"},
	"flood the output": {"", growTo60MiB + `(call $finish (i32.const 13) (i32.const 0x100001))`, abi.Limit, "output cap of 1 MiB"},

	"trap":          {`(func $broken (unreachable))`, `(call $broken)`, abi.Failed, "trap: unreachable (in broken, from "},
	"divide":        {"", `(drop (i32.div_u (i32.const 1) (local.get $n)))`, abi.Failed, "divide by zero"},
	"read too far":  {"", `(drop (i32.load (i32.const 65533)))`, abi.Failed, "out of bounds"},
	"point too far": {"", `(drop (call $random (i32.const -1) (i32.const 2)))`, abi.Failed, "outside its memory"},
	"print and trap": {`(data (i32.const 100) "\6c\00\00\00\0a\00\00\00\1b[2Jno way")`,
		`(drop (call $write (i32.const 2) (i32.const 100) (i32.const 1) (i32.const 200))) (unreachable)`, abi.Failed, "after printing:  [2Jno way"},
}

// callMisdeeds make sense only inside a call.
var callMisdeeds = map[string]misdeed{
	"flood requests": {"", `(loop (drop (call $request (i32.const 0) (i32.const 1) (i32.const 0) (i32.const 1))) (br 0))`, abi.Limit, "cap of 1000 requests"},
	"long arguments": {"", growTo60MiB + `(drop (call $request (i32.const 0) (i32.const 1) (i32.const 0) (i32.const 65537)))`, abi.Limit, "64 KiB of arguments"},
	"long name":      {"", `(drop (call $request (i32.const 0) (i32.const 65) (i32.const 0) (i32.const 1)))`, abi.Limit, "64 bytes of name"},
	"no reply":       {"", `(return)`, abi.Failed, "without calling finish"},
	"two replies":    {"", `(call $finish (i32.const 13) (i32.const 3))`, abi.Failed, "finish twice"},
	"garbled reply":  {"", `(i32.store8 (i32.const 13) (i32.const 0))`, abi.Failed, "not the ABI's JSON"},
}

func (m misdeed) limits() Limits {
	if m.says == "time cap" {
		return Limits{Time: brief}
	}
	return Limits{}
}

// It passes rewrite.MaxStack and manifests.DefaultMemory, among other caps.
func TestEdgesAMisbehavingCallCostsOnlyItself(t *testing.T) {
	for _, table := range []map[string]misdeed{misdeeds, callMisdeeds} {
		for name, m := range table {
			t.Run(name, func(t *testing.T) {
				// An empty call is two bytes long, and is answered well.
				body := `(if (i32.gt_u (local.get $length) (i32.const 2)) (then ` + m.body + `))`
				module := moduleOf("hostile", assemble(t, skillText(m.declarations+`(data (i32.const 16) "well")`, body)))
				wantError(t, callHostile(t, module, m.limits(), abi.Call{Tool: "misbehave"}), m.kind, "hostile", m.says)
				wantAnswer(t, shared, module, "well")
			})
		}
	}
}

func TestCapsHoldWhileInitializing(t *testing.T) {
	places := map[string]string{
		"start": `(start $early)`, "initialize": `(export "_initialize" (func $early))`, "warm": `(export "aromba_warm" (func $early))`,
	}
	early := map[string]misdeed{
		"request": {"", callMisdeeds["flood requests"].body, abi.Failed, "request outside a call"},
		"finish":  {"", callMisdeeds["two replies"].body, abi.Failed, "finish outside a call"},
	}
	for _, name := range []string{"loop", "sleep", "recurse", "grow memory", "grow a table", "flood the log", "trap"} {
		early[name] = misdeeds[name]
	}
	for place, declaration := range places {
		for name, m := range early {
			if name == "sleep" && place != "warm" {
				continue // each that runs out of time takes a second
			}
			t.Run(place+"/"+name, func(t *testing.T) {
				t.Parallel()
				module := moduleOf(t.Name(), assemble(t, skillText(m.declarations+declaration+`(func $early `+m.body+`)`, "")))
				wantError(t, callHostile(t, module, m.limits(), abi.Call{}), m.kind, m.says)
				wantAnswer(t, shared, saying(t, t.Name(), "well"), "well")
			})
		}
	}
}

func TestAMisbehavingGoToolCostsOnlyItself(t *testing.T) {
	module, _ := goSkill(t)
	for _, test := range []struct {
		tool   string
		count  int
		limits Limits
		kind   abi.ErrorKind
		says   string
	}{
		{"loop", 0, Limits{Time: brief}, abi.Limit, `gopher reached its time cap of 30ms; if it needs more, put time = "1s" under [limits]`},
		{"sleep", 0, Limits{Time: brief}, abi.Limit, "time cap"},
		{"recurse", -1, Limits{}, abi.Limit, "stack cap"},
		{"allocate", 80 << 20, Limits{}, abi.Limit, "memory cap of 64 MiB"},
		{"allocate", 0, Limits{Memory: 1 << 20}, abi.Limit, "memory cap of 1 MiB"},
		{"pester", 0, Limits{}, abi.Limit, "1000 requests"},
		{"flood", 2 << 20, Limits{}, abi.Limit, "output cap"},
		{"print", 1 << 20, Limits{}, abi.Limit, "log cap"},
		{"exit", 0, Limits{}, abi.Failed, "exited with status 3"},
		{"panic", 7, Limits{}, abi.Failed, "gopher failed: panic: runtime error: index out of range [7] with length 0 (in main.inner, from main.outer"},
	} {
		t.Run(test.tool, func(t *testing.T) {
			err := callHostile(t, module, test.limits, toolCall(test.tool, fmt.Sprintf(`{"count":%d}`, test.count)))
			wantError(t, err, test.kind, test.says)
			if got := callGo[int](t, "recurse", `{"count":5000}`); got != 5000 {
				t.Errorf("the next call answered %d", got)
			}
		})
	}
}

func TestAManifestRaisesTheMemoryCapForItsCallOnly(t *testing.T) {
	module := moduleOf("hungry", assemble(t, skillText("", `(drop (memory.grow (i32.mul (i32.sub (local.get $length) (i32.const 2)) (i32.const 100))))`)))
	large, hungry := Limits{Memory: 128 << 20}, abi.Call{Tool: "eat"}
	for _, call := range []abi.Call{hungry, {}} {
		if err := callHostile(t, module, large, call); err != nil {
			t.Fatal(err)
		}
	}
	wantError(t, callHostile(t, module, Limits{}, hungry), abi.Limit, "memory cap of 64 MiB")
}

func TestInitialMemoryCounts(t *testing.T) {
	module := moduleOf("wide", assemble(t, `(module (memory 65535) (func (export "aromba_call") (param i32)))`))
	wantError(t, shared.Load(t.Context(), module, Limits{}), abi.Limit, "memory cap")
}

func TestReferencesCostTheHostNoMemory(t *testing.T) {
	module := moduleOf("references", assemble(t, skillText(`(table 1 funcref) (elem declare func $call)`,
		`(loop (table.set 0 (i32.const 0) (ref.func $call))
			(br_if 0 (i32.ne (i32.const 2000000) (local.tee $n (i32.add (local.get $n) (i32.const 1))))))`)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	wantAnswer(t, shared, module, "")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 30<<20 {
		t.Errorf("the call allocated %d bytes outside its memory", allocated)
	}
}

func TestASpinningModuleLetsTheCollectorRunAndStopsWhenTold(t *testing.T) {
	spinner := moduleOf("spinner", assemble(t, skillText("", `(drop (call $request (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0))) (loop (br 0))`)))
	for _, want := range []error{context.Canceled, errClosed} {
		h := newHost(t, t.TempDir(), time.Hour)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := h.Call(ctx, spinner, Limits{Time: time.Hour}, abi.Call{}, func(context.Context, string, []byte) ([]byte, error) {
			time.AfterFunc(brief, func() {
				if runtime.GC(); want == errClosed {
					h.Close()
				}
				cancel()
			})
			return nil, nil
		})
		if cancel(); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestForwardEndsACall(t *testing.T) {
	module, _ := goSkill(t)
	call, gone := toolCall("pester", "{}"), errors.New("the Warden is gone")
	_, err := shared.Call(t.Context(), module, Limits{}, call, func(context.Context, string, []byte) ([]byte, error) { return nil, gone })
	if err != gone {
		t.Errorf("got %v, want Forward's own error", err)
	}
	_, err = shared.Call(t.Context(), module, Limits{Time: brief}, call, func(ctx context.Context, _ string, _ []byte) ([]byte, error) {
		deadline, _ := ctx.Deadline()
		for time.Now().Before(deadline) {
		}
		return nil, os.ErrDeadlineExceeded
	})
	wantError(t, err, abi.Limit, "time cap")
}

func TestLoadingIsNotChargedToTheCall(t *testing.T) {
	const limit = 300 * time.Millisecond
	module := moduleOf("slow", assemble(t, skillText(fmt.Sprintf(`(func (export "_initialize") (i64.store (i32.const 1024) (i64.const %d))
		(i32.store (i32.const 1016) (i32.const 1)) (drop (call $poll (i32.const 1000) (i32.const 2000) (i32.const 1) (i32.const 3000))))`, limit), "")))
	if err := callHostile(t, module, Limits{Time: limit}, abi.Call{}); err != nil {
		t.Error(err)
	}
}
