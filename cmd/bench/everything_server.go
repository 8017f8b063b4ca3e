package main

import (
	"fmt"
	"log"
	"slices"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

// What a usual server has. Each of its skills has a tool, a watcher with an open alert, and a chore.
const (
	usualFiles, usualLogBytes, usualSystemLines = 20_000, 10_000_000, 10_000
	usualUnits, usualContainers, usualApps      = 30, 5, 4
	usualSkills, usualFences, usualRuns         = 4, 20, 10
	usualJournalLines, usualTurns               = 100_000, 200
)

// buildServer returns a booted root with Aromba installed, and so many times as much of everything as is usual. Its files are in memory.
func buildServer(t testing.TB, scale int) *testbed.Booted {
	began := time.Now()
	release, err := testbed.Built()
	neighbour := layout.Release(testbed.Folder(t))
	testbed.Must(t, err, testbed.AddSkill(neighbour, "neighbour", neighbourManifest, "examples/folder-growth"), testbed.AddChore(neighbour, "neighbour", "sweep", sweepChore))
	root := testbed.Boot(t, release, slices.Concat(testbed.WebPackages, testbed.WebExtras)...).Bare()
	root.Bind(neighbour.Skills(), "/mnt/skills")
	root.Install(testbed.PIN+"\n", "--pin")
	givePast(t, root, past{usualJournalLines * scale, usualTurns * scale, usualApps * scale})
	root.StandInForRunc()
	root.Write("/root/sweep.sh", sweepChore)
	for _, step := range []struct {
		count  int
		script string
	}{{1, setUp}, {usualApps * scale, addApp}, {usualContainers * scale, addContainer}, {usualUnits * scale, addUnit},
		{usualSkills * scale, addSkill}, {usualFences * scale, addFence}, {usualRuns * scale, addRun}} {
		root.Shell(fmt.Sprintf("pin=%s; for i in $(seq 0 %d); do\n%s\ndone", testbed.PIN, step.count-1, step.script))
	}
	in := newInputs(root)
	testbed.Must(t, in.writeFiles(usualFiles*scale), in.writeLogs(usualLogBytes*scale, usualSystemLines*scale))
	root.Shell(start)
	root.Run(pagesPassword+"\n", "aromba", "user", "add", "ada")
	root.Chat("/check", "/check", "/check")
	log.Printf("the server of size %d took %.0f s to build", scale, time.Since(began).Seconds())
	return root
}

const neighbourManifest = `permissions.writes = ["/srv/scratch"]
settings.folders = {kind = "text", default = "/srv/gone", summary = "A folder that is not there, for an alert"}
permissions.hosts = ["api.example.com"]
secrets.api = {host = "api.example.com", header = "Authorization"}`

const sweepChore = `#!/bin/sh
# name: sweep
# summary: Empties the scratch folder
# safety: red
# touches: /srv/scratch
rm -f /srv/scratch/*
`

const setUp = `aromba probation end --yes; aromba dashboard on; useradd --create-home ada
mkdir -p /srv/scratch /srv/files /srv/backups /etc/systemd/journald.conf.d; aromba chore add /root/sweep.sh
aromba skill set system folders /srv/files; aromba skill set system backups /srv/backups
printf '[Journal]\nRateLimitIntervalSec=0\n' > /etc/systemd/journald.conf.d/all.conf; systemctl restart systemd-journald`

const addApp = `mkdir /srv/app$i; echo hello > /srv/app$i/index.html
printf '%s\n' "name = 'app$i'" "workdir = '.'" "domains = ['app$i.test']" "command = 'busybox httpd -f -p 127.0.0.1:\$PORT'" > /srv/app$i/app.toml
aromba app apply --no-cert /srv/app$i`

// Three in five keep running.
const addContainer = `docker run --detach --name=web$i --network=host shop /busybox; [ $((i % 5)) -lt 3 ] || docker stop web$i`

// Of ten units one listens and one has a timer, and one in thirty fails.
const addUnit = `case $((i % 30)) in
7) program='sh -c "echo cannot reach the database; exit 3"' ;;
1 | 11 | 21) program="/usr/bin/busybox httpd -f -p $((20000 + i)) -h /srv/scratch" ;;
*) program='sleep infinity' ;;
esac
printf '[Service]\nExecStart=%s\n' "$program" > /etc/systemd/system/job$i.service
[ $((i % 10)) != 2 ] || printf '[Timer]\nOnCalendar=yearly\n' > /etc/systemd/system/job$i.timer`

const addSkill = `cp -r /mnt/skills/neighbour /srv/skill$i; cd /srv/skill$i; rm SHA256SUMS; mv chores/sweep.sh chores/sweep$i.sh
sed -i "s/\"neighbour\"/\"skill$i\"/; s/name: sweep/&$i/" skill.toml chores/*; echo $pin | aromba skill install --yes /srv/skill$i`

const addFence = `mkdir -p /srv/files/customer$i/kept; echo $i > /srv/files/customer$i/kept/orders; aromba fence /srv/files/customer$i/kept`

const addRun = `echo $i > /srv/scratch/note; aromba chore run --yes sweep`

const start = `systemctl daemon-reload; cd /etc/systemd/system; systemctl start job*
systemd-run --wait --unit=job-talk cat /root/system.log; journalctl --sync; tail -n 2000 /root/system.log >> /run/say`
