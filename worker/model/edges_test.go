package model

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxCalls, "over the limit", func(size int) error {
		calls := edge.Each(size, `{"index":#,"id":"c#","function":{"name":"a","arguments":"{}"}}`, ",")
		return edge.Of(answering(ok(`{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[`+calls+`]}}]}`)).ask(t, "openai"))
	})
	edge.Try(t, maxComplaint, "cut", func(size int) error {
		const complaint = `{"error":{"message":"quince"}}`
		_, err := answering(scripted{status: 400, body: fmt.Sprintf("%*s", size, complaint)}).ask(t, "openai")
		return edge.Cut(!strings.Contains(fmt.Sprint(err), "quince"), nil)
	})
	edge.Try(t, maxTokens, "cut", func(size int) error {
		b, first := answering(ok(hello)), modelOf("anthropic")
		first.Window = 2 * size
		b.Next(t.Context(), wire.Models{First: first}, Request{})
		return edge.Cut(!strings.Contains(b.last(), fmt.Sprint(`"max_tokens":`, size)), nil)
	})
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, err := answering(dripping(begun)).ask(t, "openai")
		if testbed.Has(t, fmt.Sprint(err), "had not finished after 20m0s"); time.Since(began) != longestReply {
			t.Errorf("it ended after %s", time.Since(began))
		}
	})
	synctest.Test(t, func(t *testing.T) {
		client := NewClient(func(context.Context, string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			go io.Copy(io.Discard, theirs)
			go func() {
				time.Sleep(time.Second)
				io.WriteString(theirs, "HTTP/1.1 200 OK\r\nA: "+edge.Letters(maxComplaint)+"\r\n\r\n")
			}()
			return ours, nil
		})
		_, err := client.Next(t.Context(), wire.Models{First: wire.ModelKey{Model: wire.Model{URL: "http://localhost/v1", Name: "small"}}}, Request{})
		testbed.Has(t, fmt.Sprint(err), "headers exceeded 65536 bytes")
	})
}
