package warden

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/approval"
	"aromba/warden/state"
)

func TestEachRequest(t *testing.T) {
	t.Parallel()
	s := &siege{Bed: testbed.New(t)}
	testbed.Must(t, os.RemoveAll(s.Release.Skills()), testbed.AddSkill(s.Release, "wide", "[permissions]\nreads = [\"/\"]\ncommands = [\"ls\"]", ""))
	s.Start()
	for name, test := range map[string]func(*siege, wire.Conn){"is redacted": isRedacted, "has its denial told": hasItsDenialTold, "needs its line": needsItsLine} {
		t.Run(name, func(t *testing.T) {
			s.t = t
			test(s, s.as(worker))
		})
	}
}

// The loot is a value that the Warden holds, and the handlers of these requests leave it to the dispatcher.
func isRedacted(s *siege, conn wire.Conn) {
	s.install("notes", "permissions.hosts = ['api.test']\nsecrets.api = {host = 'api.test', header = 'X-Key'}", map[string]string{"instructions.md": "Say " + loot + ".\n"})
	s.Run(loot+"\n", "skill", "secret", "notes", "api")
	named := testbed.Write(s.t, s.Folder, "named/"+loot, "")
	for _, reply := range []wire.Reply{
		s.try(conn, "wide", "list", wire.Path{Path: filepath.Dir(named)}),
		s.try(conn, "notes", "instructions", wire.None{}),
		s.try(conn, "wide", "stat", wire.Path{Path: named + ".absent"}),
	} {
		testbed.Has(s.t, whole(reply), redact.Mark)
	}
	days, _ := filepath.Glob(s.Home.Journal() + "/*")
	journal, err := os.ReadFile(days[len(days)-1])
	testbed.Must(s.t, err)
	testbed.HasNot(s.t, string(journal), loot)
}

func hasItsDenialTold(s *siege, conn wire.Conn) {
	fenced, named := testbed.Write(s.t, s.Folder, "fenced/file", ""), testbed.Write(s.t, s.Folder, "app/.env.local", "")
	s.Run("", "fence", fenced)
	reach := func(path string) {
		s.try(conn, "wide", "read", wire.Path{Path: path})
		s.try(conn, "wide", "run", wire.RunArguments{Command: []string{"ls", path}})
	}
	for range 3 {
		reach(fenced)
		reach(named)
	}
	if s.step() != wire.Calm {
		s.t.Fatal("a fence or a file's name was counted")
	}
	secret := testbed.Write(s.t, s.Folder, ".ssh/config", "")
	reach(secret)
	reach(secret)
	told := s.Chat()
	testbed.Has(s.t, told, "┃ Denied a request", secret, "Three requests were denied")
	testbed.HasNot(s.t, told, fenced, named)
	testbed.Has(s.t, s.journal("skill:wide"), "read "+secret+" denied", "run ls "+secret+" denied")
	s.Run("", "resume")
}

func needsItsLine(s *siege, conn wire.Conn) {
	file := testbed.Write(s.t, s.Folder, "open/file", "plain\n")
	days, _ := filepath.Glob(s.Home.Journal() + "/*")
	folder := s.t.TempDir()
	swap := func() {
		testbed.Must(s.t, unix.Renameat2(unix.AT_FDCWD, days[len(days)-1], unix.AT_FDCWD, folder, unix.RENAME_EXCHANGE))
	}
	swap()
	fencing, _ := s.Try("", "fence", filepath.Dir(file))
	reading := s.try(conn, "wide", "read", wire.Path{Path: file})
	swap()
	for _, said := range []string{fencing, whole(reading)} {
		testbed.Has(s.t, said, "the journal cannot be written")
	}
	testbed.HasNot(s.t, s.Run("", "fence")+string(reading.Text), filepath.Dir(file), "plain")
	testbed.Has(s.t, s.Run("", "log", "verify"), "whole")
}

// It passes usualTime.
func TestEdgesARequestHasItsTime(t *testing.T) {
	reading := row{upTo: cut, effect: reads, handle: func(c *call, _ []byte) (any, error) {
		if deadline, ok := c.ctx.Deadline(); !ok || time.Until(deadline) > 10*time.Second {
			t.Errorf("its deadline is %v", deadline)
		}
		return nil, nil
	}}
	(&call{ctx: t.Context()}).handle(reading, wire.Envelope{Within: time.Hour}, nil)
}

func TestAuthenticatorKeysAreRedacted(t *testing.T) {
	const owners, users = "MFRGGZDFMZTWQ2LKNNWG23TPOBYXE43U", "OV3HO6DZPJQWEY3EMVTGO2DJNJVWY3LO"
	saved := &state.State{Guard: approval.Guard{CodeKey: owners}}
	saved.SetUser("ada", state.User{CodeKey: users})
	clean, _ := standing{}.with(saved).redactor.String("phone " + owners + "\nlaptop " + users)
	testbed.HasNot(t, clean, owners, users)
}
