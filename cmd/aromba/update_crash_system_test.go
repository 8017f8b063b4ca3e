//go:build system

package main

import (
	"fmt"
	"os"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/versions"
	"aromba/internal/wire"
)

// atEachStepOfAnUpdate has a mishap befall one update after another, each a change of a file later.
// Of the many writes to one file, only the first two are steps.
func atEachStepOfAnUpdate(s *subscriber, mishap func(warden int), beforeStart, afterwards func()) {
	s.publisher.Release(string(s.programs), "1.0.1")
	var toGo atomic.Int32
	var last string
	var repeats int
	trace := func(process int, written string) {
		if repeats++; written == "" || written != last {
			last, repeats = written, 0
		}
		if repeats < 2 && toGo.Load() > 0 && toGo.Add(-1) == 0 {
			mishap(process)
		}
	}
	cameUp := map[string]int{}
	for step, befell := int32(1), true; befell; step++ {
		s.trace = trace
		s.start().isSound("1.0.0")
		toGo.Store(step)
		_, err := outcome(s, wire.Update, wire.UpdateWish{})
		if s.t.Logf("step %d: %v", step, err); err == nil {
			s.end()
		}
		befell, s.trace = toGo.Swap(0) == 0, nil
		s.stop()
		beforeStart()
		version := versions.Current(s.Home)
		s.start().isSound(version)
		cameUp[version]++
		s.stop()
		if afterwards(); version == "1.0.1" {
			testbed.Must(s.t, versions.RollBack(s.Home, versions.Passed), os.RemoveAll(s.Home.Trials()))
		}
		versions.Tidy(s.Home)
	}
	if s.t.Log(cameUp); len(cameUp) != 2 || cameUp["1.0.0"] < 20 || cameUp["1.0.1"] < 2 {
		s.t.Error("those are too few steps")
	}
}

func TestSystemKilledAtEachStepOfAnUpdate(t *testing.T) {
	if t.Parallel(); testbed.OwnMounts(t) {
		s := newLightSubscriber(t, testbed.Mount(t, "tmpfs", testbed.Folder(t), "tmpfs", 0, "size=300m,mode=755"))
		atEachStepOfAnUpdate(s, func(warden int) { unix.Kill(warden, unix.SIGKILL) }, func() {}, func() {})
	}
}

// The disk is filled by shrinking it to what it holds, and the next start finds it full too.
func TestSystemDiskFullAtEachStepOfAnUpdate(t *testing.T) {
	if t.Parallel(); !testbed.OwnMounts(t) {
		return
	}
	const roomy = "size=300m,nr_inodes=10000"
	disk := testbed.Mount(t, "tmpfs", testbed.Folder(t), "tmpfs", 0, roomy+",mode=755")
	s := newLightSubscriber(t, disk)
	testbed.Mount(t, "tmpfs", s.Home.Sockets(), "tmpfs", 0, "size=1m,mode=755")
	resize := func(options string) error { return unix.Mount("", disk, "", unix.MS_REMOUNT, options) }
	fill := func() {
		var err error
		for range 100 { // the Worker may write in between
			var now unix.Statfs_t
			unix.Statfs(disk, &now)
			if err = resize(fmt.Sprintf("nr_blocks=%d,nr_inodes=%d", now.Blocks-now.Bfree, now.Files-now.Ffree)); err == nil {
				return
			}
		}
		t.Errorf("the disk cannot be filled: %v", err)
	}
	atEachStepOfAnUpdate(s, func(int) { fill() }, fill, func() { testbed.Must(t, resize(roomy)) })
}
