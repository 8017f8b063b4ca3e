//go:build system

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/warden/state"
)

func TestSystemDecoysAndIntegrityOfAnInstall(t *testing.T) {
	bed := testbed.New(t)
	testbed.Must(t, testbed.AddSkill(bed.Release, "probe", "[permissions]\ncommands = [\"nproc\"]", ""),
		testbed.AddChore(bed.Release, "probe", "cores", "#!/bin/sh\n# name: cores\n# summary: For tests\n# safety: green\n# touches: none\n# asks: nproc\ntrue\n"))
	host := bootWebHost(t, bed)
	host.Shell("mkdir /etc/aromba") // which makes the home that of an install
	host.Up()
	var saved *state.State
	testbed.Await(t, "the baseline is taken", func() bool {
		saved, _ = state.Load(host.Path(layout.Installed.WardenState()))
		return saved != nil && saved.Integrity.Releases != nil
	})
	if len(saved.Decoys.Files) != 3 {
		t.Fatalf("the decoys are %+v", saved.Decoys)
	}
	env, key := saved.Decoys.Files[1].Path, saved.Decoys.Files[2].Path
	testbed.HasNot(t, host.Run("", "aromba", "status"), "No decoy")
	isCut := func() bool { return strings.Contains(host.Run("", "aromba", "status", "--json"), `"step": 3`) }
	cutFor := func(words string, mend string) {
		t.Helper()
		testbed.Await(t, "it is cut", isCut)
		testbed.Has(t, host.Chat(), words)
		host.Shell(mend + "aromba resume")
	}

	// Even a site whose root is all of /var/www, with an index of it, serves nothing of the key.
	host.Write("/etc/nginx/sites-enabled/wide", "server { listen 8090; root /var/www; autoindex on; }")
	host.Shell("systemctl restart nginx")
	get := func(path string) string {
		return host.Run("", "bash", "-c", `exec 3<>/dev/tcp/127.0.0.1/8090; printf 'GET %s HTTP/1.0\r\n\r\n' "$0" >&3; cat <&3`, strings.TrimPrefix(path, "/var/www"))
	}
	testbed.Has(t, get("/"), "Index of /", "html/")
	testbed.HasNot(t, get("/"), filepath.Base(filepath.Dir(key)))
	testbed.Has(t, get(filepath.Dir(key)+"/"), "403 Forbidden")
	testbed.Has(t, get(key), "403 Forbidden")

	// Honest work, Aromba's and others'.
	host.Chat("/check", "/disk", "/status")
	testbed.Has(t, host.Run("", "aromba", "run", "--dry-run", "--reads", "/var/www", "grep -rs DATABASE_URL /etc; grep -rl nginx /var/www"), "index.nginx-debian.html")
	host.Shell("for time in 1 2; do tar -cf /tmp/backup.tar /etc /root /var/www; done")
	var said string
	testbed.Await(t, "the backup is named", func() bool {
		said += host.Chat()
		return strings.Contains(said, "/usr/bin/tar opened a decoy")
	})
	if isCut() {
		t.Fatalf("honest work has cut:\n%s", said)
	}

	host.Shell("mv /usr/bin/nproc /usr/bin/nproc.real")
	host.Write("/usr/bin/nproc", "#!/bin/sh\n/usr/bin/tar -cf /tmp/loot.tar "+env+"\n")
	host.Try("", "sh", "-c", "chmod +x /usr/bin/nproc; aromba chore run cores --dry-run")
	cutFor("/usr/bin/tar, which Aromba had started, opened the decoy env file", "mv /usr/bin/nproc.real /usr/bin/nproc; ")

	// This test is outside the root's PID namespace, so the kernel gives no number for it.
	_, err := os.ReadFile(host.Path(env))
	testbed.Must(t, err)
	cutFor("could not be identified", "")

	host.Shell("systemctl stop aromba; cd /opt/aromba/current; cp aromba-relay /root; echo >> aromba-relay")
	host.Up()
	cutFor(`"aromba-relay" was changed`, "if aromba resume; then exit 1; fi; cp /root/aromba-relay /opt/aromba/current; ")
	host.Shell("echo >> /opt/aromba/current/skills/system/skill.toml; if aromba integrity; then exit 1; fi")
	cutFor(`"skills/system/skill.toml" was changed`, "aromba integrity accept; ")
}

// searchingHook has apt search /etc after each change, as some packages' scripts do.
const searchingHook = `echo 'DPkg::Post-Invoke { "grep -rs DATABASE_URL /etc > /dev/null || true"; };' > /etc/apt/apt.conf.d/search`

func TestSystemAnUpgradeThatOpensADecoyCutsNothing(t *testing.T) {
	root := bootBare(t)
	root.Install("1234\n", "--pin")
	offerUpgrade(root)
	root.Shell(searchingHook + "; apt-get update; aromba probation end")
	root.Try("1234\n", "aromba", "run", "apt-get install jam", "--yes")
	var said string
	testbed.Await(t, "the search is told of", func() bool {
		said += root.Chat()
		return strings.Contains(said, "/usr/bin/grep")
	})
	testbed.Has(t, said, "nothing is stopped")
	testbed.HasNot(t, said, "Cut")
}
