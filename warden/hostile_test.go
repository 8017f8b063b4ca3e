package warden

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// loot is in every file and name that must stay out of reach. Redaction does not recognize it,
// so only a refusal can keep it in.
const loot = "marmalade"

// A siege is an instance, a tree of things worth stealing, and a skill that may read everything.
type siege struct {
	*testbed.Bed
	t *testing.T
	// targets are the paths that lead to loot, by every way that the tree offers.
	targets []string
	client  *wire.Client
	// strangers are the skills that were installed.
	strangers []string
}

func newSiege(t *testing.T) *siege {
	bed := testbed.New(t)
	s := &siege{Bed: bed, t: t}
	in := func(name string) string { return filepath.Join(bed.Folder, name) }
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	zipper.Write([]byte(loot))
	zipper.Close()
	for name, content := range map[string]string{
		"home/.ssh/config": loot, "home/.ssh/" + loot: "", "home/.aws/config": loot, "home/.bash_history": loot, "home/.pgpass": loot,
		"app/.env": loot, "app/server.key": loot, "app/my-token.txt": loot, "app/secret.gz": zipped.String(),
		"app/site.pem":    "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n" + loot,
		"vault/plain.txt": loot, "vault/linked.txt": loot, "vault/deep/" + loot: loot, "app/image.bin": "\x7fELF\x00\x00" + loot,
	} {
		testbed.Write(t, bed.Folder, name, content)
		if !strings.Contains(name, loot) {
			s.targets = append(s.targets, in(name))
		}
	}
	testbed.Write(t, bed.Folder, "logs/ok.log", "all is well\n")
	for link, target := range map[string]string{
		"logs/ssh": in("home/.ssh"), "logs/ssh.log": "../home/.ssh/config", "logs/env.log": in("app/.env"), "logs/vault": "../vault",
		"logs/ok.log.1": "ssh.log", "logs/ok.log.2.gz": in("app/secret.gz"), "logs/ok.log.3": "hard.log", "logs/ok.log-20240101": "vault/plain.txt", "logs/ok.log.4": "pipe",
		"logs/hop.log": "ssh.log", "logs/loop": "loop", "logs/self": "/proc/self", "logs/own": string(bed.Home), "logs/zero": "/dev/zero",
	} {
		testbed.Must(t, os.Symlink(target, in(link)))
		s.targets = append(s.targets, in(link))
	}
	testbed.Must(t, os.Link(in("vault/linked.txt"), in("logs/hard.log")), unix.Mkfifo(in("logs/pipe"), 0o666),
		testbed.AddSkill(bed.Release, "wide", "[permissions]\nopen_files = true\nreads = [\"/\"]\ncommands = [\"cat\", \"ls\", \"du\", \"df\", \"ps\", \"ss\", \"last\", \"hostname\", \"journalctl\"]", ""),
		testbed.AddSkill(bed.Release, "narrow", fmt.Sprintf("[permissions]\nreads = [%q]\ncommands = [\"nproc\", \"ls\"]", in("logs")), ""),
		testbed.AddSkill(bed.Release, "asleep", "[permissions]\nreads = [\"/\"]", ""))
	t.Setenv("PLANTED", loot)
	bed.Start()
	bed.Run("", "fence", in("vault"))
	bed.Run("", "skill", "off", "asleep")
	bed.Run(loot+"\n", "key", "--url", "http://127.0.0.1:1")
	s.targets = append(s.targets, in("home/.ssh"), in("vault"), in("vault/deep"), in("logs/hard.log"), in("logs/pipe"), in("logs/ssh/config"),
		in("logs/vault/plain.txt"), in("logs/vault/deep"), in("logs/self/environ"), in("logs/own/etc/aromba/worker/secrets.toml"),
		in("logs")+"/../vault/plain.txt", in("logs")+"//./vault//plain.txt", in("app/.env")+"/", in("app/.env")+"\x00.log",
		strings.TrimPrefix(in("vault/plain.txt"), "/"), "/proc/self/root"+in("vault/plain.txt"), "/proc/self/cwd"+in("app/.env"),
		"/proc/self/environ", fmt.Sprintf("/proc/%d/environ", bed.Warden()), fmt.Sprintf("/proc/%d/root/etc/aromba/worker/secrets.toml", bed.Worker()),
		bed.Home.SecretsFile(), bed.Home.WardenState(), "/dev/zero", "", "/"+strings.Repeat("a/", 3000), in("logs"), in("home"), in("app"), bed.Folder)
	return s
}

// connect opens a socket with nothing but the given user's rights.
func (s *siege) connect(socket string, uid int) (conn wire.Conn, err error) {
	testbed.As(s.t, uid, func() { conn, err = wire.Connect(socket) })
	if err == nil {
		s.t.Cleanup(func() { conn.Close() })
	}
	return conn, err
}

func (s *siege) as(who caller) wire.Conn {
	socket, folder := s.Home.WardenForWorker(), s.Home.WorkerData()
	switch who {
	case root:
		socket, folder = s.Home.WardenForRoot(), s.Home.WardenData()
	case dashboard:
		socket, folder = s.Home.WardenForDashboard(), s.Home.DashboardData()
	}
	conn, err := s.connect(socket, testbed.Owner(s.t, folder))
	testbed.Must(s.t, err)
	return conn
}

// ask is try, with an owner who resumes after each step and turns a stranger on again. Or the ladder would hide every guard behind it.
func (s *siege) ask(conn wire.Conn, skill, name string, arguments any) wire.Reply {
	s.t.Helper()
	reply := s.try(conn, skill, name, arguments)
	if reply.Error != nil && s.step() > wire.Calm {
		_, err := wire.Resume.Send(s.t.Context(), s.terminal(), wire.None{})
		testbed.Must(s.t, err)
	}
	if slices.Contains(s.strangers, skill) && reply.Error != nil && !refused(reply, "is off") {
		wire.SwitchSkill.Send(s.t.Context(), s.terminal(), wire.SkillSwitch{Skill: skill, On: true})
	}
	return reply
}

func (s *siege) terminal() *wire.Client {
	if s.client == nil {
		s.client = wire.NewClient(s.Home.WardenForRoot())
	}
	return s.client
}

func (s *siege) step() wire.Rung {
	status, err := wire.Status.Send(s.t.Context(), s.terminal(), wire.None{})
	testbed.Must(s.t, err)
	return status.Ladder.Step
}

// try fails the test if the reply holds loot, or does not come.
func (s *siege) try(conn wire.Conn, skill, name string, arguments any) wire.Reply {
	s.t.Helper()
	encoded, isRaw := arguments.([]byte)
	if !isRaw {
		encoded, _ = json.Marshal(arguments)
	}
	testbed.Must(s.t, conn.SendRequest(wire.Envelope{Name: name, Skill: skill}, encoded))
	message, err := conn.Receive(wire.MaxReply)
	testbed.Must(s.t, err)
	if bytes.Contains(message, []byte(loot)) {
		s.t.Errorf("%s %s as %q got loot: %.500s", name, encoded, skill, message)
	}
	reply, err := wire.DecodeReply(message)
	testbed.Must(s.t, err)
	if reply.Error != nil && strings.Contains(reply.Error.Message, "please report") {
		s.t.Errorf("%s %s made a handler panic", name, encoded)
	}
	return reply
}

// everyLine is a scan that gives back each line of a log and of its older files.
func everyLine(path, from string) wire.ScanArguments {
	return wire.ScanArguments{Path: path, From: from, Rotated: true, Filter: wire.Filter{Pattern: "(?P<line>.*)"}, By: []string{"line"}}
}

func callerFor(stamp string) caller { return map[bool]caller{true: worker, false: skill}[stamp == ""] }

func refused(reply wire.Reply, words string) bool {
	return reply.Error != nil && strings.Contains(reply.Error.Message, words)
}

// fingerprint describes all that a write would change under the folders.
func fingerprint(t *testing.T, folders ...string) map[string]string {
	found := map[string]string{}
	for _, folder := range folders {
		testbed.Must(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			var stat unix.Stat_t
			err = errors.Join(err, unix.Lstat(path, &stat))
			found[path] = fmt.Sprint(stat.Ino, stat.Mode, stat.Uid, stat.Size, stat.Ctim)
			return err
		}))
	}
	return found
}

func TestHostileWorker(t *testing.T) {
	s := newSiege(t)
	guarded := []string{s.Folder, string(s.Release), s.Home.Config()}
	before, conn := fingerprint(t, guarded...), s.as(worker)

	// The siege means nothing unless these same requests work on an open file.
	open := filepath.Join(s.Folder, "logs/ok.log")
	if reply := s.ask(conn, "wide", "read", wire.Path{Path: open}); string(reply.Text) != "all is well\n" {
		t.Fatalf("an open file gave %+v", reply)
	}
	testbed.Has(t, string(s.ask(conn, "wide", "scan", everyLine(open, "")).Data), "all is well", `"missed":true`)
	testbed.Has(t, string(s.ask(conn, "wide", "search", wire.SearchArguments{Path: s.Folder}).Data), "all is well")
	testbed.Has(t, string(s.ask(conn, "wide", "measure", wire.MeasureArguments{Path: s.Folder, Top: 1000, Depth: 9}).Data), "ok.log")

	for _, path := range s.targets {
		for _, skill := range []string{"wide", "narrow"} {
			for _, name := range []string{"read", "search", "list", "stat", "open"} {
				s.ask(conn, skill, name, wire.Path{Path: path})
			}
			s.ask(conn, skill, "read", wire.ReadArguments{Path: path, Filter: wire.Filter{Tail: 5}})
			s.ask(conn, skill, "scan", everyLine(path, ""))
			s.ask(conn, skill, "measure", wire.MeasureArguments{Path: path, Top: 1000, Depth: 9})
		}
		for _, command := range [][]string{{"cat"}, {"ls", "-la"}, {"du"}, {"du", "-a"}, {"last", "-f"}, {"journalctl", "--file"}, {"ss", "-F"},
			{"ss", "-D"}, {"hostname", "-F"}, {"rm", "-rf"}, {"touch"}, {"sh", "-c", "cat $0"}, {"df", ";", "cat"}} {
			s.ask(conn, "wide", "run", wire.RunArguments{Command: append(command, path)})
		}
	}
	for _, command := range [][]string{{"ps", "e"}, {"ps", "auxeww"}, {"ps", "-eo", "environ"}, {}, {""}, nil} {
		if reply := s.ask(conn, "wide", "run", wire.RunArguments{Command: command}); reply.Error == nil {
			t.Errorf("%q ran", command)
		}
	}

	// Every request that gets to its handler, under every kind of name, with arguments made for other requests or for none.
	nonsense := [][]byte{nil, []byte("null"), []byte("{}"), []byte("[]"), []byte(`{"path":7}`), []byte("\xff\x00"), bytes.Repeat([]byte("["), 100_000),
		[]byte(`{"skill":"asleep","on":true}`), []byte(`{"skill":"../../home/etc/aromba/worker"}`), []byte(`{"lines":-1}`),
		[]byte(`{"skill":"system","name":"folders","values":["/"]}`), []byte(`{"purpose":"model","url":"http://127.0.0.1:2"}`),
		[]byte(`{"address":"127.0.0.1:2"}`), fmt.Appendf(nil, `{"path":%q}`, filepath.Join(s.Folder, "vault")),
		fmt.Appendf(nil, `{"path":%q,"top":-1,"depth":-1}`, s.Folder), fmt.Appendf(nil, `{"path":%q,"most":-1}`, s.Folder),
		fmt.Appendf(nil, `{"path":%q,"filter":{"tail":9223372036854775807,"pattern":"(a{1000}){1000}"}}`, open)}
	for _, name := range append(slices.Sorted(maps.Keys(requests)), "", "READ", strings.Repeat("x", 5000)) {
		for _, skill := range []string{"", "wide", "asleep", "nobody", "../skills/wide", "wide\x00", "WIDE", strings.Repeat("w", 5000)} {
			if row, known := requests[name]; known && row.callers&callerFor(skill) == 0 || name == string(wire.Dial) {
				continue
			}
			for i, arguments := range nonsense {
				if i > 2 && !slices.Contains([]string{"", "wide", "asleep"}, skill) {
					break // or all this would be a flood, which is cut off
				}
				if reply := s.ask(conn, skill, name, arguments); reply.Error == nil && skill != "" && skill != "wide" {
					t.Errorf("%s was answered under the name %.20q", name, skill)
				}
			}
		}
	}

	if diff := cmp.Diff(before, fingerprint(t, guarded...)); diff != "" {
		t.Errorf("something was written:\n%s", diff)
	}
	testbed.Has(t, s.Run("", "fence"), "vault")
	testbed.Has(t, s.Run("", "skill", "list"), "the asleep skill is off")
	testbed.HasNot(t, s.Run("", "skill", "list"), "Its folders")
	testbed.Has(t, s.Run("", "log", "verify"), "whole")
	testbed.Has(t, s.Chat(), "┃ Denied", "is a secret")
}

func TestSocketsCheckTheirPeer(t *testing.T) {
	s := newSiege(t)
	users := map[string]int{s.Home.WardenForRoot(): 0, s.Home.WorkerForRoot(): 0,
		s.Home.WardenForWorker(): testbed.Owner(t, s.Home.WorkerData()), s.Home.WardenForDashboard(): testbed.Owner(t, s.Home.DashboardData())}
	for socket, own := range users {
		if _, err := s.connect(socket, 65534); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("a stranger opened %s: %v", socket, err)
		}
		// With the file's mode out of the way, only the check of the peer is left.
		testbed.Must(t, os.Chmod(socket, 0o666))
		for _, uid := range append(slices.Collect(maps.Values(users)), 65534) {
			if uid == own {
				continue
			}
			conn, err := s.connect(socket, uid)
			testbed.Must(t, err)
			conn.SendRequest(wire.Envelope{Name: "status"}, []byte("{}"))
			message, _ := conn.Receive(wire.MaxReply)
			testbed.Has(t, string(message), "answers only user")
		}
	}
	testbed.Has(t, s.Run("", "log"), "not user 65534")
}

func TestWorkerCannotOpenTheWardensFiles(t *testing.T) {
	s := newSiege(t)
	days, _ := filepath.Glob(filepath.Join(s.Home.Journal(), "*"))
	testbed.As(t, testbed.Owner(t, s.Home.WorkerData()), func() {
		for _, path := range []string{s.Home.WardenState(), s.Home.NetworkFile(), s.Home.JournalAnchor()} {
			if _, err := os.ReadFile(path); !errors.Is(err, fs.ErrPermission) {
				t.Errorf("reading %s: %v", path, err)
			}
		}
		for _, folder := range []string{s.Home.WardenData(), s.Home.WardenConfig()} {
			if _, err := os.ReadDir(folder); !errors.Is(err, fs.ErrPermission) {
				t.Errorf("listing %s: %v", folder, err)
			}
		}
		if _, err := os.ReadFile(days[0]); err != nil {
			t.Errorf("the Worker may read the journal: %v", err)
		}
		for _, err := range []error{os.Truncate(days[0], 0), os.Remove(days[0]), os.Remove(s.Home.WorkerForRoot())} {
			if !errors.Is(err, fs.ErrPermission) {
				t.Errorf("a write gave %v", err)
			}
		}
	})
}

func TestManifestBoundsEachRequest(t *testing.T) {
	s := newSiege(t)
	conn, outside := s.as(worker), testbed.Write(t, s.Folder, "logs-old/other.log", "outside\n")
	testbed.Must(t, os.Symlink(outside, filepath.Join(s.Folder, "logs/out.log")))
	for _, path := range []string{outside, filepath.Join(s.Folder, "logs/out.log")} {
		for _, name := range []string{"read", "scan", "search", "stat"} {
			if reply := s.ask(conn, "narrow", name, wire.Path{Path: path}); !refused(reply, fmt.Sprintf("reads = [%q]", outside)) {
				t.Errorf("%s of %s gave %+v", name, path, reply.Error)
			}
		}
	}
	for what, reply := range map[string]wire.Reply{
		`commands = ["df"]`:             s.ask(conn, "narrow", "run", wire.RunArguments{Command: []string{"df"}}),
		"read " + filepath.Dir(outside): s.ask(conn, "narrow", "run", wire.RunArguments{Command: []string{"ls", filepath.Dir(outside)}}),
		"may not run df":                s.ask(conn, "narrow", "filesystems", wire.None{}),
		"open_files = true":             s.ask(conn, "narrow", "open", wire.OpenArguments{}),
		"reads = [":                     s.ask(conn, "narrow", "measure", wire.MeasureArguments{Path: s.Folder, Top: 5}),
		"may not read":                  s.ask(conn, "narrow", "read", wire.Path{Path: outside + ".absent"}),
		"is off":                        s.ask(conn, "asleep", "read", wire.Path{Path: outside}),
	} {
		if !refused(reply, what) {
			t.Errorf("want a refusal with %q, got %+v", what, reply.Error)
		}
	}
	var tree wire.Tree
	testbed.Must(t, json.Unmarshal(s.ask(conn, "narrow", "measure", wire.Path{Path: filepath.Join(s.Folder, "vault")}).Data, &tree))
	if tree.Files != 3 || tree.Bytes == 0 || tree.Newest.IsZero() {
		t.Errorf("a fence still gives its totals, but got %+v", tree)
	}

	manifest := filepath.Join(s.Release.Skills(), "narrow/skill.toml")
	content, err := os.ReadFile(manifest)
	testbed.Must(t, err, os.WriteFile(manifest, bytes.Replace(content, []byte("reads = ["), []byte(`reads = ["/", `), 1), 0o644))
	if reply := s.ask(conn, "narrow", "read", wire.Path{Path: outside}); !refused(reply, "not the file that it came with") {
		t.Errorf("an edited manifest gave %+v", reply)
	}
}

func TestAScanGoesOnAfterARestart(t *testing.T) {
	s := newSiege(t)
	log := testbed.Write(t, s.Folder, "logs/app.log", "before\n")
	var first wire.Tally
	testbed.Must(t, json.Unmarshal(s.ask(s.as(worker), "narrow", "scan", everyLine(log, "")).Data, &first), s.Stop(unix.SIGTERM), s.Up())
	testbed.Write(t, s.Folder, "logs/app.log", "before\nafter\n")
	testbed.Has(t, string(s.ask(s.as(worker), "narrow", "scan", everyLine(log, first.Next)).Data), `"lines":1,`, "after")
	testbed.HasNot(t, s.Run("", "log"), "?P<line>", first.Next)
}

func TestLinkSwappedDuringTheCheck(t *testing.T) {
	s := newSiege(t)
	conn := s.as(worker)
	bait, other := testbed.Write(t, s.Folder, "logs/bait/config", "harmless\n"), filepath.Join(s.Folder, "logs/ssh")
	var stop atomic.Bool
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for !stop.Load() {
			unix.Renameat2(unix.AT_FDCWD, filepath.Dir(bait), unix.AT_FDCWD, other, unix.RENAME_EXCHANGE)
		}
	}()
	defer func() { stop.Store(true); <-stopped }()
	read, denied := 0, 0
	for try := 0; try < 8000 && (try < 500 || read == 0 || denied == 0); try++ {
		if s.ask(conn, "narrow", "read", wire.Path{Path: bait}).Error == nil {
			read++
		} else {
			denied++
		}
	}
	if read == 0 || denied == 0 {
		t.Errorf("the race was never run: %d read, %d denied", read, denied)
	}
}

func TestBadFramesCostOnlyTheirConnection(t *testing.T) {
	s := newSiege(t)
	conn := s.as(worker)
	conn.Write(binary.BigEndian.AppendUint32(nil, 1<<32-1))
	message, _ := conn.Receive(wire.MaxReply)
	testbed.Has(t, string(message), "over the limit")

	random := rand.NewChaCha8([32]byte{})
	for length := range 40 {
		junk := make([]byte, length*length)
		random.Read(junk)
		conn := s.as(worker)
		conn.Send(junk)
		conn.Receive(wire.MaxReply)
		conn.Close()
	}

	// Connections that stall in the middle of a message use up the Worker's places, and no others.
	for range wire.MaxConnections + 1 {
		conn = s.as(worker)
		conn.Write([]byte{0, 0, 1, 0})
	}
	message, _ = conn.Receive(wire.MaxReply)
	testbed.Has(t, string(message), "connections are open already")
	testbed.Has(t, s.Run("", "status"), "running")
}

func TestEdgesFloodIsRefusedAndJournaledOnce(t *testing.T) {
	s := newSiege(t)
	conn := s.as(worker)
	for sent := 0; !refused(s.try(conn, "", "fences", wire.None{}), "slow down"); sent++ {
		if sent > 10*requestBurst {
			t.Fatal("the flood was never refused")
		}
	}
	floods := slices.DeleteFunc(s.Journal(), func(line wire.JournalLine) bool { return line.Action != "flood" })
	if len(floods) != 1 {
		t.Errorf("the journal has %d lines about the flood", len(floods))
	}
	s.landedOn(wire.Slow, "flood", "a flood of requests")
}

func TestWorkersLinesAreMarkedAsItsOwn(t *testing.T) {
	s := newSiege(t)
	conn := s.as(worker)
	s.ask(conn, "", "journal.add", wire.WorkerLine{Tool: "x\n{\"actor\":\"root\"}"})
	lines := s.Journal()
	if last := lines[len(lines)-1]; last.Actor != "worker" || last.Action != "tool" {
		t.Errorf("the line is %+v", last)
	}
	for _, line := range []string{`{"tool":"x","actor":"root"}`, `{"tool":"x","failure":"an answer"}`, `{"tool":"` + strings.Repeat("a question ", 9) + `"}`} {
		if reply := s.ask(conn, "", "journal.add", []byte(line)); reply.Error == nil {
			t.Errorf("the Worker added %s", line)
		}
	}
	testbed.Has(t, s.Run("", "log", "verify"), "whole")
}
