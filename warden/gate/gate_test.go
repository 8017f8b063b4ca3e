package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/netip"
	"os"
	"reflect"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestAddresses(t *testing.T) {
	for _, c := range []struct {
		plain, secure bool
		addresses     []string
	}{
		{true, true, []string{"127.0.0.1", "::1", "0.0.0.0", "10.1.2.3", "172.31.0.1", "192.168.1.1", "100.64.0.1", "fd12::1", "::ffff:10.0.0.1"}},
		{false, true, []string{"192.0.2.1", "172.32.0.1", "100.128.0.1", "2001:db8::1", "::ffff:192.0.2.1"}},
		{false, false, []string{"169.254.7.7", "::ffff:169.254.7.7", "fe80::1", "fe80::1%eth0", "224.0.0.1", "ff02::1", "64:ff9b::a9fe:707"}},
	} {
		for _, address := range c.addresses {
			for plain, want := range map[bool]bool{true: c.plain, false: c.secure} {
				if err := (Host{Plain: plain}).permits(netip.MustParseAddr(address)); (err == nil) != want {
					t.Errorf("%s, plain=%v: got %v", address, plain, err)
				}
			}
		}
	}
}

// None of these needs a name server.
func TestHostOf(t *testing.T) {
	for address, want := range map[string]Host{
		"HTTPS://API.Example.com/v1": {Address: "api.example.com:443"},
		"http://127.0.0.1:11434/v1":  {Address: "127.0.0.1:11434", Plain: true},
		"http://[::1]":               {Address: "[::1]:80", Plain: true},
	} {
		if got, err := HostOf(t.Context(), address); !reflect.DeepEqual(got, want) || err != nil {
			t.Errorf("%s: got %v, %v", address, got, err)
		}
	}
	for address, want := range map[string]string{
		"api.example.com": "write it like", "ftp://example.com": "write it like", "https://": "write it like",
		"https://ann:hunter2@example.com": "leave that out", "https://example.com?key=hunter2": "leave that out", "https://example.com/v1#a": "leave that out",
		"https://example.com:0": "not a port", "https://example.com:65536": "not a port", "https://bücher.example": "xn--",
		"http://192.0.2.1": "use https://", "https://169.254.7.7": "link-local", "https://[fe80::1%25eth0]": "link-local",
	} {
		_, err := HostOf(t.Context(), address)
		testbed.Has(t, fmt.Sprint(address, ": ", err), want)
		testbed.HasNot(t, fmt.Sprint(err), "hunter2")
	}
}

func TestTheListIsKept(t *testing.T) {
	path := t.TempDir() + "/network.toml"
	var list List
	for _, host := range []Host{{Address: "example.com:443", Known: []netip.Addr{netip.MustParseAddr("2001:db8::1")}}, {Address: "127.0.0.1:80", Plain: true}, {}} {
		before := maps.Clone(list)
		next, err := list.With(path, "model", host)
		loaded, loadError := Load(path)
		testbed.Must(t, err, loadError)
		if _, listed := loaded["model"]; !reflect.DeepEqual([]any{loaded["model"], listed, next, before}, []any{host, host.Address != "", loaded, list}) {
			t.Errorf("%v: made %v from %v, and loaded %v", host, next, list, loaded)
		}
		list = next
	}
	testbed.Must(t, os.WriteFile(path, []byte("[model"), 0), os.Remove(path+".spare"))
	_, err := Load(path)
	testbed.Has(t, fmt.Sprint(err), "cannot be read", "aromba key")
}

func TestWithoutANameServerAHostIsDialledWhereItWas(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer listener.Close()
	down := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no name server") }}
	host := Host{Address: fmt.Sprint("relay.test:", listener.Addr().(*net.TCPAddr).Port)}
	_, err = host.Dial(t.Context(), down)
	testbed.Has(t, fmt.Sprint(err), "no name server")

	host.Known = []netip.Addr{netip.MustParseAddr("127.0.0.2"), netip.MustParseAddr("127.0.0.1")}
	conn, err := host.Dial(t.Context(), down)
	testbed.Must(t, err)
	conn.Close()
}

func TestOnlyAListedHostIsDialled(t *testing.T) {
	listen := func() net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testbed.Must(t, err)
		t.Cleanup(func() { listener.Close() })
		return listener
	}
	listed, other := listen(), listen()
	list := List{"model": {Address: listed.Addr().String(), Plain: true}}
	if _, err := list.Dial(t.Context(), other.Addr().String()); !errors.Is(err, wire.Denied) {
		t.Fatalf("got %v", err)
	}

	remote, err := list.Dial(t.Context(), listed.Addr().String())
	testbed.Must(t, err)
	server, err := listed.Accept()
	testbed.Must(t, err)
	worker, warden := net.Pipe()
	go Pipe(warden, remote)
	go func() {
		defer server.Close()
		io.CopyN(server, server, 4)
	}()
	io.WriteString(worker, "echo")
	if got, err := io.ReadAll(worker); string(got) != "echo" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
