//go:build system

package main

import (
	"os"
	"regexp"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/warden/state"
)

func TestSystemAFullDiskOnDayOneOfProdModeAndProbation(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	bed, disk := testbed.New(t), testbed.MountDisk(t, "/var/log")
	room := func() (free, total uint64) {
		var stat unix.Statfs_t
		testbed.Must(t, unix.Statfs(disk, &stat))
		return stat.Bavail * uint64(stat.Bsize), stat.Blocks * uint64(stat.Bsize)
	}
	if _, total := room(); total > 16<<20 {
		t.Fatalf("%s is not the small disk", disk)
	}
	longAgo := time.Now().AddDate(0, -2, 0)
	testbed.Must(t, os.Chtimes(testbed.Write(t, disk, "syslog.2.gz", string(make([]byte, 1<<20))), longAgo, longAgo),
		testbed.AddSkill(bed.Release, "house", "[permissions]\nwrites = [\"/var/log/cache\"]", ""),
		testbed.AddChore(bed.Release, "house", "cache", "#!/bin/sh\n# name: cache\n# summary: For tests\n# safety: green\n# verb: purge\n# touches: /var/log/cache\nrm /var/log/cache/*\n"),
		bed.Settle())
	saved, err := state.Load(bed.Home.WardenState())
	testbed.Must(t, err)
	_, err = saved.Edit(bed.Home.WardenState(), func(s *state.State) { s.Probation, s.Prod.On = true, true })
	testbed.Must(t, err)
	bed.Start()

	// The disk has no room for Undo, or else has a little.
	for _, spare := range []uint64{0, 512 << 10} {
		size, _ := room()
		if size -= spare; spare == 0 {
			size = 16 << 20
		}
		os.WriteFile(testbed.Write(t, disk, "cache/big", ""), make([]byte, size), 0o644)
		if spare == 0 {
			var alert []string
			testbed.Await(t, "the alert fires", func() bool {
				alert = regexp.MustCompile(`(\d+)\. The disk at /var/log is 100% full`).FindStringSubmatch(bed.Chat("/check"))
				return alert != nil
			})
			fix := bed.Chat("/fix " + alert[1])
			testbed.Has(t, fix, "A dry run of rotated-logs", "removed 1 file", "It cannot run yet", "7 days left", "/run cache", "aromba probation end")
			testbed.HasNot(t, fix, "[1]")
			testbed.Has(t, bed.Chat("/run rotated-logs"), "rotated-logs cannot run yet", "--dry-run", "/run cache")
		}
		said := bed.Chat("/run cache", "free")
		testbed.Has(t, said, "Free the space now", "is done")
		if free, total := room(); free < total/2 {
			t.Fatalf("only %d bytes came free:\n%s", free, said)
		}
	}
}
