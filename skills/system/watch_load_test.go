package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/sdk"
)

const minutesInWeek = 7 * 24 * 60

func setMemory(v *vigil, percent float64, kills int) {
	v.Prints("cat /proc/meminfo", fmt.Sprintf("MemTotal: 1000000 kB\nMemAvailable: %.0f kB\nSwapTotal: 100 kB\nSwapFree: 75 kB\noom_kill %d\n", (100-percent)*10000, kills))
}

func TestMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v, random := newVigil(t, "memory_use"), rand.New(rand.NewPCG(1, 2))
		v.Prints("ps", psOutput)
		requests := 0
		for minute := range minutesInWeek {
			percent := 65 + 15*math.Sin(float64(minute)/1440*2*math.Pi) + 8*random.Float64()
			if minute%1440 < 3 { // a nightly job
				percent = 95
			}
			setMemory(v, percent, 3)
			v.run()
			requests += len(v.Requests)
			time.Sleep(time.Minute)
		}
		if v.raised != nil || requests > minutesInWeek*102/100 {
			t.Fatalf("a healthy week took %d requests, and raised %+v", requests, v.raised)
		}

		setMemory(v, 90, 3)
		want := alertTexts(v)
		same(t, "text", want, []string{`Memory is 90% full, and if it runs out Linux will kill a program. The biggest is "node /srv/shop/server.js --port 80", with 537 MB of the 1.0 GB.`})
		same(t, "metrics", v.Metrics, []sdk.Metric{{Name: "memory", Value: 90, Unit: "%"}, {Name: "swap", Value: 25, Unit: "%"}})
		for range 200 {
			setMemory(v, 87+6*random.Float64(), 3)
			if told := v.run(); len(told) != 1 || told[0].Text != want[0] || told[0].Chart != "memory" {
				t.Fatalf("while it hovers: %+v", told)
			}
		}
		setMemory(v, 99, 3)
		same(t, "critical", v.run()[0].Critical, true)
		setMemory(v, 80, 3)
		same(t, "when clearly lower", v.run(), nil)
	})
}

func TestTheCacheOfZFSIsAvailableMemory(t *testing.T) {
	v := newVigil(t, "memory_use")
	setMemory(v, 96, 0)
	v.Prints("cat "+arcFile, "c_min                           4    102400000\nsize                            4    512000000\n")
	same(t, "alerts", alertTexts(v), nil)
	same(t, "used", v.Metrics[0].Value, 56)
}

const containerID = "4f1c2d3e4a5b6c7d8e9f0a1b2c3d4e5f6a7b8c9d0e1f2a3b4c5d6e7f8a9b0c1d"

const killLog = `Out of memory: Killed process 5 (long ago) total-vm:1kB, anon-rss:1kB, file-rss:0kB, shmem-rss:0kB, UID:0 pgtables:1kB oom_score_adj:0
oom-kill:constraint=CONSTRAINT_NONE,nodemask=(null),cpuset=/,mems_allowed=0,global_oom,task_memcg=/system.slice/mysql.service,task=mysqld,pid=812,uid=106
Out of memory: Killed process 812 (mysqld) total-vm:1800000kB, anon-rss:700000kB, file-rss:0kB, shmem-rss:0kB, UID:106 pgtables:1700kB oom_score_adj:0
oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=/,mems_allowed=0,oom_memcg=/system.slice,task_memcg=/system.slice/docker-` + containerID + `.scope,task=a (b),pid=90,uid=0
Memory cgroup out of memory: Killed process 90 (a (b)) total-vm:90000kB, anon-rss:65000kB, file-rss:0kB, shmem-rss:0kB, UID:0 pgtables:180kB oom_score_adj:0
`

func TestKillsAreToldOnceWithTheirVictim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newVigil(t, "memory_use")
		v.Prints("journalctl -k", killLog)
		told := func(kills int) (texts string) {
			setMemory(v, 50, kills)
			for _, alert := range v.run() {
				same(t, "once", alert.Once, true)
				texts += alert.Text + "\n"
			}
			return texts
		}
		same(t, "from before the first run", told(7), "")
		same(t, "two more", told(9), "Linux killed a (b) (in the container 4f1c2d3e4a5b) because it reached the memory limit that was set for it. It may need a higher limit, or have a leak.\n"+
			"Linux killed mysqld (of the service mysql) because the server ran out of memory. /memory shows what uses most now.\n")
		same(t, "no more", told(9)+lastRequest(&v.Machine).Subject, "cat /proc/meminfo /proc/vmstat")
		same(t, "the same victim again", told(10), "")
		time.Sleep(killQuiet)
		same(t, "after a reboot", strings.Count(told(1), "Linux killed"), 1)

		v.Exits("journalctl", 1, "No journal files were found.")
		v.Prints("cat /run/systemd/container", "lxc\n")
		same(t, "on a container's host", told(2), "")
		v.Fails("cat /run/systemd/container", sdk.ErrMissing, "no such file")
		mentions(t, told(3), "Its log does not say which")
	})
}

// A processor counts ticks as the kernel does.
type processor struct {
	*vigil
	boot, busy, idle, stolen int
}

func (p *processor) minute(busy, stolen float64) []sdk.Alert {
	time.Sleep(time.Minute)
	p.busy, p.stolen, p.idle = p.busy+int(busy*60), p.stolen+int(stolen*60), p.idle+6000-int(busy*60)-int(stolen*60)
	p.Prints("cat /proc/loadavg", fmt.Sprintf("1.50 1.00 0.50 1/200 900\ncpu  %d 0 0 %d 0 0 0 %d 0 0\nbtime %d\n", p.busy, p.idle, p.stolen, p.boot))
	p.Prints("ps", fmt.Sprintf("1 900000 9000000 /usr/sbin/mysqld\n2 %d 9000000 /usr/bin/php spin.php\n", p.busy/100))
	return p.run()
}

func TestProcessors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, random := &processor{vigil: newVigil(t, "cpu_use")}, rand.New(rand.NewPCG(1, 2))
		for minute := range minutesInWeek {
			busy := 30 + 20*math.Sin(float64(minute)/1440*2*math.Pi) + 10*random.Float64()
			if minute%360 < 5 { // a build
				busy = 97
			}
			if minute%2000 == 2 {
				*p = processor{vigil: p.vigil, boot: minute}
			}
			if told := p.minute(busy, 3*random.Float64()); told != nil || len(p.Requests) != 1 {
				t.Fatalf("minute %d of a healthy week: %+v, after %d requests", minute, told, len(p.Requests))
			}
		}
		for range 12 {
			p.minute(86, 0)
		}
		same(t, "metrics", p.Metrics, []sdk.Metric{{Name: "load", Value: 1.5}, {Name: "cpu", Value: 86, Unit: "%"}, {Name: "steal", Unit: "%"}})
		const want = `The processors have been 86% busy for ten minutes or more, so the server may be slow. The busiest program is "php spin.php".`
		for minute := range 55 {
			if minute == 20 { // Aromba was stopped for a while
				time.Sleep(3 * time.Minute)
			}
			if told := p.minute(75+20*random.Float64(), 0); len(told) != 1 || told[0].Text != want {
				t.Fatalf("while it hovers: %+v", told)
			}
		}
		for range 10 {
			p.minute(100, 0)
		}
		same(t, "critical", p.minute(100, 0)[0].Critical, true)
		for range 10 {
			p.minute(20, 35)
		}
		same(t, "alerting", p.Alerting, []string{"steal"})
		same(t, "alerts raised", len(p.raised), 2)

		p.stolen = 0 // as when a virtual machine has been moved
		p.minute(20, 0)
		same(t, "metrics when a count goes back", len(p.Metrics), 1)
	})
}

func TestKernelFilesThatMakeNoSenseAreNoAllClear(t *testing.T) {
	for _, watcher := range []string{"memory_use", "cpu_use", "clock_sync"} {
		v := newVigil(t, watcher)
		v.Prints("cat /proc/meminfo", "MemTotal: 5 kB\n")
		v.Prints("cat /proc/loadavg", "1.0\ncpu  1 2\n")
		v.Prints("timedatectl", "Timezone=UTC\n")
		if v.Watch(watcher) == nil {
			t.Errorf("%s found nothing wrong", watcher)
		}
	}
}

func FuzzKernelFiles(f *testing.F) {
	f.Add(meminfo+"oom_kill 1\n", meminfo+"oom_kill 4\n"+killLog)
	f.Add("1.0\ncpu  1 2 3 4 5 6 7 8\nbtime 9\n", "1.0\ncpu  9 9 9 9 9 9 9 9\nbtime 9\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		v := newVigil(t, "")
		for _, text := range []string{before, after} {
			for _, program := range []string{"cat", "journalctl", "ps"} {
				v.Prints(program, text)
			}
			for _, watcher := range []string{"memory_use", "cpu_use"} {
				if err := v.Watch(watcher); err != nil && !strings.HasPrefix(err.Error(), "/proc/") {
					t.Error(err)
				}
			}
		}
	})
}

func TestClock(t *testing.T) {
	for _, test := range []struct {
		facts, stderr, container, want string
		fix                            *sdk.Proposal
	}{
		{facts: "CanNTP=yes NTP=yes NTPSynchronized=yes"},
		{facts: "CanNTP=no NTP=no NTPSynchronized=yes"},
		{facts: "CanNTP=no NTP=no NTPSynchronized=no", container: "/run/systemd/container"},
		{stderr: "System has not been booted with systemd as init system (PID 1). Can't operate."},
		{facts: "CanNTP=yes NTP=no NTPSynchronized=no", want: "turned off", fix: fix("time-sync")},
		{facts: "CanNTP=yes NTP=yes NTPSynchronized=no", want: "UDP port 123", fix: fix("time-sync")},
		{facts: "CanNTP=no NTP=no NTPSynchronized=no", want: "systemd-timesyncd"},
	} {
		v := newVigil(t, "clock_sync")
		if v.Prints("timedatectl show", strings.ReplaceAll(test.facts, " ", "\n")); test.stderr != "" {
			v.Exits("timedatectl show", 1, test.stderr)
		}
		if test.container != "" {
			v.Prints("cat "+test.container, "lxc\n")
		}
		same(t, "just after a boot", v.run(), nil)
		if told := v.run(); (told != nil) != (test.want != "") {
			t.Errorf("%+v: got %+v", test, told)
		} else if told != nil {
			mentions(t, told[0].Text, test.want)
			same(t, "fix", told[0].Fix, test.fix)
		}
	}
	same(t, "without systemd", alertTexts(newVigil(t, "clock_sync")), nil)
}
