// Skill is a Go module for the host's tests, with a tool for each thing that they try.
package main

import (
	"bytes"
	"compress/gzip"
	crypto "crypto/rand"
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	"iter"
	old "math/rand"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"aromba/sdk"
)

type input struct {
	Path  string `json:"path,omitempty"`
	Count int    `json:"count,omitempty"`
}

var (
	loaded = time.Now()
	word   = regexp.MustCompile(`\pL+`)
	order  = map[int]bool{}
	kept   [][]byte
)

func tool[Result any](name string, run func(*sdk.Server, input) Result) {
	sdk.Tool(name, name, func(server *sdk.Server, in input) (Result, error) { return run(server, in), nil })
}

func init() {
	for i := range 200 {
		order[i] = true
	}
	sdk.Tool("work", "work", work)
	tool("resume", resume)
	tool("remember", remember)
	tool("random", random)
	tool("clock", clock)
	tool("reach", reach)
	tool("panic", func(_ *sdk.Server, in input) int { return outer(in.Count) })
	tool("recurse", func(_ *sdk.Server, in input) int { return descend(in.Count) })
	tool("print", func(_ *sdk.Server, in input) int { n, _ := fmt.Print(strings.Repeat("x", in.Count)); return n })
	tool("flood", func(_ *sdk.Server, in input) string { return strings.Repeat("x", in.Count) })
	tool("allocate", func(_ *sdk.Server, in input) int { kept = append(kept, make([]byte, in.Count)); return in.Count })
	tool("sleep", func(*sdk.Server, input) int { time.Sleep(time.Hour); return 0 })
	tool("exit", func(*sdk.Server, input) int { os.Exit(3); return 0 })
	tool("loop", func(*sdk.Server, input) int {
		for {
		}
	})
	tool("pester", func(server *sdk.Server, _ input) int {
		for {
			server.Stat("/")
		}
	})
}

func main() { sdk.Main() }

// work goes through much of the runtime: goroutines, growing stacks, recovery and collection.
func work(server *sdk.Server, in input) (map[string]any, error) {
	file, err := server.Read(in.Path, sdk.Filter{})
	if err != nil {
		return nil, err
	}
	words := word.FindAllString(file.Text, -1)
	slices.Sort(words)
	var packed bytes.Buffer
	var depth int
	var recovered any
	var group sync.WaitGroup
	group.Go(func() {
		writer := gzip.NewWriter(&packed)
		fmt.Fprint(writer, words)
		writer.Close()
	})
	group.Go(func() { depth = descend(in.Count); runtime.GC() })
	group.Go(func() {
		defer func() { recovered = fmt.Sprint(recover()) }()
		outer(in.Count)
	})
	group.Wait()
	return map[string]any{"words": len(words), "sum": sha256.Sum256(packed.Bytes()), "depth": depth, "recovered": recovered}, nil
}

// resume uses each way in which the runtime enters a function other than at its start.
func resume(_ *sdk.Server, in input) (events []string) {
	note := func(event any) { events = append(events, fmt.Sprint(event)) }
	rescue := func() { note(recover()) }
	func() {
		defer rescue()
		var missing *input
		note(missing.Count)
	}()
	func() {
		for range 2 { // a defer in a loop takes another path through the runtime
			defer rescue()
		}
		note(1 / in.Count)
	}()
	func() {
		for range slices.Values([]int{1, 2}) {
			defer rescue()
			defer panic("again")
		}
		panic("in a range over a function")
	}()
	next, stop := iter.Pull(strings.FieldsSeq("a coroutine"))
	defer stop()
	for text, more := next(); more; text, more = next() {
		note(text)
	}
	done := make(chan bool)
	go func() {
		defer close(done)
		runtime.Gosched()
		note(reflect.ValueOf(descend).Call([]reflect.Value{reflect.ValueOf(2000)})[0])
		runtime.Goexit()
	}()
	<-done
	return events
}

// remember reports what earlier calls left behind, and leaves something itself.
func remember(_ *sdk.Server, in input) string {
	found := fmt.Sprint(len(kept), len(order), os.Getenv("LEFT"))
	kept = append(kept, bytes.Repeat([]byte{1}, in.Count))
	clear(order)
	os.Setenv("LEFT", "behind")
	return found
}

func random(*sdk.Server, input) map[string][]string {
	drawn := map[string][]string{}
	add := func(source string, value any) { drawn[source] = append(drawn[source], fmt.Sprint(value)) }
	for range 300 {
		add("crypto/rand", crypto.Text())
		add("math/rand", old.Uint64())
		add("math/rand/v2", rand.Uint64())
	}
	add("maphash", maphash.String(maphash.MakeSeed(), ""))
	var firsts, picks []int
	ready := make(chan int)
	close(ready)
	for range 64 {
		for key := range order {
			firsts = append(firsts, key)
			break
		}
		select {
		case <-ready:
			picks = append(picks, 0)
		case <-ready:
			picks = append(picks, 1)
		}
	}
	add("map order", firsts)
	add("select", picks)
	return drawn
}

func clock(_ *sdk.Server, in input) []int64 {
	start := time.Now()
	time.Sleep(time.Duration(in.Count) * time.Millisecond)
	return []int64{start.UnixNano(), int64(start.Sub(loaded)), int64(time.Since(start))}
}

func reach(_ *sdk.Server, in input) []string {
	_, read := os.ReadFile(in.Path)
	_, list := os.ReadDir("/")
	write := os.WriteFile(in.Path, []byte("changed"), 0o600)
	_, stdin := os.Stdin.Read(make([]byte, 1))
	var reached []string
	for i, err := range []error{read, list, write, stdin} {
		if err == nil {
			reached = append(reached, fmt.Sprint("attempt ", i))
		}
	}
	return slices.Concat(reached, os.Environ(), os.Args)
}

//go:noinline
func outer(index int) int { return inner(index) + 1 }

//go:noinline
func inner(index int) int { return len(kept[index]) }

// descend never ends if depth is negative.
func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}
