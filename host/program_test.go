package host

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"aromba/sdk/abi"
)

// onPlainWazero returns what makes a call in a new instance of the original, on wazero alone.
func onPlainWazero(t testing.TB, module Module, forward Forward) func(abi.Call) (finished []byte, err error) {
	t.Helper()
	ctx := context.Background()
	runtime := wazero.NewRuntime(ctx)
	t.Cleanup(func() { runtime.Close(ctx) })
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)
	var pending, finished []byte
	read := func(m api.Module, address, length uint32) []byte {
		content, _ := m.Memory().Read(address, length)
		return bytes.Clone(content)
	}
	_, err := runtime.NewHostModuleBuilder(abiModule).
		NewFunctionBuilder().WithFunc(func(_ context.Context, m api.Module, name, nameLength, arguments, length uint32) uint32 {
		pending, _ = forward(ctx, string(read(m, name, nameLength)), read(m, arguments, length))
		return uint32(len(pending))
	}).Export("request").
		NewFunctionBuilder().WithFunc(func(_ context.Context, m api.Module, buffer uint32) { m.Memory().Write(buffer, pending) }).Export("receive").
		NewFunctionBuilder().WithFunc(func(_ context.Context, m api.Module, reply, length uint32) { finished = read(m, reply, length) }).Export("finish").
		Instantiate(ctx)
	original, _ := module.Bytes(ctx)
	compiled, invalid := runtime.CompileModule(ctx, original)
	if strings.HasPrefix(fmt.Sprint(invalid), "section custom") {
		t.Skip("the host passes over a damaged custom section, as the specification has it")
	} else if err != nil || invalid != nil {
		t.Fatal(err, invalid)
	}
	return func(call abi.Call) ([]byte, error) {
		instance, err := runtime.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions(initializeExport))
		if err == nil {
			pending, _ = json.Marshal(call)
			_, err = instance.ExportedFunction(callExport).Call(ctx, uint64(len(pending)))
		}
		return finished, err
	}
}

// wantAsPlain compares each call with the original's. The host's calls follow each other, so anything
// that one leaves behind shows as well.
func wantAsPlain(t testing.TB, module Module, forward Forward, calls ...abi.Call) {
	t.Helper()
	plain := onPlainWazero(t, module, forward)
	for i, call := range calls {
		want, plainErr := plain(call)
		reply, err := shared.Call(t.Context(), module, Limits{}, call, forward)
		if got, _ := reply.Encode(); err != nil || plainErr != nil || !bytes.Equal(got, want) {
			t.Fatalf("call %d:\n got %q, %v\nwant %q, %v", i, got, err, want, plainErr)
		}
	}
}

func TestAGoModuleAnswersAsOnPlainWazero(t *testing.T) {
	t.Parallel()
	module, _ := goSkill(t)
	warden := func(_ context.Context, _ string, arguments []byte) ([]byte, error) {
		if bytes.Contains(arguments, []byte("shadow")) {
			return abi.Reply{Error: &abi.Error{Kind: abi.Refused, Message: "that is a secret"}}.Encode()
		}
		return abi.Reply{Data: []byte("{}"), Text: bytes.Repeat(fmt.Appendf(nil, "grüße from %s\n", arguments), 2000)}.Encode()
	}
	wantAsPlain(t, module, warden,
		toolCall("work", `{"path":"/var/log/syslog","count":3000}`), toolCall("work", `{"path":"/etc/shadow"}`),
		toolCall("work", `{"path":"/etc/hosts","count":1}`), toolCall("work", `{"unknown":1}`), toolCall("absent", `{}`),
		toolCall("resume", `{}`), toolCall("remember", `{"count":10}`), toolCall("remember", `{"count":100000}`),
		toolCall("remember", `{"count":9000000}`), toolCall("remember", `{}`))
}

func TestOtherModulesAnswerAsOnPlainWazero(t *testing.T) {
	const numbers = `(type $number (func (result i32))) (func $one (result i32) (i32.const 1)) (func $two (result i32) (i32.const 2))`
	store := func(address int, value string) string {
		return fmt.Sprintf(`(i32.store (i32.const %d) %s)`, address, value)
	}
	indirect := func(entry int) string {
		return store(16+4*entry, fmt.Sprintf(`(call_indirect $t (type $number) (i32.const %d))`, entry))
	}
	for name, test := range map[string]struct{ declarations, body string }{
		"vectors": {"", `(v128.store (i32.const 16) (i32x4.add (v128.const i32x4 0x400c4003 0x0b 3 4) (i32x4.splat (local.get $length))))
			(v128.store offset=16 (i32.const 16) (i8x16.shuffle 3 16 12 0 11 16 3 2 1 0 17 18 19 20 21 22 (v128.load (i32.const 16)) (v128.load32_zero (i32.const 13))))
			(v128.store8_lane 3 (i32.const 48) (v128.load8_lane 3 (i32.const 14) (i16x8.replace_lane 3 (v128.load (i32.const 16)) (i32.const 16))))
			(i64.store (i32.const 56) (i64x2.extract_lane 1 (f64x2.convert_low_i32x4_u (v128.load (i32.const 16)))))`},
		"a vector global": {`(global $v (mut v128) (v128.const i64x2 1 2)) (func $double (export "_initialize") (global.set $v (i64x2.add (global.get $v) (global.get $v))))`,
			`(call $double) (v128.store (i32.const 16) (global.get $v))`},
		"mutable globals": {`(global $fixed i32 (i32.const 9)) (global $a (mut i32) (i32.const -1)) (global $b (mut i64) (i64.const -1))
			(global $c (mut f32) (f32.const 1.5)) (global $d (mut f64) (f64.const 2.5))
			(func $step (export "_initialize") (global.set $a (i32.mul (global.get $a) (global.get $fixed))) (global.set $b (i64.shl (global.get $b) (i64.const 20)))
				(global.set $c (f32.sqrt (global.get $c))) (global.set $d (f64.sqrt (global.get $d))))`,
			`(call $step) (i32.store (i32.const 16) (global.get $a)) (i64.store (i32.const 24) (global.get $b))
			(f32.store (i32.const 32) (global.get $c)) (i64.store (i32.const 40) (i64.trunc_sat_f64_s (f64.mul (global.get $d) (f64.const 1e9))))`},
		"start before initialize": {`(func $first ` + store(16, `(i32.const 5)`) + `) (start $first)
			(func $triple (export "_initialize") ` + store(16, `(i32.mul (i32.load (i32.const 16)) (i32.const 3))`) + `)`, `(call $triple)`},
		"overlapping data": {`(data (i32.const 16) "first segment") (data (i32.const 19) "\00\00over")`, ""},
		"passive data": {`(data (i32.const 40) "active") (data $late "passive bytes")`,
			`(memory.init $late (i32.const 16) (i32.const 1) (i32.and (local.get $length) (i32.const 7)))`},
		"data dropped in a call": {`(data $late "passive")`, `(memory.init $late (i32.const 16) (i32.const 0) (i32.const 7)) (data.drop $late)`},
		"data dropped at start": {`(data $early "passive") (start $first)
			(func $first (memory.init $early (i32.const 16) (i32.const 0) (i32.const 7)) (data.drop $early))`, ""},
		"memory grown": {`(func $grow (export "_initialize") (drop (memory.grow (i32.const 2))) ` + store(190000, `(i32.const 77)`) + `)`,
			store(16, `(memory.size)`) + store(20, `(i32.load (i32.const 190000))`) + `(if (i32.gt_u (local.get $length) (i32.const 2)) (then (call $grow)))`},
		"several values": {`(func $order (param i32 i32) (result i32 i32)
				(if (i32.eq (local.get 0) (i32.const 2)) (then (return (local.get 0) (local.get 1))))
				(local.get 1) (local.get 0) (br_if 0 (i32.const 1)) (block (param i32 i32) (result i32 i32)))`,
			store(16, `(i32.sub (call $order (local.get $length) (i32.const 5)))`)},
		"every kind of element": {numbers + `(table $other 1 externref) (table $t 4 funcref) (global $g funcref (ref.func $two))
			(elem (table $t) (i32.const 0) func $two) (elem (table $t) (i32.const 1) funcref (ref.func $one) (ref.null func)) (elem declare func $one)`,
			indirect(0) + indirect(1) + store(32, `(ref.is_null (select (result funcref) (table.get $t (i32.const 2)) (global.get $g) (local.get $n)))`)},
		"an import in a table": {`(table funcref (elem $receive))`, `(call_indirect (param i32) (i32.const 16) (i32.const 0))`},
		"tables changed while initializing": {numbers + `(table $t 1 funcref) (elem $later func $one $two)
			(func (export "_initialize") (drop (table.grow $t (ref.func $two) (i32.const 3)))
				(table.init $t $later (i32.const 0) (i32.const 0) (i32.const 2)) (elem.drop $later) (table.copy $t $t (i32.const 3) (i32.const 0) (i32.const 1)))`,
			indirect(0) + indirect(1) + indirect(2) + indirect(3) + store(32, `(table.size $t)`)},
		"a table changed in a call": {numbers + `(table $t funcref (elem $one)) (elem declare func $two)`,
			indirect(0) + `(table.set $t (i32.const 0) (ref.func $two))`},
		"a table with its own maximum": {`(table $t 1 2 funcref)`, store(16, `(table.grow $t (ref.null func) (i32.const 5))`)},
		"a reference global": {numbers + `(elem declare func $one) (global $g (mut funcref) (ref.null func))`,
			store(16, `(ref.is_null (global.get $g))`) + `(global.set $g (ref.func $one))`},
		"stack given back on every way out": {`(func $ways (param i32) (if (i32.eq (local.get 0) (i32.const 1)) (then (return)))
				(br_if 0 (i32.eq (local.get 0) (i32.const 2))) (block (br_table 1 0 (local.get 0))))`,
			`(loop (call $ways (i32.and (local.get $n) (i32.const 3)))
				(br_if 0 (i32.ne (i32.const 1000000) (local.tee $n (i32.add (local.get $n) (i32.const 1))))))`},
	} {
		t.Run(name, func(t *testing.T) {
			module := moduleOf("equal", assemble(t, skillText(test.declarations, test.body)))
			wantAsPlain(t, module, echo, abi.Call{}, abi.Call{}, abi.Call{Tool: "longer"}, abi.Call{})
		})
	}
}

// Each call sums all of memory, and then spoils a part that its input chooses: pages that are
// rewound by copying or by the kernel, inside the image or past it.
func TestNoByteOutlivesACall(t *testing.T) {
	module := moduleOf("scribbler", assemble(t, skillText(`(func (export "_initialize") (drop (memory.grow (i32.const 127)))
		(memory.fill (i32.const 100000) (i32.const 7) (i32.const 3000000)))`, `
		(loop (i64.store (i32.const 16) (i64.add (i64.rotl (i64.load (i32.const 16)) (i64.const 1)) (i64.load (local.get $n))))
			(br_if 0 (i32.ne (i32.const 0x800000) (local.tee $n (i32.add (local.get $n) (i32.const 8))))))
		(local.set $n (i32.mul (local.get $length) (i32.const 65536)))
		(memory.fill (local.get $n) (i32.const 9) (i32.sub (i32.const 0x800000) (local.get $n)))`)))
	from := func(page int) abi.Call { return abi.Call{Tool: strings.Repeat("x", page-len(`{"tool":""}`))} }
	for _, first := range []int{20, 40, 120} {
		module.Name = fmt.Sprint("scribbler", first)
		wantAsPlain(t, module, echo, from(first), from(12), from(127), from(60))
	}
}

func TestRewindingRestoresEveryPage(t *testing.T) {
	const pages = 2048
	content := make([]byte, pages*pageBytes)
	random := rand.New(rand.NewPCG(1, 2))
	scribble := func(memory []byte, places int) {
		for range places {
			memory[random.IntN(len(memory))]++
		}
	}
	scribble(content[:len(content)/2], pages/4)
	image, err := newImage(content)
	if err != nil {
		t.Fatal(err)
	}
	defer image.close()
	for _, firstPlaces := range []int{0, 40, 10 * pages} {
		memory, err := newMemory(int64(len(content)))
		if err != nil || memory.startFrom(image) != nil {
			t.Fatal("cannot map the image: ", err)
		}
		defer memory.Free()
		for _, places := range []int{firstPlaces, 10 * pages, 3} {
			scribble(memory.Reallocate(uint64(len(content))), places)
			if err := memory.rewind(image); err != nil || !bytes.Equal(memory.content(), content) {
				t.Fatalf("after %d writes and then %d, the memory differs from its image: %v", firstPlaces, places, err)
			}
		}
	}
}

func TestInitializationRunsOnce(t *testing.T) {
	module := moduleOf("once", assemble(t, skillText(`(func (export "aromba_warm") (drop (call $random (i32.const 16) (i32.const 16))))`,
		`(drop (memory.grow (i32.const 1)))`)))
	first, err := shared.Call(t.Context(), module, Limits{}, abi.Call{}, echo)
	if err != nil || bytes.Equal(first.Text, make([]byte, 64)) {
		t.Fatalf("got %q, %v", first.Text, err)
	}
	wantAnswer(t, shared, module, strings.TrimRight(string(first.Text), "\x00"))
}

func TestTwoCallsNeverShareRandomNumbers(t *testing.T) {
	seen := map[string]bool{}
	for range 4 {
		for source, values := range callGo[map[string][]string](t, "random", "{}") {
			for i, value := range values {
				if seen[value] {
					t.Fatalf("draw %d from %s was seen before: %s", i, source, value)
				}
				seen[value] = true
			}
		}
	}
	if len(seen) != 4*(3*300+3) {
		t.Errorf("saw %d values", len(seen))
	}
}

func TestEachCallHasTheRealTime(t *testing.T) {
	const nap = 20 * time.Millisecond
	var previous time.Duration
	for range 2 {
		before := time.Now()
		got := callGo[[]int64](t, "clock", `{"count":20}`)
		wall, sinceLoad, slept := time.Unix(0, got[0]), time.Duration(got[1]), time.Duration(got[2])
		if wall.Before(before) || wall.After(time.Now()) || sinceLoad < previous || slept < nap {
			t.Errorf("at %v the module saw %v, %v after loading, and slept %v", before, wall, sinceLoad, slept)
		}
		previous = sinceLoad + nap
	}
}

func TestConcurrentCallsKeepApart(t *testing.T) {
	module, _ := goSkill(t)
	var group sync.WaitGroup
	for caller := range 8 {
		group.Go(func() {
			for i := range 30 {
				call := toolCall("remember", fmt.Sprintf(`{"count":%d}`, caller*i*5000))
				if reply, err := shared.Call(t.Context(), module, Limits{}, call, echo); err != nil || string(reply.Text) != "0 200" {
					t.Errorf("got %q, %v", reply.Text, err)
				}
			}
		})
	}
	group.Wait()
}
