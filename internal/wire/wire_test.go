package wire_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

const (
	echo   wire.Request[string, string]       = "echo"
	fail   wire.Request[wire.None, wire.None] = "fail"
	hang   wire.Request[wire.None, wire.None] = "hang"
	quit   wire.Request[wire.None, wire.None] = "quit"
	count  wire.Request[wire.None, int]       = "count"
	tunnel wire.Request[wire.None, wire.None] = "tunnel"
)

func serve(conn wire.Conn) {
	for {
		envelope, arguments, err := conn.ReceiveRequest(wire.MaxRequest)
		if err != nil {
			conn.SendReply(wire.Reply{Error: wire.AsError(err)})
			return
		}
		switch envelope.Name {
		case string(echo):
			conn.SendReply(wire.Reply{Data: arguments, Text: fmt.Appendf(nil, "skill=%s\nlimited=%v", envelope.Skill, envelope.Within > 0)})
		case string(fail):
			conn.SendReply(wire.Reply{Error: wire.AsError(fmt.Errorf("outer: %w", wire.Errorf(wire.Missing, "inner")))})
		case string(count):
			for _, number := range []string{"1", "2", "3"} {
				conn.SendReply(wire.Reply{Data: []byte(number)})
			}
		case string(tunnel):
			conn.SendReply(wire.Reply{})
			io.WriteString(conn, "raw bytes")
			return
		case string(quit):
			return
		}
	}
}

// open serves a socket for one user, until the test ends or shut is called.
func open(t *testing.T, socket string, uid int) (client *wire.Client, shut func()) {
	listener, err := wire.Listen(socket, os.Getegid())
	testbed.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { wire.Door{Listener: listener, UID: uid, Serve: serve}.Open(ctx) })
	client, shut = wire.NewClient(socket), func() { stop(); serving.Wait() }
	t.Cleanup(shut)
	t.Cleanup(client.Close)
	return client, shut
}

func TestRequests(t *testing.T) {
	// The path is too long for a socket's address.
	socket := testbed.Write(t, t.TempDir(), strings.Repeat("long/", 30)+"socket", "left over")
	client, _ := open(t, socket, os.Geteuid())
	if info, err := os.Stat(socket); err != nil || info.Mode().Perm() != 0o660 {
		t.Errorf("got %v, %v", info, err)
	}
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() {
			sent := strings.Repeat(fmt.Sprint(i, "\n"), 1000*i)
			if got, text, err := echo.SendForText(t.Context(), client, sent); got != sent || string(text) != "skill=\nlimited=false" || err != nil {
				t.Errorf("got %.20q, %q, %v", got, text, err)
			}
		})
	}
	callers.Wait()

	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	reply, err := client.Forward(ctx, wire.Envelope{Name: string(echo), Skill: "system"}, []byte("7"))
	testbed.Must(t, err)
	testbed.Has(t, string(reply), "{\"data\":7}\nskill=system\nlimited=true")

	if _, err := fail.Send(ctx, client, wire.None{}); !errors.Is(err, wire.Missing) || err.Error() != "outer: inner" {
		t.Errorf("got %v", err)
	}
	sum := 0
	if err := count.Stream(ctx, client, wire.None{}, func(number int, _ []byte) bool { sum += number; return number < 3 }); err != nil || sum != 6 {
		t.Errorf("got %d, %v", sum, err)
	}
	pipe, err := tunnel.Open(ctx, client, wire.None{})
	testbed.Must(t, err)
	defer pipe.Close()
	if got, _ := io.ReadAll(pipe); string(got) != "raw bytes" {
		t.Errorf("got %q", got)
	}
}

func TestAClientOutlivesItsPeer(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "socket")
	client, shut := open(t, socket, os.Geteuid())
	works := func() error {
		_, err := echo.Send(t.Context(), client, "")
		return err
	}
	ended, end := context.WithCancel(t.Context())
	end()
	if _, err := hang.Send(ended, client, wire.None{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := quit.Send(t.Context(), client, wire.None{}); !errors.Is(err, wire.ErrDown) {
		t.Errorf("got %v", err)
	}
	testbed.Must(t, works())
	shut()
	_, shut = open(t, socket, os.Geteuid())
	testbed.Must(t, works())
	if shut(); !errors.Is(works(), wire.ErrDown) {
		t.Error("a closed socket is not reported as down")
	}
}

func TestEdgesBadMessages(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "socket")
	client, _ := open(t, socket, os.Geteuid())
	if _, err := echo.Send(t.Context(), client, strings.Repeat("x", wire.MaxRootRequest)); !errors.Is(err, wire.Limit) {
		t.Errorf("got %v", err)
	}
	for message, want := range map[string]string{
		"\xff\xff\xff\xff":                `"limit"`,
		"\x00\x00\x00\x00":                `"invalid"`,
		"\x00\x00\x00\x0a" + `{"root":1}`: `unknown field`,
	} {
		conn, err := wire.Connect(socket)
		testbed.Must(t, err)
		io.WriteString(conn, message)
		reply, err := conn.Receive(wire.MaxReply)
		testbed.Must(t, err, conn.Close())
		testbed.Has(t, string(reply), want)
	}
}

func TestEdgesADoorTurnsCallersAway(t *testing.T) {
	client, _ := open(t, filepath.Join(t.TempDir(), "socket"), os.Geteuid()+1)
	if _, err := echo.Send(t.Context(), client, ""); !errors.Is(err, wire.Refused) {
		t.Errorf("another user got %v", err)
	}

	socket := filepath.Join(t.TempDir(), "socket")
	client, _ = open(t, socket, os.Geteuid())
	var held wire.Conn
	for range wire.MaxConnections {
		conn, err := wire.Connect(socket)
		testbed.Must(t, err)
		defer conn.Close()
		held = conn
	}
	if _, err := echo.Send(t.Context(), client, ""); !errors.Is(err, wire.Limit) {
		t.Errorf("one caller too many got %v", err)
	}
	held.Close()
	testbed.Await(t, "a place is free again", func() bool {
		_, err := echo.Send(t.Context(), client, "")
		return err == nil
	})
}
