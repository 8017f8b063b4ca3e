package host

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"aromba/host/rewrite"
	"aromba/internal/testbed/edge"
	"aromba/manifests"
	"aromba/sdk/abi"
)

func TestEdges(t *testing.T) {
	for _, e := range []struct {
		most        int
		words, body string
	}{
		{1024, "memory cap", `(drop (memory.grow (i32.sub (i32.const %d) (i32.const 1))))`},
		{rewrite.MaxTableEntries, "table cap", `(drop (table.grow 0 (ref.null func) (i32.const %d)))`},
		{maxRequests, "1000 requests", `(loop (drop (call $request (i32.const 0) (i32.const 1) (i32.const 0) (i32.const 1)))
			(br_if 0 (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const %d))))`},
		{maxRequestName, "64 bytes of name", `(drop (call $request (i32.const 0) (i32.const %d) (i32.const 0) (i32.const 1)))`},
		{maxArgumentBytes, "64 KiB of arguments", growTo60MiB + `(drop (call $request (i32.const 0) (i32.const 1) (i32.const 0) (i32.const %d)))`},
		{maxOutputBytes, "output cap", growTo60MiB + `(call $finish (i32.const 13) (i32.const %d)) (return)`},
		{maxLogBytes, "log cap", growTo60MiB + `(i32.store (i32.const 104) (i32.const %d)) (drop (call $write (i32.const 2) (i32.const 100) (i32.const 1) (i32.const 200)))`},
	} {
		edge.Try(t, e.most, e.words, func(size int) error {
			return callHostile(t, moduleOf("edge", assemble(t, skillText(`(table 0 funcref)`, fmt.Sprintf(e.body, size)))), Limits{}, abi.Call{})
		})
	}
	asker := moduleOf("asker", assemble(t, skillText("", `(drop (call $request (i32.const 0) (i32.const 1) (i32.const 0) (i32.const 1)))`)))
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t, t.TempDir(), time.Hour)
		edge.Try(t, int(manifests.DefaultTime.Milliseconds())-1, "time cap of 10s", func(size int) error {
			return edge.Of(h.Call(t.Context(), asker, Limits{}, abi.Call{}, func(ctx context.Context, _ string, _ []byte) ([]byte, error) {
				time.Sleep(time.Duration(size) * time.Millisecond)
				synctest.Wait()
				return nil, ctx.Err()
			}))
		})
	})
}
