package main

import (
	"testing"

	"aromba/sdk/sdktest"
)

const dockerOutput = `CONTAINER ID   IMAGE         COMMAND                  CREATED       STATUS                         PORTS                                 NAMES
aaaaaaaaaaaa   busybox       "true"                   2 hours ago   Exited (0) 2 hours ago                                               once
bbbbbbbbbbbb   nginx:1.27    "/docker-entrypoint.…"   3 days ago    Up 3 days (healthy)            0.0.0.0:80->80/tcp, [::]:80->80/tcp   shop-web-1
cccccccccccc1234   redis:7   "redis  --requirepass [redacted]   3 days ago    Up 3 days           6379/tcp     shop-web-1/cache,cache
dddddddddddd   shop/worker   "node worker.js"         3 days ago    Restarting (1) 5 seconds ago                                         shop-worker-1
`

func TestContainers(t *testing.T) {
	var machine sdktest.Machine
	machine.Prints("docker ps", dockerOutput+"WARNING: odd\n")
	answers(t, &machine, "/containers", `
2 of 4 containers running

shop-worker-1 (shop/worker)
Restarting (1) 5 seconds ago

shop-web-1 (nginx:1.27)
Up 3 days (healthy), on port 80

cache (redis:7)
Up 3 days

once (busybox)
Exited (0) 2 hours ago

Left out 1 line that I could not read, such as: WARNING: odd`)
}

func TestRecordedDocker(t *testing.T) {
	for name, want := range map[string][]container{
		"quoted/docker-ps": {
			{"673394ef1d4c", "nostalgic_shockley", "busybox", "Up 45 seconds", ""},
			{"d85756f57265", "high_albattani", "busybox", "Up 51 seconds", ""},
		},
		"quoted/docker-ps-size": {
			{"e90b8831a4b8", "my_nginx", "nginx", "Up 4 hours", ""},
			{"00c6131c5e30", "my_telegraf", "telegraf:1.5", "Up 11 weeks", ""},
		},
	} {
		got, _ := parseContainers(recorded(t, name))
		same(t, name, got, want)
	}
}
