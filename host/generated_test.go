package host

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"aromba/sdk/abi"
)

// A generator writes programs with tangled control flow. Each statement that runs is mixed into
// a hash, so any difference in the path taken changes the answer.
type generator struct {
	*rapid.T
	labels int
}

const generatedFunctions = 3

func (g *generator) upTo(most int) int { return rapid.IntRange(0, most).Draw(g.T, "choice") }

func (g *generator) value(mask int) string {
	return fmt.Sprintf("(i32.and (i32.shr_u (global.get $hash) (i32.const %d)) (i32.const %d))", g.upTo(24), mask)
}

// step ends the function once the program has run for long enough. It precedes every branch.
const step = `(global.set $steps (i32.sub (global.get $steps) (i32.const 1)))
	(if (i32.lt_s (global.get $steps) (i32.const 0)) (then (return (global.get $hash) (local.get $next))))`

func (g *generator) statements(depth int, labels []string) string {
	var text strings.Builder
	for range 1 + g.upTo(2) {
		fmt.Fprintf(&text, "(call $mix (local.get $next) (i32.const %d)) %s\n", g.upTo(1000), g.statement(depth, labels))
	}
	return text.String()
}

func (g *generator) statement(depth int, labels []string) string {
	label := func() string { return labels[len(labels)-1-g.upTo(len(labels)-1)] }
	switch kind := g.upTo(10); {
	case kind <= 1 && depth > 0:
		return g.dispatcher(depth, labels)
	case kind == 2 && depth > 0:
		name := g.newLabel()
		return fmt.Sprintf("(%s %s %s)", []string{"block", "loop"}[g.upTo(1)], name, g.statements(depth-1, append(labels, name)))
	case kind == 3 && depth > 0:
		return fmt.Sprintf("(if %s (then %s) (else %s))", g.value(1), g.statements(depth-1, labels), g.statements(depth-1, labels))
	case kind == 4:
		return fmt.Sprintf("%s (br_if %s %s)", step, label(), g.value(1))
	case kind == 5:
		return fmt.Sprintf("%s (br_table %s %s %s)", step, label(), label(), g.value(1))
	case kind == 6:
		return fmt.Sprintf("%s (call $mix (call $f%d %s))", step, g.upTo(generatedFunctions-1), g.value(7))
	case kind == 7:
		return fmt.Sprintf("%s (call $mix (call_indirect (type $f) %s %s))", step, g.value(7), g.value(1))
	case kind == 8:
		return fmt.Sprintf("(memory.fill (i32.const 24) (global.get $hash) %s) (memory.copy (i32.const 50) (i32.const 20) (i32.const 9))", g.value(31))
	}
	// A jump as Go writes it, or one that sets another local and so only looks like it.
	local := []string{"$next", "$next", "$next", "$other"}[g.upTo(3)]
	return fmt.Sprintf("%s (if %s (then (local.set %s (i32.const %d)) (br %s)))", step, g.value(3), local, g.upTo(6)-1, label())
}

func (g *generator) newLabel() string {
	g.labels++
	return fmt.Sprint("$l", g.labels)
}

func (g *generator) dispatcher(depth int, outer []string) string {
	loop, blocks := g.newLabel(), make([]string, 1+g.upTo(3))
	text := "(loop " + loop
	for i := range blocks {
		blocks[i] = g.newLabel()
		text += " (block " + blocks[i]
	}
	// Mostly the blocks. The loop itself would never end, so the one other target lies outside.
	targets := append([]string{outer[0]}, blocks...)
	text += " (br_table"
	for range 1 + g.upTo(5) {
		text += " " + targets[len(targets)-1-g.upTo(len(targets)-1)]
	}
	text += " (local.get $next))"
	for range blocks {
		text += ") " + g.statements(depth-1, append(outer, loop))
	}
	return text + ")"
}

func (g *generator) module() string {
	declarations := `(type $f (func (param i32) (result i32 i32))) (table funcref (elem $f1 $f2))
		(global $hash (mut i32) (i32.const 1)) (global $steps (mut i32) (i32.const 0))
		(func $mix (param i32 i32) (global.set $hash
			(i32.rotl (i32.mul (i32.add (i32.xor (global.get $hash) (local.get 0)) (local.get 1)) (i32.const 0x9e3779b1)) (i32.const 13))))
		(func $run (global.set $steps (i32.const 300))
			(loop (call $mix (call $f0 (i32.and (global.get $hash) (i32.const 7))))
				(global.set $steps (i32.sub (global.get $steps) (i32.const 5))) (br_if 0 (i32.gt_s (global.get $steps) (i32.const 0))))
			(i32.store (i32.const 16) (global.get $hash)))
		(start $run)`
	for function := range generatedFunctions {
		declarations += fmt.Sprintf(`(func $f%d (type $f) (param $next i32) (result i32 i32) (local $other i32)
			(block $out %s) (global.get $hash) (local.get $other))`, function, g.dispatcher(3, []string{"$out"}))
	}
	return skillText(declarations, `(call $mix (local.get $length) (i32.const 0)) (call $run)`)
}

func TestGeneratedProgramsAnswerAsOnPlainWazero(t *testing.T) {
	needAssembler(t)
	t.Parallel()
	programs := rapid.Custom(func(t *rapid.T) string { return (&generator{T: t}).module() })
	for seed := range 150 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			wantAsPlain(t, moduleOf("generated", assemble(t, programs.Example(seed))), echo, abi.Call{}, abi.Call{Tool: "a"}, abi.Call{Tool: "ab"})
		})
	}
}

// The fuzzer makes the generator's choices, so every program is valid and ends.
func FuzzGeneratedProgramsAnswerAsOnPlainWazero(f *testing.F) {
	f.Add(bytes.Repeat([]byte("tangled control flow"), 2000))
	f.Fuzz(func(t *testing.T, choices []byte) {
		rapid.MakeFuzz(func(drawing *rapid.T) {
			wantAsPlain(t, moduleOf("generated", assemble(t, (&generator{T: drawing}).module())), echo, abi.Call{}, abi.Call{Tool: "a"})
		})(t, choices)
	})
}

// Here it changes a module's bytes, which reaches instructions that the generator never writes.
func FuzzAnyModuleAnswersOrTrapsAsOnPlainWazero(f *testing.F) {
	wasi := regexp.MustCompile(`\(import "wasi.*`) // whose answers differ from run to run
	for _, text := range []string{
		rapid.Custom(func(t *rapid.T) string { return (&generator{T: t}).module() }).Example(1),
		skillText(`(data $passive "abcdefgh") (global $wide (mut i64) (i64.const 7)) (table 4 funcref) (elem (i32.const 1) $call)`, `
			(memory.init $passive (i32.const 16) (i32.const 1) (i32.const 6))
			(v128.store (i32.const 24) (i8x16.add (v128.load (i32.const 13)) (i32x4.splat (local.get $length))))
			(i64.store (i32.const 40) (i64.rem_u (i64.extend_i32_u (memory.grow (i32.const 1))) (global.get $wide)))
			(i32.store (i32.const 48) (select (table.size 0) (i32.trunc_sat_f64_s (f64.const 2.5)) (ref.is_null (table.get 0 (i32.const 1)))))`),
	} {
		f.Add(assemble(f, wasi.ReplaceAllString(text, "")))
	}
	f.Fuzz(func(t *testing.T, wasm []byte) {
		module := moduleOf("fuzzed", wasm)
		reply, err := shared.Call(t.Context(), module, Limits{Time: time.Second, Memory: 1 << 20}, abi.Call{}, echo)
		if bytes.Contains(wasm, []byte("wasi_")) || err != nil && !strings.Contains(err.Error(), "failed: trap:") {
			t.Skip("only the host stops such a module")
		}
		finished, plainErr := onPlainWazero(t, module, echo)(abi.Call{})
		if want, _ := abi.DecodeReply(finished); (err == nil) != (plainErr == nil) || err == nil && !bytes.Equal(reply.Text, want.Text) {
			t.Errorf("got %q, %v\nwant %q, %v", reply.Text, err, want.Text, plainErr)
		}
	})
}

// Whatever the bytes, a call ends, and if it fails the host can say why in its own words.
// In particular, what the rewriter accepts must compile.
func FuzzCall(f *testing.F) {
	for _, m := range misdeeds {
		f.Add(assemble(f, skillText(m.declarations, m.body)))
	}
	f.Fuzz(func(t *testing.T, wasm []byte) {
		err := callHostile(t, moduleOf("fuzzed", wasm), Limits{Time: time.Millisecond, Memory: 1 << 20}, abi.Call{})
		if _, explained := errors.AsType[*abi.Error](err); err != nil && !explained {
			t.Fatal(err)
		}
	})
}
