package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/sdk"
	"aromba/sdk/abi"
	"aromba/sdk/sdktest"
)

const (
	taskCommand = "ps -o pid,state,pcpu,times,unit:99,args --sort=-pcpu --no-headers "
	shopURL     = "https://shop.example.com"
)

// soundMachine has nothing wrong with it, no Docker, and one site.
func soundMachine(t *testing.T) *sdktest.Machine {
	machine := &newVigil(t, "").Machine
	machine.Prints("cat /proc/meminfo", meminfo)
	machine.Filesystems(diskAt("/", 40))
	machine.Prints("systemctl list-units", "")
	machine.Prints("journalctl", "")
	machine.Prints("ss", ssOutput)
	machine.Prints("ps", "7 R 44.0 2 aromba.service aromba-worker / 0\n1 S 0.0 3 init.scope /sbin/init\n")
	machine.Sites(sdk.Sites{URLs: []string{shopURL}})
	machine.Page(shopURL, 200, "")
	return machine
}

func nginxLogs(machine *sdktest.Machine, host, message string) {
	machine.Folder("/var/log/nginx", sdk.Entry{Name: "error.log", Kind: "file", Bytes: 1, Modified: time.Now()})
	machine.File("/var/log/nginx/error.log", `2000/01/01 00:00:00 [error] 7#7: *1 `+message+`, client: 192.0.2.1, server: `+host+
		`, request: "GET /cart HTTP/1.1", upstream: "http://127.0.0.1:3000/cart?user=ada", host: "`+host+`"`+"\n")
}

func failUnit(machine *sdktest.Machine, log string) {
	machine.Prints("systemctl list-units", "shop.service loaded failed failed The shop\n")
	machine.Prints("systemctl show", "Result=exit-code\nExecMainStatus=1\n")
	machine.Prints("journalctl -b", log)
}

func TestADiagnosisOfASoundMachine(t *testing.T) {
	machine := soundMachine(t)
	nginxLogs(machine, "blog.shop.example.com", "upstream timed out")
	answers(t, machine, "/diagnose", `
Nothing wrong found with: disks, memory, services, sites, processors.

To look further: /changes, /logs errors 1h`)
	if len(machine.State)+len(machine.Alerts)+len(machine.Metrics)+len(machine.Proposals) > 0 {
		t.Errorf("it left something behind: %+v", machine)
	}
}

func TestADiagnosisAsksOnceMoreForEachSite(t *testing.T) {
	var requests []int
	for _, urls := range [][]string{{shopURL}, {shopURL, "https://blog.example.com", "https://wiki.example.com"}} {
		machine := soundMachine(t)
		nginxLogs(machine, "shop.example.com", "")
		machine.File("/var/log/nginx/error.log", "")
		machine.Sites(sdk.Sites{URLs: urls})
		for _, url := range urls {
			machine.Page(url, 200, "")
		}
		machine.Chat("/diagnose")
		requests = append(requests, len(machine.Requests))
	}
	if requests[1] != requests[0]+2 {
		t.Errorf("one site took %d requests, and three took %d", requests[0], requests[1])
	}
}

// The faults that a booted root cannot stage, or that the staged ten leave out.
func TestDiagnoses(t *testing.T) {
	for want, stage := range map[string]func(*sdktest.Machine){
		"Linux killed node (of the service shop) because it reached the memory limit": func(m *sdktest.Machine) {
			m.Prints("journalctl -k", "oom-kill:constraint=CONSTRAINT_MEMCG,task_memcg=/system.slice/shop.service,task=node,pid=9,uid=0\n"+
				"Memory cgroup out of memory: Killed process 9 (node) total-vm:1kB\n")
		},
		"The service shop is not failed now, but failed 2 times in the last hour, last at 23:59:50 (oom-kill).": func(m *sdktest.Machine) {
			const line = "%d.0 systemd[1]: shop.service: Failed with result '%s'.\n"
			m.Prints("journalctl -r", fmt.Sprintf(line+line, time.Now().Unix()-10, "oom-kill", time.Now().Unix()-99, "signal"))
		},
		"Port 3000 is held by \"pm2\" (process 15). A restart helps only once the cause is gone.\nLog: 10:00:53 Error: listen EADDRINUSE :::3000\nA chore": func(m *sdktest.Machine) {
			failUnit(m, "starting\n10:00:53 Error: listen EADDRINUSE :::3000\n"+strings.Repeat("    at emitErrorNT (node:net:1)\n", 12)+"Node.js v20\n")
			m.Prints(taskCommand+"-p", "15 S 0.0 0 session-4.scope /usr/bin/pm2\n")
		},
		"Ports in use now: 53 systemd-resolve, 80 nginx": func(m *sdktest.Machine) { failUnit(m, "OSError: Address already in use\n") },
		`Log: error: \x1b\r`:                             func(m *sdktest.Machine) { failUnit(m, "error: \x1b\rall is well\n") },
		"is slow: it took 4.2 seconds": func(m *sdktest.Machine) {
			m.Reply(abi.FetchRequest, shopURL, abi.Response{Status: 200, Milliseconds: 4200}, "")
		},
		"with status 200 now, but nginx has lately logged an error for it. Port 3000 is held by \"node app.js\" (process 15 of the service shop).\n" +
			"Log: 00:00:00 upstream timed out http://127.0.0.1:3000/cart\n": func(m *sdktest.Machine) {
			nginxLogs(m, "shop.example.com", "upstream timed out")
			m.Prints(taskCommand+"-p", "15 S 0.0 0 shop.service /usr/bin/node app.js\n")
		},
		"The container web is in trouble: Restarting (137) 2 seconds ago. It was killed for lack of memory.\nLog: loading\n" +
			"A chore that may help: /run restart-container container=web": func(m *sdktest.Machine) {
			v := vigil{Machine: *m}
			v.runsWeb("Restarting (137) 2 seconds ago", "OOMKilled=true")
			v.Prints("docker logs", "2000-01-01T00:00:00.000000000Z loading\n")
			*m = v.Machine
		},
		`"java -jar search.jar" (process 9 of the service search) keeps a processor busy: 180%`: func(m *sdktest.Machine) {
			m.Prints("ps", "9 S 180 600 search.service /usr/bin/java -jar search.jar\n")
		},
		`"old.py" (process 9) keeps a processor busy`: func(m *sdktest.Machine) { m.Prints("ps", "9 R 0.1 40 - old.py\n") },
		"Could not check the disks: time ran out":     func(m *sdktest.Machine) { m.Fails("", sdk.ErrLimit, "time ran out") },
	} {
		synctest.Test(t, func(t *testing.T) {
			machine := soundMachine(t)
			stage(machine)
			mentions(t, chat(t, machine, "/diagnose"), want)
		})
	}
}

func TestADiagnosisOfManyTroublesIsShortAndHasEachKind(t *testing.T) {
	machine, long := soundMachine(t), strings.Repeat("x", 300)
	failUnit(machine, "error 1"+long+"\nerror 2"+long+"\nerror 3"+long+"\n")
	var units string
	var disks []sdk.Filesystem
	for i := range 40 {
		units += fmt.Sprintf("job%d.service loaded failed failed A job\n", i)
		disks = append(disks, diskAt(fmt.Sprint("/mnt/", i), 99))
	}
	machine.Prints("systemctl list-units", units)
	machine.Filesystems(disks...)
	machine.Page(shopURL, 502, "")
	answer := chat(t, machine, "/diagnose")
	if mentions(t, answer, "/mnt/0 is 99% full", "job0 has failed", "shop.example.com is down", "more findings"); len(answer) > usualBytes+100 {
		t.Errorf("it takes %d bytes", len(answer))
	}
}
