package host

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/sdk/abi"
)

// mapped returns the bytes of machine code and the number of snapshots that the process has
// mapped or open.
func mapped(t *testing.T) (code int64, snapshots int) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`(?m)^(\w+)-(\w+) r-xp 0+ 00:00 0 *$`).FindAllStringSubmatch(string(maps), -1) {
		start, _ := strconv.ParseInt(match[1], 16, 64)
		end, _ := strconv.ParseInt(match[2], 16, 64)
		code += end - start
	}
	descriptors, _ := os.ReadDir("/proc/self/fd")
	for _, descriptor := range descriptors {
		target, _ := os.Readlink("/proc/self/fd/" + descriptor.Name())
		maps = append(maps, target...)
	}
	return code, strings.Count(string(maps), "memfd:snapshot")
}

func TestEvictionUnmapsAModule(t *testing.T) {
	module, _ := goSkill(t)
	if err := shared.Compile(t.Context(), module); err != nil {
		t.Fatal(err)
	}
	returnMemory()
	codeBefore, snapshotsBefore := mapped(t)
	const slack = 1 << 20
	h := newHost(t, shared.cache.folder, 20*time.Millisecond)
	for range 2 {
		_, err := h.Call(t.Context(), module, Limits{}, toolCall("work", "{}"), func(ctx context.Context, request string, arguments []byte) ([]byte, error) {
			time.Sleep(3 * h.idle)
			if code, snapshots := mapped(t); code < codeBefore+slack || snapshots == 0 || !slices.Equal(h.loaded(), []string{"gopher"}) {
				t.Errorf("during a call there are %d bytes of code and %d snapshots, and %q is loaded", code, snapshots, h.loaded())
			}
			return echo(ctx, request, arguments)
		})
		if err != nil {
			t.Fatal(err)
		}
		eventually(t, "the module is unmapped", func() bool {
			code, snapshots := mapped(t)
			return len(h.loaded()) == 0 && code < codeBefore+slack && snapshots <= snapshotsBefore
		})
	}
}

func TestCallsRaceEvictionAndNewVersions(t *testing.T) {
	h := newHost(t, t.TempDir(), 0)
	var group sync.WaitGroup
	for _, text := range []string{"old", "old", "new", "new"} {
		module := saying(t, "contended", text)
		group.Go(func() {
			for range 8 {
				wantAnswer(t, h, module, text)
			}
		})
	}
	group.Wait()
}

func TestACallOutlivesItsVersion(t *testing.T) {
	h := newHost(t, t.TempDir(), time.Hour)
	old := moduleOf("upgraded", assemble(t, skillText(`(data (i32.const 16) "old")`, `(drop (call $request (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0)))`)))
	reply, err := h.Call(t.Context(), old, Limits{}, abi.Call{}, func(context.Context, string, []byte) ([]byte, error) {
		wantAnswer(t, h, saying(t, "upgraded", "new"), "new")
		returnMemory()
		return nil, nil
	})
	if err != nil || !strings.HasPrefix(string(reply.Text), "old") {
		t.Errorf("got %q, %v", reply.Text, err)
	}
}

func TestAClosedHostRefuses(t *testing.T) {
	h, module := newHost(t, t.TempDir(), time.Hour), saying(t, "late", "")
	if err := h.Load(t.Context(), module, Limits{}); err != nil || len(h.loaded()) != 1 {
		t.Fatalf("loaded %q, %v", h.loaded(), err)
	}
	h.Close()
	if err := h.Load(t.Context(), module, Limits{}); !errors.Is(err, errClosed) || len(h.loaded()) != 0 {
		t.Errorf("loaded %q, %v", h.loaded(), err)
	}
}

// It passes maxLoaded.
func TestEdgesOnlySoManyModulesStayLoaded(t *testing.T) {
	h, module := newHost(t, t.TempDir(), time.Hour), saying(t, "", "")
	for _, module.Name = range strings.Split("abcdefghaij", "") {
		testbed.Must(t, edge.Of(h.Call(t.Context(), module, Limits{Memory: 1 << 20}, abi.Call{}, echo)))
	}
	if loaded := strings.Join(h.loaded(), ""); loaded != "adefghij" {
		t.Errorf("%s are loaded", loaded)
	}
}

// loaded returns the names of the modules that are in memory, in order.
func (h *Host) loaded() []string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	var names []string
	for name, s := range h.slots {
		if s.program != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
