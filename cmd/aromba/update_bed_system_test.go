//go:build system

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/internal/testbed"
	"aromba/internal/versions"
	"aromba/internal/wire"
	"aromba/warden/state"
)

// One Warden serves every publisher and version: it takes the first from its environment, and any
// Warden takes the second from its folder's name. It can also run for a release that has only stand-ins.
var pliantWarden = sync.OnceValues(func() ([]byte, error) {
	folder, err := os.MkdirTemp("", "aromba-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	if err := testbed.AlteredWarden(folder+"/warden", map[string]string{
		"internal/release": `package release; import ("fmt"; "os")
			func init() { fmt.Sscan(os.Getenv("PUBLISHER"), &host, &releaseKey, &freezeKey, &rotationKey) }`,
		"warden": `package warden; import ("cmp"; "os")
			func workerOr(usual string) string { return cmp.Or(os.Getenv("WORKER"), usual) }
			func init() {
				if os.Getenv("HASTE") != "" { settling, lookEvery, updatesEvery, trialLasts = 0, 20e6, 100e6, 0 }
				if os.Getenv("IMPATIENT") != "" { fetchTime = 2e9 }
			}`},
		testbed.Swap{File: "warden/worker.go", Old: "release.Worker()", New: "workerOr(release.Worker())"},
		testbed.Swap{File: "cmd/aromba-warden/main.go", Old: "layout.ThisRelease()", New: `layout.ThisRelease()
			if folder := os.Getenv("RELEASE"); folder != "" { programs = layout.Release(folder) }`},
	); err != nil {
		return nil, err
	}
	return os.ReadFile(folder + "/warden")
})

// A subscriber is a home with releases of its own, and their publisher. The test stands in for systemd.
type subscriber struct {
	testbed.Instance
	t         *testing.T
	publisher *testbed.Publisher
	// programs is a release with no skills.
	programs    layout.Release
	environment []string
	terminal    *wire.Client
	// trace, if set, is given each change that the Warden is about to make.
	trace   func(process int, written string)
	process int
	ended   chan int
}

// newSubscriber has version 1.0.0 in place under top, and not yet started.
func newSubscriber(t *testing.T, top string) *subscriber { return subscribe(t, top, false) }

// newLightSubscriber is for a test that updates many times. Its releases have a short script for the
// Warden, which runs the real one and the real Worker from elsewhere, so there is little to fetch and hash.
func newLightSubscriber(t *testing.T, top string) *subscriber { return subscribe(t, top, true) }

func subscribe(t *testing.T, top string, light bool) *subscriber {
	testbed.NeedRoot(t)
	built, builtError := testbed.Built()
	warden, err := pliantWarden()
	testbed.Must(t, builtError, err)
	s := &subscriber{Instance: testbed.Instance{Release: built, Home: layout.Home(top + "/home")}, t: t, publisher: testbed.NewPublisher(t), programs: layout.Release(testbed.Folder(t))}
	testbed.Must(t, os.WriteFile(s.programs.Warden(), warden, 0o755))
	for _, path := range []string{built.Worker(), built.Shim()} {
		program, err := os.ReadFile(path)
		testbed.Must(t, err, os.WriteFile(filepath.Join(string(s.programs), filepath.Base(path)), program, 0o755))
	}
	if light {
		outside := layout.Release(testbed.Folder(t))
		script := fmt.Sprintf("#!/bin/sh\ncd -P \"${0%%/*}\" && RELEASE=$PWD WORKER=%s exec %s \"$@\"\n", outside.Worker(), outside.Warden())
		testbed.Must(t, os.Rename(s.programs.Warden(), outside.Warden()), os.Rename(s.programs.Worker(), outside.Worker()),
			os.WriteFile(s.programs.Warden(), []byte(script), 0o755), os.WriteFile(s.programs.Worker(), []byte("a stand-in"), 0o755))
	}
	testbed.Must(t, s.Settle(), versions.Put(s.Home, "1.0.0", func(folder string) error { return os.CopyFS(folder, os.DirFS(string(s.programs))) }), versions.Switch(s.Home, "1.0.0"))
	keys := s.publisher.Settings
	s.environment, s.terminal = []string{fmt.Sprintln("PUBLISHER=", keys.Host, keys.ReleaseKey, keys.FreezeKey, keys.RotationKey)}, wire.NewClient(s.Home.WardenForRoot())
	t.Cleanup(s.stop)
	return s
}

// start runs whichever version is current, and waits until it is ready.
func (s *subscriber) start(environment ...string) *subscriber {
	s.t.Helper()
	s.stop()
	said, output, err := os.Pipe()
	testbed.Must(s.t, err)
	defer said.Close()
	command, ended := exec.Command(s.Home.Current().Warden(), string(s.Home)), make(chan int, 1)
	command.Env, command.Stdout, command.Stderr = append(environment, s.environment...), output, os.Stderr
	if s.ended = ended; s.trace == nil {
		testbed.Must(s.t, command.Start())
	}
	go func(trace func(int, string)) {
		defer output.Close()
		if trace == nil {
			command.Wait()
			ended <- command.ProcessState.ExitCode()
		} else {
			status, _ := testbed.Trace(command, trace)
			ended <- status.ExitStatus()
		}
	}(s.trace)
	if line, _ := bufio.NewReader(said).ReadString('\n'); line != "ready\n" {
		s.t.Fatalf("%s ended with %d before it was ready", versions.Current(s.Home), s.end())
	}
	conn, err := wire.Connect(s.Home.WardenForRoot())
	testbed.Must(s.t, err)
	defer conn.Close()
	peer, err := conn.Peer()
	testbed.Must(s.t, err)
	s.process = int(peer.Pid)
	return s
}

// end waits for the Warden's exit status.
func (s *subscriber) end() int {
	s.t.Helper()
	testbed.Await(s.t, "the Warden has ended", func() bool { return len(s.ended) > 0 })
	defer func() { s.ended = nil }()
	return <-s.ended
}

func (s *subscriber) stop() {
	if s.ended != nil && len(s.ended) == 0 {
		unix.Kill(s.process, syscall.SIGTERM)
	}
	if s.ended != nil {
		s.end()
	}
}

// restartsAs checks that the Warden makes way for a version, and starts that.
func (s *subscriber) restartsAs(version string, environment ...string) {
	s.t.Helper()
	if status := s.end(); status != versions.Restart {
		s.t.Fatalf("the Warden ended with %d", status)
	}
	s.start(environment...).isSound(version)
}

// isSound checks that a version runs, passes its integrity check, and has taken no step.
func (s *subscriber) isSound(version string) {
	s.t.Helper()
	s.isAt(version, wire.Calm)
}

func (s *subscriber) isAt(version string, step wire.Rung) {
	s.t.Helper()
	checked, err := wire.CheckIntegrity.Send(s.t.Context(), s.terminal, wire.None{})
	status, statusError := wire.Updates.Send(s.t.Context(), s.terminal, wire.None{})
	testbed.Must(s.t, err, statusError)
	if status.Running != version || versions.Current(s.Home) != version || !checked.Release || len(checked.Findings) > 0 || s.step() != step {
		s.t.Fatalf("%s runs and %s is current, not %s, at %s, with %+v", status.Running, versions.Current(s.Home), version, s.step(), checked)
	}
}

func (s *subscriber) step() wire.Rung {
	s.t.Helper()
	status, err := wire.Status.Send(s.t.Context(), s.terminal, wire.None{})
	testbed.Must(s.t, err)
	return status.Ladder.Step
}

func (s *subscriber) memory() release.Memory { return s.saved().Updates.Memory }

func (s *subscriber) saved() (saved *state.State) {
	// The file that is read may be wiped meanwhile, if a save has made it the spare.
	testbed.Await(s.t, "the state is read", func() bool {
		saved, _ = state.Load(s.Home.WardenState())
		return saved != nil
	})
	return saved
}

// try returns all that an aromba command printed.
func (s *subscriber) try(input string, arguments ...string) string {
	command := s.Command(arguments...)
	command.Stdin = strings.NewReader(input)
	output, _ := command.CombinedOutput()
	return string(output)
}

// outcome makes a request that ends in a card. The command would wait for systemd.
func outcome[Arguments any](s *subscriber, request wire.Request[Arguments, wire.Step], arguments Arguments) (card wire.Card, err error) {
	err = request.Stream(s.t.Context(), s.terminal, arguments, func(step wire.Step, _ []byte) bool {
		if step.Card != nil {
			card = *step.Card
		}
		return !step.Done
	})
	return card, err
}

func (s *subscriber) update() {
	s.t.Helper()
	_, err := outcome(s, wire.Update, wire.UpdateWish{})
	testbed.Must(s.t, err)
}

// publishToken publishes a release that could not run, for a test in which none may be installed.
func (s *subscriber) publishToken(version string) release.Tarball {
	return s.publisher.Release(filepath.Dir(testbed.Write(s.t, s.t.TempDir(), "aromba-warden", version)), version)
}

func (s *subscriber) asked(name string) (times int) {
	for _, asked := range s.publisher.Requests() {
		if asked == name {
			times++
		}
	}
	return times
}

// awaitLooks waits for so many looks, each of which has then been acted on.
func (s *subscriber) awaitLooks(more int) {
	s.t.Helper()
	before := s.asked(release.ManifestFile)
	testbed.Await(s.t, "it has looked again", func() bool { return s.asked(release.ManifestFile) > before+more })
}
