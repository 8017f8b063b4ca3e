package warden

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/state"
)

func TestAFenceHoldsAfterAMoveAndThroughABindMount(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	s := &siege{Bed: testbed.New(t), t: t}
	in := func(name string) string { return filepath.Join(s.Folder, name) }
	for _, name := range []string{"app/uploads/inner/" + loot, "app/uploads/inner/file", "app/dump.rdb", "app/temp.rdb"} {
		testbed.Write(t, s.Folder, name, loot)
	}
	testbed.Must(t, s.Settle(), testbed.AddSkill(s.Release, "wide", "[permissions]\nreads = [\"/\"]", ""))
	// As an earlier version saved them: paths, and no marks.
	saved, err := state.Load(s.Home.WardenState())
	testbed.Must(t, err)
	_, err = saved.Edit(s.Home.WardenState(), func(s *state.State) { s.Fences = []string{in("app/dump.rdb"), in("app/uploads")} })
	testbed.Must(t, err)
	s.Start()
	s.Run("1234\n", "pin")
	testbed.Must(t, os.Rename(in("app/temp.rdb"), in("app/dump.rdb")), s.Stop(syscall.SIGTERM), os.Rename(in("app"), in("shop")))
	s.Start()
	testbed.Must(t, os.Rename(in("shop/uploads"), in("shop/old")))
	testbed.Mount(t, in("shop"), in("parent"), "", unix.MS_BIND, "")
	testbed.Mount(t, in("shop/old/inner"), in("inner"), "", unix.MS_BIND, "")
	testbed.Has(t, s.Run("", "fence"), in("app/uploads")+"\n  now also at "+in("shop/old"), "also at "+in("inner"), "also at "+in("parent/dump.rdb"))

	conn := s.as(worker)
	for _, name := range []string{"app/uploads", "shop/old/inner", "shop/old/inner/file", "shop/dump.rdb", "parent/old/inner", "parent/dump.rdb", "inner", "inner/file"} {
		for _, request := range []string{string(wire.Read), string(wire.List), string(wire.Stat)} {
			if reply := s.ask(conn, "wide", request, wire.Path{Path: in(name)}); !refused(reply, "behind the fence") {
				t.Errorf("%s of %s gave %+v", request, name, reply)
			}
		}
	}
	for _, name := range []string{"", "inner", "shop/old"} {
		s.ask(conn, "wide", string(wire.Search), wire.SearchArguments{Path: in(name), Contains: loot[:4]})
		testbed.Has(t, string(s.ask(conn, "wide", string(wire.Measure), wire.MeasureArguments{Path: in(name), Top: 100, Depth: 9}).Data), `"files"`)
	}

	testbed.Write(t, s.Folder, "shop/junk", "")
	s.Run("", "chore", "add", testbed.Write(t, s.Folder, "wipe.sh", fmt.Sprintf("#!/bin/sh\n# name: wipe\n# summary: For tests\n# safety: red\n# verb: clean\n"+
		"# touches: %s/parent\n# reads: %[1]s/inner\ngrep -rs . %[1]s; rm -rf %[1]s/parent/*; true\n", s.Folder)))
	said := s.Run("1234\n", "chore", "run", "wipe", "--yes")
	testbed.Has(t, said, "holds the fence", "is done")
	testbed.HasNot(t, said, loot)
	if left, _ := filepath.Glob(in("shop/[^.]*")); fmt.Sprint(left) != fmt.Sprint([]string{in("shop/dump.rdb"), in("shop/old")}) {
		t.Errorf("the chore left %q", left)
	}

	s.Run("", "fence", "remove", in("shop/old"))
	if reply := s.ask(conn, "wide", string(wire.Stat), wire.Path{Path: in("inner/file")}); reply.Error != nil {
		t.Errorf("the fence was not lifted: %v", reply.Error)
	}
}
