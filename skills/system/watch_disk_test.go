package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/sdk"
	"aromba/sdk/abi"
)

const gibibyte = 1 << 30

func diskAt(mount string, percent float64) sdk.Filesystem {
	return mounted(mount, "ext4", int64(percent*gibibyte), 100*gibibyte)
}

// alertTexts runs a watcher until what it finds has been told.
func alertTexts(v *vigil) (texts []string) {
	v.t.Helper()
	for range 4 {
		v.run()
	}
	for _, alert := range v.run() {
		texts = append(texts, alert.Text)
	}
	return texts
}

// simulateDisk runs the watcher every ten minutes, and returns the hours at which the owner was told something new.
func simulateDisk(t *testing.T, hours int, percentAt func(hour float64) float64) (v *vigil, raised, ended []float64) {
	v = newVigil(t, "disk_space")
	synctest.Test(t, func(*testing.T) {
		for step := range hours * 6 {
			hour, before := float64(step)/6, len(v.Alerting)
			v.Filesystems(diskAt("/", percentAt(hour)))
			if now := len(v.run()); now > before {
				raised = append(raised, hour)
			} else if now < before {
				ended = append(ended, hour)
			}
			time.Sleep(10 * time.Minute)
		}
	})
	return v, raised, ended
}

func hoursPast(hour, start float64) float64 { return max(hour-start, 0) }

func TestAHealthyDiskRaisesNothingInAWeek(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, percentAt := range map[string]func(float64) float64{
		"noise and slow growth":      func(h float64) float64 { return 80 + h/240 + random.Float64() },
		"a daily wave":               func(h float64) float64 { return 70 + 15*math.Sin(h/24*2*math.Pi) + random.Float64() },
		"a sawtooth":                 func(h float64) float64 { return 50 + 1.4*math.Mod(h, 24) + random.Float64() },
		"a sawtooth that runs late":  func(h float64) float64 { return 60 + math.Mod(h+7, 24.4) },
		"a nightly dump, sent away":  func(h float64) float64 { return 60 + 7*math.Mod(h, 24)*float64(1-min(int(math.Mod(h, 24))/4, 1)) },
		"one big copy":               func(h float64) float64 { return 30 + h/100 + 18*min(hoursPast(h, 100.5), 3) },
		"copies on two days running": func(h float64) float64 { return 30 + 25*min(hoursPast(h, 100), 1) + 25*min(hoursPast(h, 124), 1) },
	} {
		if v, raised, _ := simulateDisk(t, 7*24, percentAt); raised != nil {
			t.Errorf("%s: at hour %v: %s", name, raised, v.raised[0].Text)
		}
	}
}

func TestTheChartOfAMemoryDiskShowsItsCleanup(t *testing.T) {
	v := newVigil(t, "disk_space")
	v.Filesystems(mounted("/tmp", "tmpfs", 95*gibibyte, 100*gibibyte))
	same(t, "alerts", len(alertTexts(v)), 1)
	v.Filesystems(mounted("/tmp", "tmpfs", gibibyte, 100*gibibyte))
	v.run()
	if !slices.Contains(v.Metrics, sdk.Metric{Name: "disk", Subject: "/tmp", Value: 1, Unit: "%"}) {
		t.Errorf("it measured %v", v.Metrics)
	}
}

func TestAFillingDiskIsForetoldOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, percentAt := range map[string]func(float64) float64{
		"steadily":           func(h float64) float64 { return 20 + h/2 + random.Float64()/2 },
		"a runaway log":      func(h float64) float64 { return 40 + 3*hoursPast(h, 60) },
		"on its first day":   func(h float64) float64 { return 20 + 6*h },
		"a step every night": func(h float64) float64 { return 12 + 10*math.Floor(h/24) },
		"under a sawtooth":   func(h float64) float64 { return 20 + h/3 + math.Mod(h, 24)/2 },
	} {
		hours := 0
		for percentAt(float64(hours)) < 89 {
			hours++
		}
		v, raised, ended := simulateDisk(t, hours, percentAt)
		if len(raised) != 1 || ended != nil || !strings.Contains(v.raised[0].Text, "at this pace will run out within") {
			t.Errorf("%s: raised at %v and ended at %v of %d hours: %+v", name, raised, ended, hours, v.raised)
		}
	}
}

func TestACleanupEndsTheForecastAtOnce(t *testing.T) {
	for _, start := range []float64{26, 100} {
		_, raised, ended := simulateDisk(t, 170, func(h float64) float64 {
			if h >= start+18 {
				return 40 + h/24
			}
			return 40 + h/24 + 3*hoursPast(h, start)
		})
		if len(raised) != 1 || !slices.Equal(ended, []float64{start + 18}) {
			t.Errorf("from hour %v: raised at %v, ended at %v", start, raised, ended)
		}
	}
}

func TestADiskThatHoversIsOneStillAlert(t *testing.T) {
	for _, threshold := range []float64{89, 97} { // df rounds up
		v, random := newVigil(t, "disk_space"), rand.New(rand.NewPCG(5, 6))
		v.Filesystems(diskAt("/", threshold+0.1))
		want := alertTexts(v)
		for range 200 {
			v.Filesystems(diskAt("/", threshold-0.5+random.Float64()))
			told := v.run()
			if len(told) != 1 || told[0].Text != want[0] || told[0].Critical != (threshold == 97) || len(v.Requests) != 1 {
				t.Fatalf("around %v: %+v, after %d requests", threshold, told, len(v.Requests))
			}
		}
		v.Filesystems(diskAt("/", 85))
		same(t, "when clearly lower", v.run(), nil)
	}
}

func TestOneOfManyFilesIsNoCulprit(t *testing.T) {
	for bytes, want := range map[int64]bool{15: false, 150: true} {
		tree := sdk.Tree{Size: sdk.Size{Path: "/var/log", Bytes: 200}, BiggestFiles: []sdk.Size{{Path: "/var/log/shop.log", Bytes: bytes}}}
		if part, found := biggestPart(tree); found != want {
			t.Errorf("%v of 200 bytes: named is %v", part, found)
		}
	}
}

func TestAFullDiskNamesItsCulpritAndTheBestFix(t *testing.T) {
	v := newVigil(t, "disk_space")
	v.Filesystems(diskAt("/", 93), diskAt("/tmp", 10))
	v.Tree("/", sdk.Tree{Size: sdk.Size{Bytes: 90 * gibibyte}, BiggestFolders: []sdk.Size{{Path: "/var/lib/mysql", Bytes: 50 * gibibyte}}})
	v.Tree("/tmp", sdk.Tree{Old: 9 * gibibyte})
	v.Tree("/var/log", sdk.Tree{Old: 5 * gibibyte})
	v.Tree("/var/log/journal", sdk.Tree{Old: 4 * gibibyte})
	v.Tree("/var/cache/apt/archives", sdk.Tree{Old: 2 * gibibyte})
	v.run()
	same(t, "alerts", v.run(), []sdk.Alert{{Subject: "/", Chart: "disk", Fix: fix("old-journal"), Recovery: "The main disk is no longer running out of room.",
		Text: "The main disk is 93% full, with 7.5 GB left. The biggest part is /var/lib/mysql, at 54 GB."}})

	v.File("/etc/passwd", "ann:x:1000:1000::/home/ann:/bin/sh\n")
	for _, step := range []struct {
		chore string
		grow  func()
	}{
		{"user-caches", func() { v.Tree("/home/ann/.npm/_cacache", sdk.Tree{Old: 6 * gibibyte}) }},
		{"container-logs", func() {
			v.Tree(containerFolder, sdk.Tree{BiggestFiles: []sdk.Size{{Path: containerFolder + "/a/a-json.log", Bytes: 7 * gibibyte}}})
		}},
		{"docker-leftovers", func() { v.State["docker_space"] = fmt.Appendf(nil, `{"leftovers":%d}`, 8*gibibyte) }},
		{"restart-unit", func() {
			v.OpenFiles("", sdk.OpenFile{Filesystem: "/", Bytes: 60 * gibibyte, Program: "node", Unit: "shop.service"})
		}},
	} {
		step.grow()
		delete(v.State, "disk_space")
		same(t, "fix", v.run()[0].Fix.Chore, step.chore)
	}
	mentions(t, v.Alerts[0].Text, "The service shop (node, process 0) still has 64 GB of deleted files open.")
}

func TestWhatIsNoDiskAlert(t *testing.T) {
	image := diskAt("/mnt/image", 100)
	image.ReadOnly = true
	v := newVigil(t, "disk_space")
	v.Filesystems(diskAt("/", 89), image, mounted("/run/credentials/a.service", "tmpfs", 1, 1), mounted("/dev/shm", "tmpfs", 0, 1))
	same(t, "alerts", alertTexts(v), nil)
	same(t, "metrics", v.Metrics, []sdk.Metric{{Name: "disk", Subject: "/", Value: 89, Unit: "%"}})

	v.Settings["disk"] = []string{"80"}
	same(t, "with a lower threshold", alertTexts(v), []string{"The main disk is 89% full, with 12 GB left. See what fills it: /disk /"})
}

func TestAHungDiskIsNoAllClear(t *testing.T) {
	v := newVigil(t, "disk_space")
	v.Filesystems(diskAt("/", 10), diskAt("/mnt/a\nb", 95))
	full := alertTexts(v)
	v.Filesystems(diskAt("/", 10), sdk.Filesystem{Mount: "/mnt/a\nb", Device: "nas:/files", Hung: true})
	same(t, "alerts", alertTexts(v), append([]string{`The disk at /mnt/a\nb does not answer, so any program that uses it will hang. Check on nas:/files, which it is mounted from.`}, full...))

	for _, breakIt := range []func(){func() { v.Filesystems() }, func() { v.Fails("", sdk.ErrFailed, "no") }} {
		if breakIt(); v.Watch("disk_space") == nil {
			t.Error("it could not look, and said that all is well")
		}
	}
}

func TestManyFullDisksStayWithinTheCaps(t *testing.T) {
	var all []sdk.Filesystem
	for i := range 200 {
		all = append(all, diskAt(fmt.Sprint("/mnt/", i, strings.Repeat("x", 600)), 99))
	}
	v := newVigil(t, "disk_space")
	v.Filesystems(all...)
	v.run()
	for i := range all {
		all[i].ReadOnly = true
	}
	v.Filesystems(all...)
	if v.run(); len(v.Alerts) > 100 || len(v.Alerts[0].Subject) > 500 || len(v.State["disk_space"]) > 64<<10 {
		t.Errorf("%d alerts, and %d bytes of state", len(v.Alerts), len(v.State["disk_space"]))
	}
}

func TestDeletedFilesAreSummedByService(t *testing.T) {
	file := func(disk string, gigabytes int64, program, unit string) sdk.OpenFile {
		return sdk.OpenFile{Path: "/var/log/a.log", Filesystem: disk, Bytes: gigabytes * gibibyte, Deleted: true, Process: 7, Program: program, Unit: unit}
	}
	v := newVigil(t, "deleted_files")
	v.Filesystems(diskAt("/", 50), mounted("/dev/shm", "tmpfs", 9, 10))
	v.OpenFiles("", file("/dev/shm", 9, "postgres", ""), file("/", 4, "nginx", "nginx.service"), file("/", 4, "cron", "cron.service"),
		file("/", 3, "worker", "nginx.service"), file("/", 6, "tail", "user@1000.service"))
	same(t, "alerts", alertTexts(v), []string{
		"The service nginx (nginx, process 7) still has 7.5 GB of deleted files open, such as /var/log/a.log. The main disk gets that space back when it is restarted.",
		"The program tail (process 7) still has 6.4 GB of deleted files open, such as /var/log/a.log. The main disk gets that space back when it is restarted."})
	same(t, "fixes", []*sdk.Proposal{v.Alerts[0].Fix, v.Alerts[1].Fix}, []*sdk.Proposal{fix("restart-unit", "unit", "nginx.service"), nil})
	same(t, "request", v.Requests[1].Name+string(v.Requests[1].Arguments), abi.OpenRequest+`{"deleted":true}`)
}
