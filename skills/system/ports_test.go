package main

import (
	"strconv"
	"testing"

	"aromba/sdk/sdktest"
)

const ssOutput = `udp UNCONN 0 0 127.0.0.53%lo:53 0.0.0.0:* users:(("systemd-resolve",pid=11,fd=12))
udp UNCONN 0 0 [fe80::1]%eth0:546 [::]:* users:(("dhclient",pid=12,fd=6))
udp UNCONN 0 0 0.0.0.0:51820 0.0.0.0:*
tcp LISTEN 0 511 0.0.0.0:443 0.0.0.0:* users:(("nginx",pid=14,fd=7),("nginx",pid=13,fd=7))
tcp LISTEN 0 511 0.0.0.0:80 0.0.0.0:* users:(("nginx",pid=14,fd=6))
tcp LISTEN 0 511 [::]:80 [::]:* users:(("nginx",pid=14,fd=8))
tcp LISTEN 0 511 *:3000 *:* users:(("PM2 v5: God",pid=15,fd=3))
tcp LISTEN 0 244 [::1]:5432 [::]:* users:(("postgres",pid=16,fd=5))
tcp LISTEN 0 50 [::ffff:127.0.0.1]:9200 *:* users:(("java",pid=17,fd=5))
`

func TestPorts(t *testing.T) {
	var machine sdktest.Machine
	machine.Prints("ss", ssOutput)
	answers(t, &machine, "/ports", `
Open to the network, unless a firewall blocks it
nginx: 80, 443
dhclient: [fe80::1]%eth0:546/udp
PM2 v5: God: 3000
unnamed: 51820/udp

For this machine only
systemd-resolve: 53/udp
postgres: 5432
java: 9200

Unnamed ones are the kernel's, or belong to a program that this user cannot see.`)
	answers(t, &machine, "/ports 5432", "For this machine only\npostgres (pid 16): 5432")
	answers(t, &machine, "/ports 25", "Nothing listens on port 25.")
}

func TestRecordedSS(t *testing.T) {
	const name = "ubuntu-18.04/ss-sudo-tulpen"
	rows := expected[struct {
		Netid, Interface string
		Address          string `json:"local_address"`
		Port             int    `json:"local_port_num"`
		Opts             struct {
			Processes map[string]struct{ User string } `json:"process_id"`
		}
	}](t, name)
	_, body := splitHeader(recorded(t, name))
	got, _ := parseLines(body, parseListener)
	if len(got) != len(rows) {
		t.Fatalf("read %d of %d sockets", len(got), len(rows))
	}
	for i, row := range rows {
		if row.Interface != "" {
			row.Address += "%" + row.Interface
		}
		program := row.Opts.Processes[strconv.Itoa(got[i].PID)].User
		same(t, name, got[i], listener{row.Netid, row.Address, row.Port, program, got[i].PID})
		same(t, "has a process", got[i].PID != 0, len(row.Opts.Processes) > 0)
	}
}
