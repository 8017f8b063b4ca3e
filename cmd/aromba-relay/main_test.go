package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/link"
	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
	"aromba/internal/tether"
	"aromba/internal/wire"
)

func command(t *testing.T, input string, arguments ...string) *exec.Cmd {
	release, err := testbed.Built()
	testbed.Must(t, err)
	relay := exec.CommandContext(t.Context(), release.Relay(), arguments...)
	if input != "" {
		relay.Stdin = strings.NewReader(input)
	}
	return relay
}

// start returns what the relay printed before "ready".
func start(t *testing.T, relay *exec.Cmd) (printed []string) {
	t.Helper()
	relay.Stderr = os.Stderr
	output, err := relay.StdoutPipe()
	testbed.Must(t, err, relay.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); printed = append(printed, lines.Text()) {
		if lines.Text() == "ready" {
			return printed
		}
	}
	t.Fatalf("the relay printed %q, and ended", printed)
	return nil
}

func lastWord(text string) string { return strings.Fields(text)[len(strings.Fields(text))-1] }

func pair(t *testing.T, telegram *faketelegram.Server, relay link.Relay) {
	t.Helper()
	enrolled, err := relay.Enrol(t.Context(), "web1")
	testbed.Must(t, err)
	ada := telegram.User("Ada")
	chat := telegram.Private(ada)
	chat.Say(ada, "/start "+enrolled.Code)
	testbed.Await(t, "the chat is welcomed", func() bool { return len(chat.FromBot()) > 0 })
	testbed.Has(t, chat.FromBot()[0].Text, "web1 is paired")
}

func TestServe(t *testing.T) {
	telegram, data := faketelegram.New(t), t.TempDir()+"/new"
	serve := []string{"serve", "--data", data, "--listen", "127.0.0.1:0", "--telegram-url", telegram.URL}
	relay := command(t, telegram.Token+"\r\n", serve...)
	printed := start(t, relay)
	address := lastWord(printed[3])
	client := link.Relay{URL: "http://" + address, Token: lastWord(printed[2]), Dial: func(context.Context) (net.Conn, error) { return net.Dial("tcp", address) }}
	pair(t, telegram, client)

	for want, arguments := range map[string][]string{
		"only one relay at a time":  serve,
		"takes nothing but options": {"bot", "--data", data, telegram.Token},
		"--cert and --key":          {"serve", "--data", data, "--listen", "127.0.0.1:0", "--cert", data + "/absent"},
		"for another Bot API":       {"serve", "--data", data, "--listen", "127.0.0.1:0", "--telegram-url", telegram.URL + "/other"},
	} {
		output, err := command(t, "", arguments...).CombinedOutput()
		testbed.Has(t, fmt.Sprint(string(output), err), want, "exit status")
		testbed.HasNot(t, string(output), telegram.Token)
	}

	renewed, err := command(t, "", "key", "--data", data).Output()
	testbed.Must(t, err)
	if _, err := client.Enrol(t.Context(), "web2"); err != link.ErrUnknown {
		t.Errorf("the old key got %v", err)
	}
	testbed.Must(t, relay.Process.Signal(syscall.SIGTERM), relay.Wait())

	relay = command(t, "", serve...)
	if printed = start(t, relay); len(printed) != 1 {
		t.Errorf("a second start printed %q", printed)
	}
	address, client.Token = lastWord(printed[0]), lastWord(string(renewed))
	pair(t, telegram, client)
	testbed.Must(t, relay.Process.Signal(syscall.SIGTERM), relay.Wait())
}

func TestPlainHTTPStaysOffTheNetwork(t *testing.T) {
	for address, want := range map[string]bool{"127.0.0.1:0": true, "[::1]:1": true, "10.0.0.2:80": true, "localhost:1": true,
		":80": false, "0.0.0.0:80": false, "[::]:80": false, "192.0.2.1:80": false, "example.com:80": false} {
		if isPrivate(address) != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
}

func TestLocal(t *testing.T) {
	const user = 61234
	testbed.NeedRoot(t)
	telegram, home := faketelegram.New(t), layout.Home(testbed.Folder(t))
	for _, folder := range []string{home.RelayConfig(), home.RelayData(), home.Sockets()} {
		testbed.Must(t, os.MkdirAll(folder, 0o755), os.Chown(folder, user, user))
	}
	relay := command(t, "", "local", string(home), "0")
	refusal, _ := command(t, "", relay.Args[1:]...).CombinedOutput()
	testbed.Has(t, string(refusal), "never runs as root")

	// The build's own folder may be closed to other users.
	program, err := os.ReadFile(relay.Path)
	relay.Path = layout.Release(home).Relay()
	testbed.Must(t, err, os.WriteFile(relay.Path, program, 0o755))
	var sockets []*os.File
	for _, socket := range []string{home.RelayForRoot(), home.RelayForLinks()} {
		listener, err := wire.Listen(socket, 0)
		testbed.Must(t, err)
		defer listener.Close()
		file, err := listener.File()
		testbed.Must(t, err)
		sockets = append(sockets, file)
	}
	relay.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	input, theirs, err := tether.Pair()
	testbed.Must(t, err)
	relay.Stdin, relay.Stderr = theirs, os.Stderr
	testbed.Must(t, relay.Start(), theirs.Close())
	awaitReady, err := tether.Send(input, tether.Serve, sockets)
	if err != nil || !awaitReady() {
		t.Fatalf("the relay did not get ready: %v", err)
	}

	root := wire.NewClient(home.RelayForRoot())
	_, err = wire.SetBot.Send(t.Context(), root, wire.Bot{})
	testbed.Has(t, fmt.Sprint(err), "no bot yet")
	name, err := wire.SetBot.Send(t.Context(), root, wire.Bot{Token: telegram.Token, URL: telegram.URL})
	testbed.Must(t, err)
	client := link.Relay{URL: link.LocalURL, Dial: func(context.Context) (net.Conn, error) { return wire.Connect(home.RelayForLinks()) }}
	if _, err := client.Enrol(t.Context(), "worker"); err != link.ErrUnknown {
		t.Errorf("enrolling with no key, as the Worker could, got %v", err)
	}
	client.Token = name.JoinKey
	pair(t, telegram, client)
	testbed.Must(t, input.Close(), relay.Wait())
}

func TestAnInterruptedPromptLeavesTypingShown(t *testing.T) {
	_, terminal := testbed.Keyboard(t)
	echoes := func() bool {
		settings, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
		testbed.Must(t, err)
		return settings.Lflag&unix.ECHO != 0
	}
	relay := command(t, "", "bot", "--data", t.TempDir())
	relay.Stdin = terminal
	testbed.Must(t, relay.Start())
	testbed.Await(t, "the prompt", func() bool { return !echoes() })
	testbed.Must(t, relay.Process.Signal(os.Interrupt))
	relay.Wait()
	if !echoes() {
		t.Error("the terminal's echo was left off")
	}
}
