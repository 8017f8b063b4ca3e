package survey

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

const sqlite = "SQLite format 3\x00"

func TestFindsEachKindOfData(t *testing.T) {
	m := newTree(t, `/var/lib/postgresql/15/main/PG_VERSION /var/lib/postgresql/15/main/base/5/PG_VERSION /var/lib/mysql/ibdata1
		/var/lib/mongodb/WiredTiger /var/lib/redis/dump.rdb /var/lib/redis/appendonlydir/appendonly.aof.manifest
		/srv/shop/Uploads/2026/01/a.jpg /srv/shop/storage/media/a /srv/shop/app.db-wal /opt/wiki/data/pg/PG_VERSION /opt/wiki/data/pages
		/var/backups/shop.sql.gz /var/mail/ann /home/ann/Maildir/cur/1 /home/ann/media/a.png /root/backups/a
		/var/lib/docker/volumes/db/_data/ibdata1 /var/lib/docker/volumes/site/_data/a.html
		/home/bob/.local/share/containers/storage/overlay-layers/ /home/bob/.local/share/containers/storage/volumes/v/_data/a`)
	m.sized("/srv/shop/app.db", sqlite, largeFile+1)
	m.sized("/srv/shop/ledger", sqlite, largeFile+1)
	m.sized("/srv/queue/jobs.rdb", "REDIS0011", largeFile+1)
	m.finds(`/var/lib/postgresql/15/main /var/lib/mysql /var/lib/mongodb /var/lib/redis/dump.rdb /var/lib/redis/appendonlydir
		/srv/shop/Uploads /srv/shop/storage /srv/shop/app.db /srv/shop/app.db-wal /srv/shop/ledger /srv/queue/jobs.rdb /opt/wiki/data /opt/wiki/data/pg
		/var/backups /var/mail /home/ann/Maildir /home/ann/media /root/backups /var/lib/docker/volumes/db/_data /var/lib/docker/volumes/site/_data
		/home/bob/.local/share/containers/storage/volumes/v/_data`)
}

func TestAnOrdinaryServerGetsNoFence(t *testing.T) {
	m := newTree(t, `/media/ /media/cdrom/readme /srv/new/uploads/.gitkeep /srv/new/storage/logs/ /var/backups/dpkg.status.0 /var/backups/alternatives.tar.1.gz
		/usr/share/x/data/a /etc/x/data/a /tmp/data/a /var/tmp/uploads/a /var/log/data/a /var/cache/x/data/a /var/lib/cloud/data/result /var/lib/aromba-apps/releases/shop/1/data/a
		/root/.cache/pip/data/a /home/ann/.npm/_cacache/data/a /srv/app/node_modules/x/data/a /srv/app/venv/lib/site-packages/data/a /srv/app/vendor/storage/a
		/home/ann/go/pkg/mod/x/data/a /home/ann/.cargo/registry/data/a /opt/conda/conda-meta/ /opt/conda/pkgs/data/a /opt/go/go.env /opt/go/src/data/a
		/srv/app/target/CACHEDIR.TAG /srv/app/target/data/a /srv/chroot/usr/share/data/a /home/ann/R/stats.rdb
		/var/lib/docker/overlay2/1/diff/data/a /var/lib/docker/containers/1/data/a /var/lib/docker/volumes/metadata.db /var/lib/docker/volumes/unused/_data/
		/srv/docker/volumes/ /srv/docker/containers/ /srv/docker/network/ /srv/docker/plugins/ /srv/docker/vfs/dir/1/data/a
		/var/lib/aromba/warden/undo/data/a /var/lib/aromba-try/var/lib/aromba/worker/data/a /srv/.aromba-undo/1/data/a /srv/release/skills/data/a`)
	m.Release = layout.Release(m.path("/srv/release"))
	m.write("/var/mail/root", "")
	m.sized("/srv/app/small.db", sqlite, largeFile)
	m.sized("/srv/app/disk.img", "", 2*largeFile)
	m.Decoys = []string{m.write("/var/www/backups/server.key", "bait")}
	if report := m.finds(""); len(report.Reasons)+len(report.Gaps) > 0 {
		t.Errorf("%+v", report)
	}
}

func TestNoWholeHomeIsFenced(t *testing.T) {
	m := newTree(t, `/home/data/notes /home/data/uploads/a /home/eve/PG_VERSION /home/eve/CACHEDIR.TAG /home/eve/.git/HEAD /home/eve/a.aof.manifest /home/eve/media/a
		/storage/people/ann/notes /root/ibdata1 /var/lib/PG_VERSION`)
	m.write("/etc/passwd", "ann:x:1000:1000::/storage/people/ann:/bin/sh\n")
	m.finds("/home/data/uploads /home/eve/media")
}

func TestOnlyADatabaseWithDataMeansProduction(t *testing.T) {
	m := newTree(t, `/var/lib/pg/PG_VERSION /var/lib/pg/base/1/1259 /var/lib/pg/base/16384/1259 /var/lib/redis/dump.rdb
		/var/lib/my/ibdata1 /var/lib/my/mysql/user.frm /var/lib/my/#innodb_redo/a /var/lib/my/shop/db.opt
		/var/lib/mongo/WiredTiger /var/lib/mongo/collection-0.wt /var/lib/mongo/collection-2.wt /var/lib/mongo/collection-4.wt`)
	if said := reasons(m.scan()); said != "" {
		t.Errorf("new databases gave %s", said)
	}
	for name, engine := range map[string]string{"pg/base/16384/16385": "Postgres", "my/shop/orders.ibd": "MySQL", "mongo/collection-7.wt": "MongoDB", "redis/dump-1.rdb": "Redis"} {
		file := m.write("/var/lib/"+name, strings.Repeat("x", 300))
		testbed.Has(t, reasons(m.scan()), engine+" has data in "+m.path("/var/lib/"))
		testbed.Must(t, os.Remove(file))
	}
}

func TestEdgesWhatAUserPlants(t *testing.T) {
	m := newTree(t, "/srv/shop/a/b/c/uploads/a /home/zoe/a/b/data/a /home/eve/ /tmp/far/data/a /home/eve/what?/data/a")
	for i := range 2 * maxShare {
		m.write(fmt.Sprintf("/home/eve/%d/data/a", i), "")
	}
	m.write("/home/eve/line\nProd mode is off/data/a", "")
	m.write("/home/eve/\xff/data/a", "")
	m.write("/home/eve/"+strings.Repeat("d/", maxDepth)+"data/a", "")
	testbed.Must(t, unix.Mkfifo(m.path("/home/eve/dump.rdb"), 0o644), unix.Mkfifo(m.path("/home/eve/big.db"), 0o644), os.Symlink(m.path("/tmp/far"), m.path("/home/eve/a")),
		os.Symlink(m.path("/tmp/far"), m.path("/data")), os.Symlink(".", m.path("/home/eve/uploads")))
	report := m.scan()
	paths := m.paths(report)
	if len(paths) != maxShare+2 || paths[0] != "/srv/shop/a/b/c/uploads" || !slices.Contains(paths, "/home/zoe/a/b/data") || !slices.Equal(paths, m.paths(m.scan())) {
		t.Errorf("found %q", paths)
	}
	testbed.HasNot(t, strings.Join(paths, " "), "?", "Prod", "\xff", "eve/a/", "dump", "eve/uploads")
	testbed.Has(t, strings.Join(report.Gaps, "\n"), "250 places for one user", "3 places with data whose path", "1 folder over 64 levels")
}

func TestEdgesFindsTakeBoundedMemory(t *testing.T) {
	s := newTree(t, "").survey()
	for i := range 100_000 {
		s.homes[fmt.Sprint("/home/", i%50)] = true
		s.add(-1, find{path: fmt.Sprintf("/home/%d/%d/data", i%50, i), rank: byName})
	}
	s.add(-1, find{path: "/var/lib/a/b/c/mysql"})
	if held, kept := cap(s.finds.best), s.kept(); held > 8*MaxFinds || len(kept) != MaxFinds || kept[0].path != "/var/lib/a/b/c/mysql" {
		t.Errorf("it held %d and kept %d, the first being %s", held, len(kept), kept[0].path)
	}
}

func TestSaysWhenTimeRanOut(t *testing.T) {
	m := newTree(t, "/var/lib/a /srv/a /home/ann/a")
	ctx, stop := context.WithTimeout(t.Context(), 0)
	defer stop()
	testbed.Has(t, strings.Join(m.survey().run(ctx).Gaps, "\n"), fmt.Sprintf("the rest of %[1]s/var/lib, %[1]s/srv", m.Top), "time ran out")
}

func TestOpensNoSmallFile(t *testing.T) {
	m := newTree(t, "/var/www/server.key /var/www/dump.rdb /var/www/data/a.db /var/www/PG_VERSION.db")
	watch, err := unix.InotifyInit1(unix.IN_NONBLOCK)
	testbed.Must(t, err)
	defer unix.Close(watch)
	for _, name := range []string{"server.key", "dump.rdb", "data/a.db", "PG_VERSION.db"} {
		_, err := unix.InotifyAddWatch(watch, m.path("/var/www/"+name), unix.IN_OPEN)
		testbed.Must(t, err)
	}
	m.finds("/var/www/dump.rdb /var/www/data")
	if _, err := unix.Read(watch, make([]byte, 4096)); err != unix.EAGAIN {
		t.Errorf("one was opened: %v", err)
	}
}

func TestCoversOtherDisksAndLeavesAHungMountAlone(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	m := newTree(t, "/srv/site/.git/HEAD /mnt/ /var/ /home/")
	testbed.MountDisk(t, m.path("/mnt/disk"))
	testbed.MountDisk(t, m.path("/var/log"))
	testbed.Mount(t, "tmpfs", m.path("/srv/scratch"), "tmpfs", 0, "")
	for _, folder := range []string{"/mnt/disk", "/var/log", "/srv/scratch"} {
		m.write(folder+"/uploads/a", "")
	}
	for _, folder := range []string{"/srv/site/data", "/home/ann", "/opt"} {
		defer testbed.MountHung(t, m.path(folder))()
	}
	m.AccessLogs = []string{m.path("/opt/access.log")}
	report := m.finds("/mnt/disk/uploads")
	if want := []string{m.path("/home/ann"), m.path("/opt"), m.path("/srv/site/data")}; !slices.Equal(report.Elsewhere, want) {
		t.Errorf("it tells of %q", report.Elsewhere)
	}
	testbed.HasNot(t, strings.Join(report.Gaps, "\n"), "time ran out")
}
