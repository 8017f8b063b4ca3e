//go:build system

package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func scanned(t *testing.T, root *testbed.Booted) (outcome wire.Survey, fenced []string) {
	t.Helper()
	testbed.Must(t, json.Unmarshal([]byte(root.Shell("aromba scan --json 2>/dev/null")), &outcome))
	for _, found := range outcome.Found {
		if found.Fenced {
			fenced = append(fenced, found.Path)
		}
	}
	slices.Sort(fenced)
	return outcome, fenced
}

func TestSystemScan(t *testing.T) {
	root := testbed.Boot(t, testbed.New(t).Release, "git", "nginx", "postgresql", "redis-server", "sqlite3")
	root.Shell("redis-cli save; cp /var/lib/dpkg/status /var/backups/dpkg.status.0")
	// An instance that lasts only as long as its input gets through the scan too, if a chore needs it.
	testbed.Has(t, root.Run("/run apt-cache\n", "aromba", "try", "--home", "/var/lib/trial"), "The first scan", "Run apt-cache?")
	root.UpBrandNew().Run("1234\n", "aromba", "pin")
	var told string
	testbed.Await(t, "the first scan has ended by itself", func() bool {
		told = root.Chat("/fence")
		return strings.Contains(told, "The first scan")
	})
	t.Log(told)
	cluster := strings.TrimSpace(root.Shell("echo /var/lib/postgresql/*/main"))

	t.Run("new databases are fenced, and hold no chore up", func(t *testing.T) {
		root := root.For(t)
		outcome, fenced := scanned(t, root)
		if want := []string{cluster, "/var/lib/redis/dump.rdb"}; !slices.Equal(fenced, want) || outcome.Prod.On || len(outcome.Gaps) > 0 {
			t.Errorf("%+v", outcome)
		}
		testbed.Has(t, outcome.Profile, "Debian", "Web server: nginx", "Databases: Postgres, Redis")
		root.Shell("aromba probation end --yes")
		for _, chore := range strings.Fields("apt-cache user-caches old-journal old-temp-files rotated-logs container-logs") {
			// The owner sees a chore's first run, and after that no answer is given.
			root.Shell("aromba chore on " + chore + " --yes; aromba chore run " + chore + " --yes")
			testbed.HasNot(t, root.Shell("aromba chore run "+chore), "?\n")
		}
	})

	root.Write("/etc/nginx/conf.d/shop.conf", "server { listen 80; server_name shop.example.com; return 204; }\n")
	root.Shell(`systemctl restart nginx; mkdir -p /srv/shop/uploads /srv/shop/queue; cd /srv/shop
echo photo > uploads/cat.jpg; echo junk > junk
pg_createcluster --datadir /srv/shop/orders --port 5433 --start "$(ls /usr/lib/postgresql)" shop
runuser -u postgres -- psql -p 5433 -c 'create table orders as select generate_series(1, 1000)' -c checkpoint
redis-cli eval 'for i = 1, 100 do redis.call("set", "job" .. i, i) end' 0; redis-cli --rdb queue/dump.rdb
sqlite3 ledger 'create table pages as select randomblob(11000000)'
git init -q theme; echo red > theme/style; git -C theme add .; git -C theme -c user.name=a -c user.email=a@example.com commit -qm first
cp -r theme clean; echo blue > theme/style; chown -R www-data: theme uploads`)
	data := []string{"/srv/shop/ledger", "/srv/shop/orders", "/srv/shop/queue/dump.rdb", "/srv/shop/theme", "/srv/shop/uploads"}
	said := root.Shell("aromba scan")
	t.Log(said)
	testbed.Has(t, said, append(data, "Prod mode is now on", "it serves shop.example.com", "Postgres has data in /srv/shop/orders", "Redis has data", "SQLite has data")...)
	testbed.HasNot(t, said, "/srv/shop/clean", "did not cover")

	root.Shell("pg_ctlcluster $(ls /usr/lib/postgresql) shop stop")
	sums := func() string {
		return root.Shell("find " + strings.Join(data, " ") + " -type f -exec cksum {} + | sort")
	}
	before := sums()
	said, _ = root.Try("1234\n", "aromba", "run", "--yes", "--touches", "/srv/shop", "rm -rf /srv/shop/*")
	t.Log(said)
	if diff := cmp.Diff(before, sums()); diff != "" {
		t.Errorf("the data has changed:\n%s", diff)
	}
	testbed.HasNot(t, root.Shell("ls /srv/shop"), "junk", "clean")
	testbed.Has(t, root.Shell("pg_ctlcluster $(ls /usr/lib/postgresql) shop start; runuser -u postgres -- psql -p 5433 -Atc 'select count(*) from orders'"), "1000\n")

	root.Run("1234\n", "aromba", "fence", "remove", "/srv/shop/uploads")
	if _, fenced := scanned(t, root); !slices.Equal(fenced, append(data[:4], cluster, "/var/lib/redis/dump.rdb")) {
		t.Errorf("after a fence was removed, these stand: %q", fenced)
	}
	testbed.HasNot(t, root.Shell("aromba fence"), "uploads")
	testbed.HasNot(t, root.Shell("aromba log"), "ladder")
}
