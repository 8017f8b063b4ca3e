package main

import (
	"strings"
	"testing"

	"aromba/sdk/abi"
	"aromba/sdk/sdktest"
)

const unitsOutput = `cron.service loaded active running Regular background program processing daemon
● nginx.service loaded failed failed A web server
* mnt-backup.mount loaded failed failed /mnt/backup
shop.service loaded activating auto-restart The shop
ssh.service loaded active running OpenBSD Secure Shell server
dbus.socket loaded active running D-Bus System Message Bus Socket
`

const failedOutput = `x nginx.service - A web server
     Loaded: loaded (/lib/systemd/system/nginx.service; disabled; preset: enabled)
     Active: failed (Result: exit-code) since Sat 2000-01-01 00:00:00 UTC; 5min ago
       Docs: man:nginx(8)
    Process: 20 ExecStartPre=/usr/sbin/nginx -t (code=exited, status=0/SUCCESS)
    Process: 21 ExecStart=/usr/sbin/nginx (code=exited, status=1/FAILURE)

Jan 01 00:00:00 shop nginx[21]: bind() to 0.0.0.0:80 failed
`

func TestServices(t *testing.T) {
	var machine sdktest.Machine
	machine.Prints("systemctl list-units", unitsOutput)
	answers(t, &machine, "/services", `
Failed
nginx: A web server
mnt-backup.mount: /mnt/backup

Starting or restarting
shop: The shop

See why: /services nginx

2 services running
cron, ssh`)
}

func TestOneService(t *testing.T) {
	var machine sdktest.Machine
	machine.Exits("systemctl status", 4, "Unit ngnix.service could not be found.")
	mentions(t, chat(t, &machine, "/services ngnix"), "no service called ngnix")

	machine.Reply(abi.RunRequest, "systemctl status", abi.Exit{Status: 3}, failedOutput)
	answers(t, &machine, "/services nginx", `
nginx.service
A web server

failed (Result: exit-code) since Sat 2000-01-01 00:00:00 UTC; 5min ago
Not set to start at boot
Process: 21 ExecStart=/usr/sbin/nginx (code=exited, status=1/FAILURE)

Last log lines
Jan 01 00:00:00 shop nginx[21]: bind() to 0.0.0.0:80 failed

More: /logs nginx.service`)
}

func TestRecordedUnitList(t *testing.T) {
	const name = "centos-7.7/systemctl"
	var want []unit
	for _, row := range expected[struct{ Unit, Active, Sub, Description string }](t, name) {
		want = append(want, unit{row.Unit, row.Active, row.Sub, strings.TrimSpace(row.Description)})
	}
	// The recording has the header and legend that --no-legend leaves out.
	table, _, _ := strings.Cut(recorded(t, name), "\n\n")
	_, body := splitHeader(table)
	got, _ := parseLines(body, parseUnit)
	same(t, name, got, want)
}

func TestRecordedUnitStatus(t *testing.T) {
	for name, parts := range map[string][]string{
		"ubuntu-20.04/systemctl-status-running":  {"snapd.service\nSnap Daemon", "active (running)", "Starts at boot", "Memory: 22.9M", "19:03:51"},
		"ubuntu-20.04/systemctl-status-inactive": {"fwupd.service\n", "inactive (dead)"},
		"quoted/systemctl-status-failed":         {"custom-registry.service\n", "ExecStart=", "Invalid Registry endpoint"},
	} {
		answer := parseUnitStatus(recorded(t, name)).String()
		if mentions(t, answer, parts...); len(answer) > 2048 {
			t.Errorf("%s takes %d bytes", name, len(answer))
		}
	}
}
