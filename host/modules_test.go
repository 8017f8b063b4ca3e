package host

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"aromba/internal/testbed/corpus"
	"aromba/sdk/abi"
)

// shared is the host for tests that need none of their own, so the Go module compiles once.
var shared *Host

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "host")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	if shared, err = New(folder, time.Hour); err != nil {
		log.Fatal(err)
	}
	defer shared.Close()
	m.Run()
}

func newHost(t testing.TB, folder string, idle time.Duration) *Host {
	t.Helper()
	h, err := New(folder, idle)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	return h
}

func moduleOf(name string, wasm []byte) Module {
	return Module{
		Name:   name,
		Digest: fmt.Sprintf("%x", sha256.Sum256(wasm)),
		Bytes:  func(context.Context) ([]byte, error) { return wasm, nil },
	}
}

var buildGoSkill = sync.OnceValues(func() ([]byte, error) {
	path := filepath.Join(shared.cache.folder, "skill.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-trimpath", "-o", path, "./testdata/skill")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, output)
	}
	return os.ReadFile(path)
})

func goSkill(t *testing.T) (Module, []byte) {
	t.Helper()
	wasm, err := buildGoSkill()
	if err != nil {
		t.Fatal(err)
	}
	return moduleOf("gopher", wasm), wasm
}

func toolCall(name, input string) abi.Call { return abi.Call{Tool: name, Input: []byte(input)} }

// callGo calls a tool of the Go module that must succeed, and decodes its data.
func callGo[Data any](t *testing.T, tool, input string) (data Data) {
	t.Helper()
	module, _ := goSkill(t)
	reply, err := shared.Call(t.Context(), module, Limits{}, toolCall(tool, input), echo)
	if err != nil || reply.Error != nil {
		t.Fatalf("%s: %v, %v", tool, err, reply.Error)
	}
	if text, ok := any(&data).(*string); ok {
		*text = string(reply.Text)
	} else if err := json.Unmarshal(reply.Data, &data); err != nil {
		t.Fatal(err)
	}
	return data
}

// echo stands in for the Warden, and answers with the request.
func echo(_ context.Context, request string, arguments []byte) ([]byte, error) {
	return abi.Reply{Data: []byte("{}"), Text: fmt.Appendf(nil, "%s %s", request, arguments)}.Encode()
}

type fatal interface {
	Helper()
	Fatalf(string, ...any)
}

func needAssembler(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("wat2wasm"); err != nil {
		corpus.Lacks(t, "wat2wasm is not installed; it comes with wabt")
	}
}

// assemble does not validate, so that tests can make invalid modules too.
func assemble(t fatal, text string) []byte {
	t.Helper()
	if test, ok := t.(testing.TB); ok {
		needAssembler(test)
	}
	var complaint strings.Builder
	assembler := exec.Command("wat2wasm", "--debug-names", "--no-check", "--enable-threads", "--enable-tail-call", "--output=-", "-")
	assembler.Stdin, assembler.Stderr = strings.NewReader(text), &complaint
	wasm, err := assembler.Output()
	if err != nil {
		t.Fatalf("wat2wasm: %v\n%s", err, &complaint)
	}
	return wasm
}

// skillText is a module whose call runs body, with $length as the length of its message,
// and then replies with the 64 bytes at address 16.
func skillText(declarations, body string) string {
	return `(module
		(import "aromba_v1" "request" (func $request (param i32 i32 i32 i32) (result i32)))
		(import "aromba_v1" "receive" (func $receive (param i32)))
		(import "aromba_v1" "finish" (func $finish (param i32 i32)))
		(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
		(memory (export "memory") 1)
		(data (i32.const 13) "{}\n")
		` + declarations + `
		(func $call (export "aromba_call") (param $length i32) (local $n i32)
			` + body + `
			(call $finish (i32.const 13) (i32.const 67))))`
}

// saying is a module that replies with text.
func saying(t *testing.T, name, text string) Module {
	return moduleOf(name, assemble(t, skillText(fmt.Sprintf(`(data (i32.const 16) %q)`, text), "")))
}

func wantAnswer(t *testing.T, h *Host, module Module, want string) {
	t.Helper()
	reply, err := h.Call(t.Context(), module, Limits{}, abi.Call{}, echo)
	if got := strings.TrimRight(string(reply.Text), "\x00"); err != nil || got != want {
		t.Errorf("%s answered %q, %v; want %q", module.Name, got, err, want)
	}
}

func wantError(t *testing.T, err error, kind abi.ErrorKind, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got %v, want an error of kind %s", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
